"""Forecasts to compare with. Like a student's, each sees the rows before its origin, and the known columns after."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from grader.assignments.forecasting.data.panel import Panel, Part, Window
from grader.scoring.steps import Floats, Integers

_RECENT_LAGS = 3
_ROWS_A_WEIGHT = 4
_MOST_LABELS = 24
"""Of a known column of text. With more, it is rather a name than a kind."""
_MOST_FITTED_ROWS = 50_000


class Forecast(NamedTuple):
    points: Floats
    deviations: Floats
    """They are the standard deviations of the errors, as the training residuals suggest them."""


def repeated(panel: Panel, window: Window, season: int) -> Floats:
    """Repeat the last known value at the same place in the cycle. With a season of 1, that is the naive forecast."""
    origins = window.origins
    has_a_cycle = panel.positions[origins] >= season
    return panel.values[np.where(has_a_cycle, origins - season + window.ahead % season, origins - 1)]


def naive(panel: Panel, window: Window, season: int) -> Forecast:
    """The variance grows by that of one residual with each season ahead, as in a random walk."""
    variances = _mean_squared_change(panel, season)[panel.owners[window.rows]] * (window.ahead // season + 1)
    return Forecast(repeated(panel, window, season), np.sqrt(variances))


def autoregressive(panel: Panel, window: Window) -> Forecast:
    """Fit one least-squares model to all the standardised series, and feed it its own forecasts within a horizon."""
    model, origins = _fitted(panel), np.unique(window.origins)
    owners, made = panel.owners[origins], model.values.copy()
    ends = (window.starts + window.length)[np.searchsorted(panel.owners[window.starts], owners)]
    # An explosive fit stays within one range's width of all that was seen before the origin.
    by_series = pd.Series(model.values).groupby(panel.owners)
    low, high = by_series.cummin().to_numpy()[origins - 1], by_series.cummax().to_numpy()[origins - 1]
    base = np.zeros(len(made))
    forecast = Window(window.starts - window.skip, window.skip + window.length, window.horizon).rows
    for rows in np.array_split(forecast, 1 + len(forecast) // _MOST_FITTED_ROWS):
        base[rows] = model.constant + model.known.at(rows, model.lags)[:, model.kept] @ model.known_weights
    shocks = np.zeros(min(window.horizon, window.skip + window.length))
    for ahead in range(len(shocks)):
        goes_on = origins + ahead < ends
        rows = origins[goes_on] + ahead
        before = np.maximum(rows[:, None] - model.lags, panel.firsts[owners[goes_on], None])
        forecasts = base[rows] + np.where(model.lags > ahead, model.values[before], made[before]) @ model.weights
        made[rows] = np.clip(forecasts, (2 * low - high)[goes_on], (2 * high - low)[goes_on])
        # This is what is left of a shock after so many steps. No more than a random walk's is believed.
        within = model.lags <= ahead
        shocks[ahead] = np.clip(shocks[ahead - model.lags[within]] @ model.weights[within], -1, 1) if ahead else 1
    own = panel.owners[window.rows]
    deviations = model.deviations[own] * np.sqrt(np.cumsum(shocks**2))[window.ahead]
    return Forecast(made[window.rows] * model.spreads[own] + model.centres[own], deviations * model.spreads[own])


def as_scored(panel: Panel, window: Window, forecast: Forecast) -> Floats:
    """For the rows that have a value, return the point forecasts, or the quantiles of normal errors around them."""
    is_scored = panel.is_observed[window.rows]
    if not panel.series.quantiles:
        return forecast.points[is_scored]
    quantiles = forecast.points[:, None] + forecast.deviations[:, None] * ndtri(panel.series.quantiles)
    # A count that was never negative is not expected to be.
    floors = np.minimum(forecast.points, 0 if panel.values[panel.is_given].min() >= 0 else -np.inf)
    return np.asarray(np.maximum(quantiles, floors[:, None])[is_scored])


@lru_cache(8)
def _mean_squared_change(panel: Panel, lag: int) -> Floats:
    """A series that is shorter than its season has only the naive residuals."""
    changes = panel.mean_change(lag, 2)
    return np.where(changes > 0, changes, _mean_squared_change(panel, 1)) if lag > 1 else changes


class _Known:
    """The known columns as numbers, standardised by the training rows."""

    def __init__(self, panel: Panel) -> None:
        self._positions = panel.positions
        self._terms: list[tuple[np.ndarray, int | None, float, float]] = []
        is_training = panel.parts == Part.TRAINING
        for name in panel.series.known:
            column = panel.rows[name]
            if column.dtype.kind != "O":
                self._add(column.to_numpy(float), None, column[is_training].astype(float))
                continue
            codes = pd.factorize(column, sort=True)[0]
            labels = np.unique(codes[is_training & (codes >= 0)])
            for label in labels if len(labels) <= _MOST_LABELS else ():
                self._add(codes, int(label), pd.Series(codes[is_training] == label))

    def _add(self, values: np.ndarray, label: int | None, seen: pd.Series) -> None:
        if seen.min() != seen.max():
            self._terms.append((values, label, seen.mean(), seen.std()))

    def at(self, rows: Integers, lags: Integers) -> Floats:
        """Return them at those rows, and again at each lag, whose value they helped to explain."""
        columns = [np.zeros((len(rows), 0))]
        for lag in (0, *lags):
            for values, label, centre, spread in self._terms:
                own = values[np.maximum(rows - lag, 0)]
                standard = ((own if label is None else own == label) - centre) / spread
                columns.append(np.where(self._positions[rows] >= lag, np.nan_to_num(standard), 0)[:, None])
        return np.hstack(columns)


@dataclass(frozen=True)
class _Autoregression:
    centres: Floats
    spreads: Floats
    values: Floats
    """They are the panel's, standardised by each series' centre and spread."""
    lags: Integers
    weights: Floats
    constant: float
    known: _Known
    kept: Integers
    """These columns of `known` have a weight."""
    known_weights: Floats
    deviations: Floats
    """Of each series' residuals."""


