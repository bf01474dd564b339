"""The steps from a zip to a HandIn."""

from grader.assignment import Assignment
from grader.contracts.choosing import Candidates
from grader.contracts.plain.classes import find_classes
from grader.findings import merged
from grader.intake.archive import unpack
from grader.intake.assembling import assemble
from grader.intake.handin import HandIn, Program
from grader.intake.required import check_files
from grader.intake.starter import check_is_own_work, marks_of
from grader.presets.series.skeleton import skeleton

TRAINING_FILE = "train.csv"


def read_handin(archive: bytes, student: str, rules: Assignment) -> HandIn:
    """Raises Rejected where there is nothing to run."""
    files, findings = unpack(archive, rules.limits)
    classes = find_classes(Candidates(files, rules.hand_in.name, student), rules.models)
    code = assemble(files, classes.source, classes.sources, TRAINING_FILE)
    marks = rules.hand_in.starter_marks or marks_of({"kit.py": skeleton(rules).encode()})
    own = {path: content for path, content in files.items() if path.rpartition("/")[2] != TRAINING_FILE}
    findings += [
        *code.findings,
        *classes.findings,
        *check_files(files, student, classes.source, rules.hand_in),
        *check_is_own_work(code.trees, marks, own, student),
    ]
    program = Program(classes.source.name, code.cells, next(iter(classes.names.values())), as_at_home=True)
    return HandIn(code.files, program, (), tuple(merged(findings, rules.models)), code.helpers, classes.names)
