"""Trains a hand-in, and again where the failure may lie with how it was run."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from grader.contracts import failures
from grader.contracts.csv_demo.checks import runtime_2018
from grader.contracts.csv_demo.training import Training
from grader.contracts.sandboxes import Sandboxes
from grader.errors import Fault
from grader.findings import finding
from grader.intake.handin import HandIn
from grader.presets.homework.names import KINDS
from grader.presets.homework.prices.days import TrainingFile
from grader.results import OnStage
from grader.terms import Keras


def train(handin: HandIn, student: str, training: TrainingFile, sandboxes: Sandboxes, on_stage: OnStage) -> Training:
    """Code that could be meant for either Keras and crashes on one gets a try on the other."""
    is_2018 = sandboxes.assignment.training.runtime == "2018"
    runs: list[Training] = []

    def attempt(keras: Keras) -> Training:
        sandboxes.discard(["code", "models"] if runs else [])
        runs.append(run := Training(handin, student, training, keras, sandboxes))
        run.run(on_stage)
        return run

    outcomes: list[Training] = []
    to_try: tuple[Keras, ...] = ("keras2",) if is_2018 else handin.keras
    for keras in to_try:
        outcomes.append(run := _on_any_device(partial(attempt, keras), sandboxes))
        if not any(item.code in failures.MAY_BE_THE_WRONG_KERAS for item in run.findings):
            break
    best = max(outcomes, key=lambda run: len(run.models))
    sandboxes.discard([] if best is runs[-1] else ["code"])
    if is_2018:
        best.findings = runtime_2018.blame_the_version(best.findings, handin.keras[0])
    return best


def _on_any_device(attempt: Callable[[], Training], sandboxes: Sandboxes) -> Training:
    """A card may be full, or refuse what the CPU takes, such as a left-padded mask. So its failure is no verdict."""
    if not sandboxes.backend.has_gpu:
        return attempt()
    on_gpu = None
    # A fault that is not the card's is met again on the CPU.
    with suppress(Fault), sandboxes.on_a_gpu():
        on_gpu = attempt()
    if on_gpu and _finished(on_gpu) == len(KINDS):
        return on_gpu
    on_cpu = attempt()
    if on_gpu and _success(on_gpu) > _success(on_cpu):
        return on_gpu
    if on_gpu is None or _success(on_cpu) > _success(on_gpu):
        on_cpu.findings.append(finding("trained-on-cpu", "Training failed on the GPU, and was repeated on the CPU."))
    return on_cpu


def _finished(run: Training) -> int:
    """A model may be there though its training crashed, as an early checkpoint."""
    return sum(not model.seen.failure for model in run.models.values())


def _success(run: Training) -> tuple[int, int]:
    return len(run.models), _finished(run)
