"""This module finds what one unit of the labels is worth in dollars. It explains a student's loss, and no score."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from grader.assignments.homework.config import HomeworkConfig
from grader.assignments.homework.demo.bundle import DemoBundle, Method
from grader.assignments.homework.demo.checks.rehearsed_rows import RowCheck
from grader.assignments.homework.demo.decoy import DayFiles, Extent
from grader.assignments.homework.demo.preprocessing import Preprocessing, row_finder
from grader.assignments.homework.demo.replies import MinuteRow
from grader.assignments.homework.prices.days import TrainingFile
from grader.assignments.running.sandboxes import Sandboxes
from grader.sandbox.client import Stopped
from grader.terms import ModelName

_BY_WINDOW = 2
"""Within a day, only labels that are scaled by their own window change their unit by this factor."""
_MINUTE = 100
"""This minute is far enough into a day for code whose windows stay within one."""


def label_units(
    verdicts: dict[ModelName, RowCheck],
    bundle: DemoBundle,
    training: TrainingFile,
    sandboxes: Sandboxes[HomeworkConfig],
) -> dict[ModelName, float]:
    """Return each model's unit as it was in training. A model is left out if that cannot be told."""
    units, by_file = {}, []
    for model, verdict in verdicts.items():
        seen = [_unit(sample.located.rows[model], sample.decoys) for sample in verdict.usable]
        # Look-ahead hides whether a scaler is refitted.
        may_be_refitted = verdict.look_ahead and max(seen) < _BY_WINDOW * min(seen)
        if may_be_refitted or any(item.code == "scaler-refitted" for item in verdict.findings):
            by_file.append(model)
        else:
            units[model] = math.hypot(*seen) / math.sqrt(len(seen))
    if by_file:
        with suppress(Stopped):
            units |= _in_the_training_file(by_file, bundle, training, sandboxes)
    return {model: unit for model, unit in units.items() if math.isfinite(unit)}


def _in_the_training_file(
    models: Sequence[ModelName], bundle: DemoBundle, training: TrainingFile, sandboxes: Sandboxes[HomeworkConfig]
) -> dict[ModelName, float]:
    """The rehearsal's short files gave a refitted scaler another unit than the training file did."""
    preprocessing, days = Preprocessing(bundle, training, sandboxes), training.days
    whole_files = Method(capture=bool(bundle.manifest.method and bundle.manifest.method.capture))
    # The days that follow are its mirror, so they leave its range as it is. Code that drops a file's end needs more.
    for after in (0, len(days) // 2):
        files = DayFiles(days, days[-1].start + timedelta(weeks=1), Extent(len(days), after), training)
        past = files.past(days[-1].prices[::-1][:_MINUTE])
        rows = row_finder(preprocessing, whole_files)(files, past).rows
        if rows.keys() >= set(models):
            break
    return {model: _unit(rows[model], files.decoys(past)) for model in models if model in rows}


def _unit(row: MinuteRow, decoys: tuple[float, float]) -> float:
    return abs((decoys[0] - decoys[1]) / (row.labels[0] - row.labels[1]))
