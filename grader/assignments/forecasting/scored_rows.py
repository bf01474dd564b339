"""Turns a window of a panel into the rows that are scored, and refuses data on which its metrics cannot rank."""

from functools import lru_cache

import numpy as np
import pandas as pd

from grader.assignments.forecasting import baselines
from grader.assignments.forecasting.data.panel import Panel, Part, Window
from grader.errors import InputError, joined, option
from grader.scoring.metrics import METRICS, Loss, Metric
from grader.scoring.steps import Floats, Steps
from grader.wording.quoting import shown

_SAME_THING = 0.99999
"""A correlation with the target that only the target has, in other units or rounded."""
_MOST_COMPARED_ROWS = 100_000


@lru_cache(8)
def steps_of_part(panel: Panel, part: Part) -> Steps:
    return steps_of(panel, panel.window(part))


def steps_of(panel: Panel, window: Window) -> Steps:
    """A row whose value is missing is not scored."""
    series, is_scored = panel.series, panel.is_observed[window.rows]
    rows = window.rows[is_scored]
    times, owners = panel.times[rows], panel.owners[rows]
    quantiles = baselines.as_scored(panel, window, baselines.naive(panel, window, 1)) if series.quantiles else None
    scaled = [metric for metric in metrics_of(panel) if metric.scale == "series"]
    return Steps(
        times=times.to_pydatetime().tolist() if isinstance(times, pd.DatetimeIndex) else times.tolist(),
        truth=panel.values[rows],
        naive=baselines.repeated(panel, window, 1)[is_scored],
        metric=METRICS[series.metric],
        block=max(series.horizon, series.season),
        levels=series.quantiles,
        naive_quantiles=quantiles,
        scales={metric.loss: scales_of(panel, metric.loss)[owners] for metric in scaled},
        names=panel.names,
        owners=owners,
        moments=np.tile(np.arange(window.length), len(window.starts))[is_scored],
    )


def metrics_of(panel: Panel) -> list[Metric]:
    return [METRICS[name] for name in (panel.series.metric, *panel.series.also_show)]


@lru_cache(8)
def scales_of(panel: Panel, loss: Loss) -> Floats:
    """Return each series' seasonal naive loss. A lone series that has none falls back on its mean change."""
    power = 2 if loss == "squared" else 1
    scales = panel.mean_change(panel.series.season, power)
    if len(scales) == 1 and not scales.any():
        return np.array([np.mean(np.abs(np.diff(panel.values[panel.is_given & panel.is_observed])) ** power)])
    return scales


@lru_cache(2)
def require_gradable(panel: Panel) -> None:
    series = panel.series
    target, named = shown(series.target), (*series.keys, *series.known)
    if len(set(named)) < len(named):
        raise InputError("series.known must name each column once, and not the time or an ID, which are always known.")
    for part in Part.PUBLIC, Part.PRIVATE:
        window = panel.window(part)
        if series.one_origin and window.skip + window.length > series.horizon:
            raise InputError(f"With one origin, series.horizon must be {window.skip + window.length} or more.")
        if not window.length:
            continue
        rows = window.rows[panel.is_observed[window.rows]]
        for metric in metrics_of(panel):
            _require_a_scale(metric, panel, rows if len(rows) else window.starts)
            _require_defined(metric, panel, rows)
        is_awaited = series.split == "live" and part is Part.PRIVATE and not len(rows)
        if not is_awaited and not (len(rows) and steps_of_part(panel, part).naive_error > 0):
            raise InputError(
                f"In the {part.name.lower()} rows, {target} is missing or equals the naive forecast throughout, so no "
                "model could be ranked against that. Hide more rows."
            )
    training = panel.rows[[*series.known, series.target]].take(panel.rows_of(Part.TRAINING)[-_MOST_COMPARED_ROWS:])
    for name in training[list(series.known)].select_dtypes(["number", "bool"]).columns:
        pair = training[[name, series.target]].astype(float)
        # A counter is in line with a target that only grows, but their changes are not.
        changes = pair.diff()[panel.positions[pair.index] > 0]
        if all(abs(it.corr(min_periods=4).to_numpy()[0, 1]) > _SAME_THING for it in (pair, changes)):
            raise InputError(f"{shown(name)} is {target} under another name, so it cannot be known ahead.")


def _require_defined(metric: Metric, panel: Panel, rows: np.ndarray) -> None:
    values, target = panel.values[rows], shown(panel.series.target)
    if metric.scale == "truth" and not values.all():
        raise InputError(
            f"{metric.label} divides by the true value, and {target} is 0 at {panel.label(rows[values == 0][0])}. "
            "Choose wape or mase."
        )
    if metric.loss == "squared_log" and (values < 0).any():
        raise InputError(
            f"{metric.label} takes no negative value, and {target} is negative at {panel.label(rows[values < 0][0])}. "
            "Choose rmse or rmsse."
        )
    if len(rows) and metric.scale == "mean_truth" and not values.any():
        raise InputError(f"{metric.label} divides by the sum of the true values, and all are 0. Choose another metric.")


def _require_a_scale(metric: Metric, panel: Panel, rows: np.ndarray) -> None:
    if metric.scale == "series" and not scales_of(panel, metric.loss)[panel.owners[rows]].any():
        problem = f"{metric.label} has no scale in any hidden series."
        raise InputError(joined(problem, " Declare a shorter ", option("--season"), ", or choose mae."))
