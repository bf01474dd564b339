"""The doctor's trial: the starter kit's MLP and LSTM are trained and scored as a student's would be."""

from collections.abc import Iterator

from grader.assignment import Assignment, Scoring
from grader.contracts.sandboxes import Sandboxes
from grader.errors import Fault
from grader.files.zip_writing import zipped
from grader.pipeline.dry_run import dry_run
from grader.presets.homework.names import KINDS, MINUTES_A_DAY
from grader.presets.homework.task import Homework
from grader.results import DryRun
from grader.sandbox import gpus, remedies
from grader.sandbox.interface import Backend
from grader.sandbox.probes import Verdict
from grader.terms import Keras

_STUDENT = "doctor1"
_SCORED_MINUTES = 30
_SUBJECTS: dict[Keras, str] = {"keras2": "Keras 2", "keras3": "Keras 3"}
# The kit begins with the homework's preamble, and so runs on Keras 2 unless it uses what only Keras 3 has.
_LINE_THAT_PICKS: dict[Keras, bytes] = {"keras2": b"", "keras3": b"from keras import ops\n"}


def try_grading(backend: Backend, course: Assignment, runtime: str) -> Iterator[Verdict]:
    """Under the course's limits, on each Keras of the runtime."""
    assignment = Assignment(
        training=course.training.model_copy(update={"runtime": runtime}),
        limits=course.limits,
        scoring=Scoring(first_minute=MINUTES_A_DAY - _SCORED_MINUTES),
    )
    task, name = Homework.stand_in(assignment), f"hw4_{_STUDENT}.py"
    script = task.kit(_STUDENT)[name]
    to_try: tuple[Keras, ...] = ("keras2",) if runtime == "2018" else ("keras2", "keras3")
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
        errors = " ".join(item.found for item in run.findings if item.severity == "error")
        return Verdict(subject, False, errors, remedies.for_training())
    if environment.keras != keras:
        return Verdict(subject, False, "training failed, and worked on the other Keras", remedies.for_training())
    seen = f"TensorFlow {environment.versions['tensorflow']} trained an MLP and an LSTM on {environment.device}"
    holds = environment.device == device
    ending = "both were scored" if holds else f"not on {device}"
    return Verdict(subject, holds, f"{seen}, and {ending}", f"{remedies.for_unusable_gpu()} {gpus.USE_THE_CPU}")
