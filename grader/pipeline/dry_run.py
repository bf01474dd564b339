"""Grading on public data alone: the end of the training file stands in for the hidden parts."""

import time

from grader.contracts.sandboxes import Sandboxes
from grader.findings import by_importance, merged
from grader.pipeline.learning import measure_learning
from grader.pipeline.registry import contract_of
from grader.presets.task import Task
from grader.results import DryRun, OnStage, Stage

PRACTICE = "practice"
"""The secret that is none."""


def dry_run(
    archive: bytes,
    student: str,
    task: Task,
    sandboxes: Sandboxes,
    on_stage: OnStage = lambda stage: None,
    practice: bool = False,
) -> DryRun:
    """With `practice`, the learning check runs too, on a known pattern and with the first models as control."""
    contract = contract_of(task.assignment)
    starts: list[tuple[str, float]] = [(Stage.STARTING, time.monotonic())]

    def begin(stage: str) -> None:
        starts.append((stage, time.monotonic()))
        on_stage(stage)

    (preparation, bundle), walk = contract.practise(archive, student, task, sandboxes, begin)
    learning = {}
    if practice and bundle and walk and walk.scores:
        begin(Stage.LEARNING)
        planted, _ = task.planted(PRACTICE)
        retrained = contract.prepare(archive, student, planted, sandboxes, lambda _: None)
        measured = measure_learning(retrained, bundle, planted, sandboxes)
        learning = {kind: measured[kind] for kind in walk.scores}

    seconds: dict[str, float] = {}
    ends = [*(start for _, start in starts[1:]), time.monotonic()]
    for (stage, start), end in zip(starts, ends, strict=True):
        seconds[stage] = seconds.get(stage, 0) + end - start
    findings = merged([*preparation.findings, *(walk.findings if walk else ())], task.assignment.models)
    return DryRun(
        preparation=preparation,
        findings=tuple(by_importance(findings)),
        scores=walk.scores if walk else {},
        seconds=seconds,
        learning=learning,
    )