@lru_cache(2)
def _fitted(panel: Panel) -> _Autoregression:
    given, owners = np.where(panel.is_given, panel.values, np.nan), panel.owners
    centres = panel.mean_by_series(given, owners)
    spreads = np.sqrt(panel.mean_by_series((given - centres[owners]) ** 2, owners))
    values = (panel.values - centres[owners]) / np.where(spreads > 0, spreads, 1)[owners]

    lengths = panel.lengths(Part.TRAINING)
    lengths[spreads == 0] = 0
    recent = np.minimum(lengths, _MOST_FITTED_ROWS)
    lags = _lags(panel, recent[recent > 0])
    is_explained = (panel.positions >= (lengths - recent)[owners] + lags[-1]) & (panel.positions < lengths[owners])
    explained = np.flatnonzero(is_explained)
    if len(explained) > _MOST_FITTED_ROWS:
        explained = np.sort(np.random.RandomState(0).choice(explained, _MOST_FITTED_ROWS, replace=False))
    known = _Known(panel)
    columns = known.at(explained, lags)[:, : max(len(explained) // _ROWS_A_WEIGHT - len(lags) - 1, 0)]
    kept = _independent(columns)
    # statsmodels' AutoReg gives the same, but builds every lag up to the longest: gigabytes for minutes.
    terms = np.column_stack([np.ones(len(explained)), values[explained[:, None] - lags], columns[:, kept]])
    weights = np.linalg.pinv(terms) @ values[explained]
    squares = (values[explained] - terms @ weights) ** 2
    own = panel.mean_by_series(squares, owners[explained])
    deviations = np.sqrt(np.where(own > 0, own, squares.mean() if len(squares) else 1))
    lagged, of_known = weights[1 : 1 + len(lags)], weights[1 + len(lags) :]
    return _Autoregression(centres, spreads, values, lags, lagged, weights[0], known, kept, of_known, deviations)


def _lags(panel: Panel, lengths: Integers) -> Integers:
    """Choose recent and seasonal lags, as many as series of those lengths can bear."""
    season, usual = panel.series.season, np.median(lengths) if len(lengths) else 0
    cycles = [it for it in (season, *panel.step.cycles) if season > 1 and it % season == 0]
    lags = [1]
    for lag in [*(cycle + past for cycle in cycles for past in (0, 1)), *range(2, _RECENT_LAGS + 1)]:
        examples = np.maximum(lengths - max(lag, *lags), 0).sum()
        if lag not in lags and lag <= usual // 2 and examples >= _ROWS_A_WEIGHT * (len(lags) + 2):
            lags.append(lag)
    return np.sort(lags)


def _independent(columns: Floats) -> Integers:
    """Find those that a constant and the columns before do not give. The others' weights would be rounding."""
    triangle = np.linalg.qr(np.column_stack([np.ones(len(columns)), columns]), "r")
    return np.flatnonzero(np.abs(np.diag(triangle))[1:] > 1e-7 * np.sqrt(len(columns)))
