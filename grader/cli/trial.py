"""The doctor's trial: the starter kit's MLP and LSTM are trained and scored as a student's would be."""

from collections.abc import Iterator

from grader.assignment import Assignment, Scoring
from grader.cli.options import TRAIN_DAYS
from grader.errors import Fault
from grader.files.zip_writing import zipped
from grader.homework import KINDS, MINUTES_A_DAY, Keras
from grader.kit import kit_files
from grader.pipeline import Sandboxes, dry_run
from grader.prices import simulate_prices
from grader.results import DryRun
from grader.sandbox import gpus, remedies
from grader.sandbox.interface import Backend
from grader.sandbox.probes import Verdict

_STUDENT = "doctor1"
_SEED = 2**127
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
    training, name = simulate_prices(_SEED, TRAIN_DAYS, 1, 0).training, f"hw4_{_STUDENT}.py"
    script = kit_files(assignment, training, simulated=True, student=_STUDENT)[name]
    to_try: tuple[Keras, ...] = ("keras2",) if runtime == "2018" else ("keras2", "keras3")
    for keras in to_try:
        try:
            with Sandboxes(backend, assignment) as sandboxes:
                run = dry_run(zipped({name: script + _LINE_THAT_PICKS[keras]}), _STUDENT, training, sandboxes)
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
        return Verdict(
            subject, False, f"training failed, and worked on {_SUBJECTS[environment.keras]}", remedies.for_training()
        )
    seen = f"TensorFlow {environment.versions['tensorflow']} trained an MLP and an LSTM on {environment.device}"
    holds = environment.device == device
    ending = "both were scored" if holds else f"not on {device}"
    return Verdict(subject, holds, f"{seen}, and {ending}", f"{remedies.for_unusable_gpu()} {gpus.USE_THE_CPU}")
