"""This module finds the fastest way to backtest that leaves a submission's rows as the plain backtest finds them."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from grader.assignments.homework.demo.bundle import Method
from grader.assignments.homework.demo.decoy import MIDDLE_ROWS, DayFiles, Extent
from grader.assignments.homework.demo.preprocessing import Preprocessing, Prices, row_finder, same_rows
from grader.assignments.homework.demo.replies import MinuteRow
from grader.sandbox.client import Stopped
from grader.terms import ModelName

Trial = tuple[Prices, dict[ModelName, MinuteRow]]
"""A trial holds the prices before a minute, and the rows that the plain backtest found for it."""

_SHORTEST, _LONGEST = Extent(4, 8), Extent(256, 192)
# In steps of the decoy: further than an ordinary minute moves.
_JUMP = 12


def fastest_method(fresh: Callable[[], Preprocessing], files: DayFiles, trials: Sequence[Trial]) -> Method:
    """Each speed-up starts from a fresh import, as it will in the backtest, in case the code remembers earlier calls.

    `trials` are a day's first, middle and last minute.
    """
    method = Method()
    with suppress(Stopped):
        if _agrees(fresh(), files, Method(capture=True), trials):
            method = Method(capture=True)
        for landmarks in (False, True):
            if short := _short_files(fresh, files, method, landmarks, trials):
                method = short
                return _paired_files(fresh(), files, short, trials) or short
    return method


def _agrees(preprocessing: Preprocessing, files: DayFiles, method: Method, trials: Sequence[Trial]) -> bool:
    return all(same_rows(preprocessing.locate(files, past, method).rows, rows) for past, rows in trials)


def _short_files(
    fresh: Callable[[], Preprocessing], files: DayFiles, whole: Method, landmarks: bool, trials: Sequence[Trial]
) -> Method | None:
    method = whole.but(landmarks=landmarks)
    most = max(len(rows) for _, rows in trials)
    fullest = [(past, rows) for past, rows in trials if len(rows) == most]
    shortest, latest_past = _shortest_excerpt(fresh(), files, method, fullest[0]), fullest[-1][0]
    for excerpt in dict.fromkeys([shortest, _LONGEST] if shortest else []):
        short = method.but(excerpt=excerpt)
        if not _agrees(fresh(), files, short, trials):
            continue
        # Each side has an import of its own, or a scaler that is fitted on the first call would serve both.
        stressed = _trials(fresh(), files, whole, _stressed(latest_past, excerpt, files.step))
        preprocessing = fresh()
        is_telling = all(any(model in rows for _, rows in stressed) for _, found in trials for model in found)
        if is_telling and _agrees(preprocessing, files, short, stressed):
            rows = preprocessing.locate(files, trials[1][0], short).rows
            if rows or not landmarks:
                return short.but(places={model: row.place for model, row in rows.items()})
    return None


def _paired_files(
    preprocessing: Preprocessing, files: DayFiles, short: Method, trials: Sequence[Trial]
) -> Method | None:
    """It must serve in the middle of a day. Near the ends, where code often drops a row, it may give way."""
    assert short.excerpt
    paired = short.but(paired=True)
    if not short.places or not _agrees(preprocessing, files, paired, trials[1:2]):
        return None
    stressed = _trials(preprocessing, files, short, _stressed(trials[1][0], short.excerpt, files.step))
    is_right = all(same_rows(row_finder(preprocessing, paired)(files, past).rows, rows) for past, rows in trials)
    return paired if is_right and _agrees(preprocessing, files, paired, stressed) else None


def _trials(preprocessing: Preprocessing, files: DayFiles, method: Method, pasts: Sequence[Prices]) -> list[Trial]:
    return [(past, preprocessing.locate(files, past, method).rows) for past in pasts]


def _shortest_excerpt(preprocessing: Preprocessing, files: DayFiles, method: Method, trial: Trial) -> Extent | None:
    def serves(before: int, after: int) -> bool:
        return _agrees(preprocessing, files, method.but(excerpt=Extent(before, after)), [trial])

    if not serves(_LONGEST.before, _LONGEST.after):
        return None
    before = _least(_SHORTEST.before, _LONGEST.before, lambda rows: serves(rows, _LONGEST.after))
    return Extent(before, _least(_SHORTEST.after, _LONGEST.after, lambda rows: serves(before, rows)))


def _least(low: int, high: int, serves: Callable[[int], bool]) -> int:
    """Bisect. `high` serves, and so does the answer, even where trimming to whole batches makes larger ones fail."""
    return bisect_left(range(high), True, low, key=serves)


def _stressed(past: Prices, excerpt: Extent, step: float) -> list[Prices]:
    """Return pasts on which a row would show any dependence on the distant prices, or on the file's spread.

    The extremes come at the very start, just before the excerpt, inside it, and in the decoy. So a scaler that is
    fitted on a part of the file misses some of them, and differs from one that is given the landmarks. The last past
    is jagged wherever the excerpt ends before its mirror image, for code that looks further ahead than the excerpt.
    """
    far, recent = past[: -excerpt.before], past[-excerpt.before :].copy()
    recent[-2] += _JUMP * step
    wild = far * np.where(np.arange(len(far)) % 2, 0.5, 2.0)
    calm = recent[0] + (far - recent[0]) / 1000
    early, late = np.concatenate([wild[:2], far[2:]]), np.concatenate([far[:-2], wild[-2:]])
    rising, falling = (np.append(recent[:-1], end) for end in (recent.max() + step, recent.min() - step))
    parts = [(wild, recent), (calm, recent), (early, recent), (late, recent), (calm, rising), (calm, falling)]
    unmirrored, mirrored = np.split(past, [len(past) - 1 - (excerpt.after - MIDDLE_ROWS)])
    parts.append((unmirrored + _JUMP * step * np.resize([1, -1], len(unmirrored)), mirrored))
    return [np.concatenate(part) for part in parts]
