"""The steps from a zip to a HandIn."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from grader.assignments.forecasting import TRAINING_FILE
from grader.assignments.forecasting.code.classes import find_classes
from grader.assignments.forecasting.config import ForecastingConfig
from grader.assignments.forecasting.skeleton import skeleton
from grader.assignments.interfaces import HandInReader
from grader.assignments.running.choosing import Candidates
from grader.assignments.running.dialect import choose_keras, uses_keras
from grader.findings import Rejected, finding, merged
from grader.intake.archive import CODE, unpack
from grader.intake.assembling import assemble
from grader.intake.handin import HandIn, Program
from grader.intake.identity import ids_in_names, likeliest_ids
from grader.intake.required import check_files
from grader.intake.starter import check_is_own_work, marks_of
from grader.intake.teams import id_in_use
from grader.terms import Keras


def read_handin(archive: bytes, ids: str, config: ForecastingConfig) -> HandIn:
    """Raises Rejected where there is nothing to run. A starter that was left beside the student's work is not run."""
    files, findings = unpack(archive, config.limits)
    candidates = dict(files)
    path, first = _read(files, candidates, ids, config)
    chosen = first
    with suppress(Rejected):
        while _is_the_kit(chosen):
            del candidates[path]
            path, chosen = _read(files, candidates, ids, config)
    if _is_the_kit(chosen) or len(chosen.classes) < len(first.classes):
        chosen = first
    elif chosen is not first:
        found = f"{first.program.file} is the starter kit's, unchanged. {chosen.program.file} was run instead."
        findings.append(finding("script-unusable", found))
    return replace(chosen, findings=tuple(merged([*findings, *chosen.findings], config.models)))


def _is_the_kit(handin: HandIn) -> bool:
    return any(item.code == "starter-kit" for item in handin.findings)


def _keras_to_try(trees: Sequence[ast.Module], is_python2: bool) -> tuple[Keras, ...]:
    if not uses_keras(trees):
        return ()
    chosen = choose_keras(trees, in_doubt="keras2" if is_python2 else "keras3")
    # A sign of 2018 may be another library's, such as PyTorch's `lr=`.
    return ("keras2", "keras3") if chosen == ("keras2",) else chosen


def _read(
    files: dict[str, bytes], candidates: dict[str, bytes], ids: str, config: ForecastingConfig
) -> tuple[str, HandIn]:
    """Also the path of the file that is run."""
    student = id_in_use(candidates, ids, config)
    classes = find_classes(Candidates(candidates, config.hand_in.name, student), config.models)
    code = assemble(files, classes.source, classes.sources, TRAINING_FILE)
    marks = config.hand_in.starter_marks or marks_of({"kit.py": skeleton(config).encode()})
    own = {path: content for path, content in files.items() if path.rpartition("/")[2] != TRAINING_FILE}
    findings = (
        *code.findings,
        *classes.findings,
        *check_files(files, ids, classes.source, config.hand_in),
        *check_is_own_work(code.trees, marks, own, student),
    )
    program = Program(classes.source.name, code.cells, next(iter(classes.names.values())), as_at_home=True)
    keras = _keras_to_try(code.trees, code.is_python2)
    return classes.source.path, HandIn(student, code.files, program, keras, findings, code.helpers, classes.names)


class CodeReader(HandInReader[ForecastingConfig]):
    def read(self, archive: bytes, ids: str, config: ForecastingConfig) -> HandIn:
        return read_handin(archive, ids, config)

    def student_ids(
        self, files: dict[str, bytes], config: ForecastingConfig, in_name: str | None, exactly: bool
    ) -> set[str]:
        name = config.hand_in.name
        code = {path: it.lower() for path, it in files.items() if path.lower().endswith(CODE)}
        models = {model.lower() for model in config.models}
        # Helpers such as hw2_utils.py name nobody.
        with_a_model = [path for path, content in code.items() if any(model.encode() in content for model in models)]
        ids = ids_in_names(with_a_model, name, exactly) or ids_in_names(code, name, exactly)
        documents = ids_in_names((path for path in files if path.lower().endswith((".ipynb", ".pdf"))), name, exactly)
        return likeliest_ids(ids - models, in_name) or likeliest_ids(documents, in_name)


READER = CodeReader()
