"""Trains a hand-in, and again where the failure may lie with how it was run."""

from collections.abc import Callable

from grader.checks import failures, runtime_2018
from grader.homework import Keras
from grader.intake.handin import HandIn
from grader.pipeline.sandboxes import Sandboxes
from grader.pipeline.training import Training
from grader.prices.days import TrainingFile


def train(
    handin: HandIn, student: str, training: TrainingFile, sandboxes: Sandboxes, on_stage: Callable[[str], None]
) -> Training:
    """Code that could be meant for either Keras and crashes on one gets a try on the other."""
    is_2018 = sandboxes.assignment.training.runtime == "2018"
    runs: list[Training] = []
    to_try: tuple[Keras, ...] = ("keras2",) if is_2018 else handin.keras
    for keras in to_try:
        sandboxes.discard(["code", "models"] if runs else [])
        runs.append(run := Training(handin, student, training, keras, sandboxes))
        run.run(on_stage)
        sandboxes.release_gpu()
        if not any(item.code in failures.MAY_BE_THE_WRONG_KERAS for item in run.findings):
            break
    best = max(runs, key=lambda run: len(run.models))
    sandboxes.discard([] if best is runs[-1] else ["code"])
    if is_2018:
        best.findings = runtime_2018.blame_the_version(best.findings, handin.keras[0])
    return best
