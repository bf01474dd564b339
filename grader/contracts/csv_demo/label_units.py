"""What one unit of a student's labels is worth in dollars. It explains their own loss, and no score rests on it."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from grader.contracts.csv_demo.bundle import Bundle, Method
from grader.contracts.csv_demo.checks.rehearsed_rows import Verdict
from grader.contracts.csv_demo.decoy import DayFiles, Extent
from grader.contracts.csv_demo.preprocessing import Preprocessing
from grader.contracts.sandboxes import Sandboxes
from grader.presets.homework.prices.days import TrainingFile
from grader.remote import Stopped
from grader.remote.replies import Row
from grader.terms import Kind

_BY_WINDOW = 2
"""Within a day, only labels that are scaled by their own window change their unit by this factor."""
_MINUTE = 100
"""Far enough into a day for code whose windows stay within one."""


def label_units(
    verdicts: dict[Kind, Verdict], bundle: Bundle, training: TrainingFile, sandboxes: Sandboxes
) -> dict[Kind, float]:
    """As in training. A model is left out where that cannot be told."""
    units, by_file = {}, []
    for kind, verdict in verdicts.items():
        seen = [_unit(sample.located.rows[kind], sample.decoys) for sample in verdict.usable]
        # Look-ahead hides whether a scaler is refitted.
        may_be_refitted = verdict.look_ahead and max(seen) < _BY_WINDOW * min(seen)
        if may_be_refitted or any(item.code == "scaler-refitted" for item in verdict.findings):
            by_file.append(kind)
        else:
            units[kind] = math.hypot(*seen) / math.sqrt(len(seen))
    if by_file:
        with suppress(Stopped):
            units |= _in_the_training_file(by_file, bundle, training, sandboxes)
    return {kind: unit for kind, unit in units.items() if math.isfinite(unit)}


def _in_the_training_file(
    kinds: Sequence[Kind], bundle: Bundle, training: TrainingFile, sandboxes: Sandboxes
) -> dict[Kind, float]:
    """The rehearsal's short files gave a refitted scaler another unit than the training file did."""
    preprocessing, days = Preprocessing(bundle, training, sandboxes), training.days
    # The days that follow are its mirror, so they leave its range as it is. Code that drops a file's end needs more.
    for after in (0, len(days) // 2):
        files = DayFiles(days, days[-1].start + timedelta(weeks=1), Extent(len(days), after), training)
        past = files.past(days[-1].prices[::-1][:_MINUTE])
        rows = preprocessing.locate(files, past, Method()).rows
        if rows.keys() >= set(kinds):
            break
    return {kind: _unit(rows[kind], files.decoys(past)) for kind in kinds if kind in rows}


def _unit(row: Row, decoys: tuple[float, float]) -> float:
    return abs((decoys[0] - decoys[1]) / (row.labels[0] - row.labels[1]))
