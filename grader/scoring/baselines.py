"""Forecasts that need no network, to compare with."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from grader.prices.days import TrainingFile
from grader.prices.pattern import LAGS, Pattern
from grader.scoring.timeline import Timeline

LINEAR_LAGS = 10


def linear_forecasts(training: TrainingFile, timeline: Timeline) -> NDArray[np.float64]:
    """Least squares of each change on the ten before it, within the days of the training file."""
    windows = np.concatenate([sliding_window_view(np.diff(day.prices), LINEAR_LAGS + 1) for day in training.days])
    weights = np.linalg.lstsq(windows[:, -2::-1], windows[:, -1])[0]
    forecasts: NDArray[np.float64] = timeline.prices()[1] + timeline.changes_before(LINEAR_LAGS) @ weights
    return forecasts


def best_forecasts(pattern: Pattern, timeline: Timeline) -> NDArray[np.float64]:
    moves = [pattern.next_change(changes) for changes in timeline.changes_before(LAGS).tolist()]
    return timeline.prices()[1] + np.array(moves, np.float64)


def mse_of(forecasts: NDArray[np.float64], timeline: Timeline) -> float:
    return float(np.mean((forecasts - timeline.prices()[0]) ** 2))
