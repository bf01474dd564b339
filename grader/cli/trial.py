"""The doctor's trials: the course's packages are imported, and its kit is graded as a student's would be."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from grader.assignment import Assignment, Scoring
from grader.contracts.sandboxes import Sandboxes
from grader.errors import Fault, InputError
from grader.files.zip_writing import zipped
from grader.pipeline.dry_run import dry_run
from grader.presets import task_type
from grader.presets.homework.names import KINDS, MINUTES_A_DAY
from grader.presets.homework.task import Homework
from grader.presets.task import File
from grader.results import DryRun
from grader.runtimes.packages import distributions
from grader.sandbox import gpus, remedies
from grader.sandbox.asking import answer_of
from grader.sandbox.interface import Backend, Quota
from grader.sandbox.probes import Verdict
from grader.terms import Keras

_STUDENT = "doctor1"
_SCORED_MINUTES = 30
_SUBJECTS: dict[Keras, str] = {"keras2": "Keras 2", "keras3": "Keras 3"}
# The kit begins with the homework's preamble, and so runs on Keras 2 unless it uses what only Keras 3 has.
_LINE_THAT_PICKS: dict[Keras, bytes] = {"keras2": b"", "keras3": b"from keras import ops\n"}
# The module that bears the distribution's name, or else all that it gives.
_IMPORT = """
import contextlib, importlib, importlib.metadata as metadata, json, sys
package = metadata.distribution(sys.argv[1])
modules = [name for name, owners in metadata.packages_distributions().items() if package.name in owners]
modules = [name for name in modules if name.isidentifier() and name[0] != "_"]
with contextlib.redirect_stdout(sys.stderr):
    for name in [name for name in modules if name.lower() == sys.argv[1].replace("-", "_")] or modules:
        importlib.import_module(name)
print(json.dumps(package.version), flush=True)
"""


def try_packages(backend: Backend, course: Assignment) -> Iterator[Verdict]:
    """A wheel can install well and still want a library that the system lacks."""
    limits = course.limits
    quota = Quota(limits.memory_mb, limits.processes, limits.disk_mb, limits.files)
    for name in sorted(distributions(course.training.packages)):
        try:
            with closing(backend.start(["-c", _IMPORT, name], gpus.ONE_THREAD, quota)) as sandbox:
                holds, seen = True, f"version {answer_of(sandbox)} can be imported"
        except Fault as fault:
            holds, seen = False, str(fault)
        yield Verdict(name, holds, seen, remedies.for_package())


def try_grading(backend: Backend, course: Assignment, folder: Path) -> Iterator[Verdict]:
    if course.series:
        yield _try_the_kit(backend, course, folder)
    else:
        yield from _try_each_keras(backend, course)


def _try_the_kit(backend: Backend, course: Assignment, folder: Path) -> Verdict:
    preset = task_type(course)
    if not (path := folder / preset.TRAINING_FILE).is_file():
        raise InputError(f"{path} does not exist, so the kit cannot be tried.")
    task = preset.read(course, {"training": File(str(path), path.read_bytes())})
    code = {name: content for name, content in task.kit(_STUDENT).items() if name.endswith(".py")}
    try:
        with Sandboxes(backend, course) as sandboxes:
            run = dry_run(zipped(code), _STUDENT, task, sandboxes)
    except Fault as fault:
        return Verdict("Kit", False, str(fault), remedies.for_kit())
    if len(run.scores) < len(course.models):
        return Verdict("Kit", False, _errors(run), remedies.for_kit())
    return Verdict("Kit", True, f"trained and scored {', '.join(course.models)}", remedies.for_kit())


def _errors(run: DryRun) -> str:
    return " ".join(item.found for item in run.findings if item.severity == "error")


def _try_each_keras(backend: Backend, course: Assignment) -> Iterator[Verdict]:
    """The homework's kit, under the course's limits."""
    assignment = Assignment(
        training=course.training,
        limits=course.limits,
        scoring=Scoring(first_minute=MINUTES_A_DAY - _SCORED_MINUTES),
    )
    task, name = Homework.stand_in(assignment), f"hw4_{_STUDENT}.py"
    script = task.kit(_STUDENT)[name]
    to_try: tuple[Keras, ...] = ("keras2",) if course.training.runtime == "2018" else ("keras2", "keras3")
    for keras in to_try:
        try:
            with Sandboxes(backend, assignment) as sandboxes:
                run = dry_run(zipped({name: script + _LINE_THAT_PICKS[keras]}), _STUDENT, task, sandboxes)
        except Fault as fault:
            yield Verdict(_SUBJECTS[keras], False, str(fault), remedies.for_training())
        else:
            yield _judge(run, keras, "GPU:0" if backend.has_gpu else "CPU:0")


def _judge(run: DryRun, keras: Keras, device: str) -> Verdict:
    subject, environment = _SUBJECTS[keras], run.preparation.environment
    if environment is None or len(run.scores) < len(KINDS):
        return Verdict(subject, False, _errors(run), remedies.for_training())
    if environment.keras != keras:
        return Verdict(subject, False, "training failed, and worked on the other Keras", remedies.for_training())
    seen = f"TensorFlow {environment.versions['tensorflow']} trained an MLP and an LSTM on {environment.device}"
    holds = environment.device == device
    ending = "both were scored" if holds else f"not on {device}"
    return Verdict(subject, holds, f"{seen}, and {ending}", f"{remedies.for_unusable_gpu()} {gpus.USE_THE_CPU}")
