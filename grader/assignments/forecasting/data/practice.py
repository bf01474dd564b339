"""Panels that need no hidden row. Their public part is the end of the training rows, or is made up."""

from functools import lru_cache

import numpy as np
import pandas as pd

from grader.assignments.forecasting.data.panel import Mask, Panel, Part, owners_of, times_ahead
from grader.scoring.steps import Integers

MOST_ORIGINS_TO_REFIT = 12
_MOST_PRACTICE = 0.2
_PRACTICE_ROWS = 48
_PRACTICE_CYCLES = 4
_MADE_UP_SERIES = 3


@lru_cache(4)
def training_only(panel: Panel) -> Panel:
    return panel if not panel.parts.any() else panel.only(panel.parts == Part.TRAINING)


@lru_cache(4)
def held_out(panel: Panel) -> Panel:
    """Split the training rows as the assignment splits all its rows. A dry run is scored on this."""
    training = training_only(panel)
    can_be_scored = _can_be_scored(training)
    if not np.isin(training.owners[can_be_scored], continued(training)).any():
        # The series that go on have only just begun, so the others are practised on.
        training = training.only(training.times <= training.times[can_be_scored].max())
    series, lengths = training.series, training.lengths(Part.TRAINING)
    from_end = lengths[training.owners] - training.positions
    is_forecast = np.isin(np.arange(len(lengths)), continued(training))
    length = _practice_length(training, from_end, is_forecast[training.owners])
    is_forecast &= lengths > length
    parts, keep = np.zeros(len(from_end), np.int8), np.ones(len(from_end), bool)
    if series.split == "series" and len(lengths) > 1:
        unseen = max(int(_MOST_PRACTICE * is_forecast.sum()), 1)
        is_forecast[np.flatnonzero(is_forecast)[:-unseen]] = False
        parts[is_forecast[training.owners]] = Part.CONTEXT
    is_held_out = is_forecast[training.owners] & (from_end <= length)
    parts[is_held_out] = Part.PUBLIC
    if series.shares_dates:
        keep = is_held_out | (training.times < training.times[is_held_out].min())
    return training.only(keep, parts)


def continued(training: Panel) -> Integers:
    """Return the series that hidden rows may follow. Where all share their dates, those reach the last time."""
    lasts = training.firsts + training.lengths(Part.TRAINING) - 1
    places = training.step.places(training.times[lasts])
    return np.flatnonzero((places == places.max()) | (not training.series.shares_dates))


@lru_cache(2)
def made_up(panel: Panel, length: int) -> Panel:
    """Let rows follow the training rows: the last whole seasons again, at later times. A rehearsal forecasts them."""
    training = training_only(panel)
    series, owners = training.series, continued(training)
    if series.split == "series":
        owners = owners[-_MADE_UP_SERIES:]
    lengths = training.lengths(Part.TRAINING)[owners, None]
    ends, ahead = training.firsts[owners, None] + lengths, np.arange(length)
    spans = np.minimum(-(-length // series.season), lengths // series.season) * series.season
    spans = np.where(spans > 0, spans, lengths)
    added = training.rows.take((ends - spans + ahead % spans).ravel())
    lasts, steps = np.repeat(ends - 1, length), np.tile(ahead + 1, len(owners))
    added[series.time] = times_ahead(training.step, training.times, lasts, steps)
    pieces = {Part.TRAINING: training.rows, Part.PUBLIC: added}
    if series.split == "series":
        shown = training.rows[np.isin(training.owners, owners)]
        pieces = {
            Part.TRAINING: training.rows,
            Part.CONTEXT: _renamed(shown, panel),
            Part.PUBLIC: _renamed(added, panel),
        }
    rows = pd.concat([it.astype(dict.fromkeys(series.id, object)) for it in pieces.values()], ignore_index=True)
    for column in series.id:
        rows[column] = rows[column].infer_objects().astype("category")
    parts = np.repeat(np.array(list(pieces), np.int8), [len(it) for it in pieces.values()])
    order = np.argsort(owners := owners_of(rows, series), kind="stable")
    rows = rows.take(order).reset_index(drop=True)
    return Panel(series, rows, rows, owners[order], parts[order])


def _renamed(rows: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """Give the rows IDs that training never saw. The last series of a sorted file are new in the first ID column."""
    column = panel.series.id[0]
    ids = training_only(panel).rows[column].to_numpy()
    own = rows[column].to_numpy()
    return rows.assign(**{column: own - ids.min() + ids.max() + 1 if ids.dtype.kind == "i" else own + " (new)"})


def _can_be_scored(training: Panel) -> Mask:
    """A series' first row has nothing to be forecast from."""
    return training.is_observed & (training.positions > 0)


def _practice_length(training: Panel, from_end: Integers, is_continued: Mask) -> int:
    """Take whole horizons where one fits, and enough rows that one of them is observed."""
    series, horizon = training.series, training.series.horizon
    longest = int(from_end[is_continued].max())
    can_be_scored = is_continued & _can_be_scored(training)
    to_a_value = int(from_end[can_be_scored].min())
    if series.is_forecast_once:
        return max(min(horizon, longest // 2), to_a_value)
    wanted = max(_PRACTICE_CYCLES * max(horizon, series.season), _PRACTICE_ROWS)
    length = min(wanted, int(longest * _MOST_PRACTICE)) or 1
    if series.refit:
        length = min(length, MOST_ORIGINS_TO_REFIT * horizon)
    # A stretch that never changes has no ratio to the naive forecast. Half of the rows stay to fit on.
    is_change = can_be_scored & (np.diff(training.values, prepend=0) != 0)
    to_a_change = int(from_end[is_change].min(initial=longest - longest // 2))
    return max(length - length % horizon or length, to_a_change, to_a_value)
