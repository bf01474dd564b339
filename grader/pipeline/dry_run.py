"""Grading on public data alone: the last training day stands in for the hidden ones."""

import time
from collections.abc import Callable

from grader.findings import by_importance, merged
from grader.pipeline.learning import measure_learning
from grader.pipeline.preparation import prepare
from grader.pipeline.sandboxes import Sandboxes
from grader.pipeline.walk import score_training_day
from grader.prices.days import TrainingFile
from grader.results import DryRun, Stage
from grader.scoring.planting import PRACTICE, plant_in


def dry_run(
    archive: bytes,
    student: str,
    training: TrainingFile,
    sandboxes: Sandboxes,
    on_stage: Callable[[Stage], None] = lambda stage: None,
    practice: bool = False,
) -> DryRun:
    """With `practice`, the learning check runs too, on a known pattern and with the first models as control."""
    starts = [(Stage.STARTING, time.monotonic())]

    def begin(stage: Stage) -> None:
        starts.append((stage, time.monotonic()))
        on_stage(stage)

    preparation, bundle = prepare(archive, student, training, sandboxes, begin)
    walk = None
    if bundle:
        begin(Stage.SCORING_TRAINING_DAY)
        walk = score_training_day(bundle, training, sandboxes)
    learning = {}
    if practice and bundle and walk and walk.scores:
        begin(Stage.LEARNING)
        planted = plant_in(training, PRACTICE)
        measured = measure_learning(prepare(archive, student, planted.training, sandboxes), bundle, planted, sandboxes)
        learning = {kind: measured[kind] for kind in walk.scores}
    seconds: dict[Stage, float] = {}
    ends = [*(start for _, start in starts[1:]), time.monotonic()]
    for (stage, start), end in zip(starts, ends, strict=True):
        seconds[stage] = seconds.get(stage, 0) + end - start
    findings = by_importance(merged([*preparation.findings, *(walk.findings if walk else ())]))
    return DryRun(
        preparation=preparation,
        findings=tuple(findings),
        scores=walk.scores if walk else {},
        seconds=seconds,
        learning=learning,
    )
