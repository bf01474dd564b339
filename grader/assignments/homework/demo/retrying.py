"""This module trains a hand-in, and tries again if the failure may lie with how it was run."""

from collections.abc import Sequence
from functools import partial

from grader.assignments.homework.config import HomeworkConfig
from grader.assignments.homework.demo.training import DemoTraining
from grader.assignments.homework.names import MODEL_NAMES
from grader.assignments.homework.prices.days import TrainingFile
from grader.assignments.running.devices import on_any_device
from grader.assignments.running.failures import MAY_BE_THE_WRONG_KERAS
from grader.assignments.running.sandboxes import Sandboxes
from grader.findings import Finding, finding
from grader.intake.handin import HandIn
from grader.results import OnStage
from grader.terms import Keras


def train(
    handin: HandIn, training: TrainingFile, sandboxes: Sandboxes[HomeworkConfig], on_stage: OnStage
) -> DemoTraining:
    """Code that could be meant for either Keras and crashes on one gets a try on the other."""
    is_2018 = sandboxes.config.training.runtime == "2018"
    runs: list[DemoTraining] = []

    def train_on(keras: Keras) -> DemoTraining:
        if runs:
            sandboxes.discard(["code", "models"])
        runs.append(run := DemoTraining(handin, training, keras, sandboxes))
        run.run(on_stage)
        return run

    outcomes: list[DemoTraining] = []
    to_try: tuple[Keras, ...] = ("keras2",) if is_2018 else handin.keras
    for keras in to_try:
        run, remarks = on_any_device(
            partial(train_on, keras), _success, (len(MODEL_NAMES), len(MODEL_NAMES)), sandboxes
        )
        run.findings += remarks
        outcomes.append(run)
        if not any(item.code in MAY_BE_THE_WRONG_KERAS for item in run.findings):
            break
    best = max(outcomes, key=lambda run: len(run.models))
    if best is not runs[-1]:
        sandboxes.discard(["code"])
    if is_2018:
        best.findings = _blame_the_version(best.findings, handin.keras[0])
    return best


def _success(run: DemoTraining) -> tuple[int, int]:
    """A model may be there though its training crashed, as an early checkpoint. So finished ones are counted too."""
    return len(run.models), sum(not model.seen.failure for model in run.models.values())


def _blame_the_version(findings: Sequence[Finding], written_for: Keras) -> list[Finding]:
    """Where code for a later Keras failed, the version is the one cause."""
    crashes = [item for item in findings if item.code in MAY_BE_THE_WRONG_KERAS]
    if written_for == "keras2" or not crashes:
        return list(findings)
    found = f"Your code seems written for Keras 3 or TensorFlow 2, and it failed here. {crashes[0].found}"
    return [*(item for item in findings if item not in crashes), finding("keras-too-new", found)]
