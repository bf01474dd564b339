"""The reference for any series: a ridge regression on recent values, cycles and the calendar, then boosted trees.

The grader hands it in with series.json, which holds the course's [series] settings.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

SERIES = json.loads(Path(__file__).with_name("series.json").read_text("utf-8"))
TIME, TARGET, HORIZON, SEASON = (SERIES[name] for name in ("time", "target", "horizon", "season"))
MOST_EXAMPLES = 20_000
FEWEST_FOR_TREES = 500
MOST_CATEGORIES = 30
MOST_TREES = 150


def _line(inputs: Any, changes: Any) -> Any:
    return make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 5, 15))).fit(inputs, changes)


def _trees(count: int) -> Any:
    loss = "squared_error" if SERIES["is_squared"] else "absolute_error"
    return HistGradientBoostingRegressor(
        loss=loss, max_iter=count, min_samples_leaf=40, early_stopping=False, random_state=0
    )


def _useful_trees(inputs: Any, changes: Any, is_early: Any) -> int:
    """As many as do best on the later examples, when fitted on the early ones. On noise, that is none."""
    left = changes - _line(inputs[is_early], changes[is_early]).predict(inputs)
    stages = _trees(MOST_TREES).fit(inputs[is_early], left[is_early]).staged_predict(inputs[~is_early])
    power = 2 if SERIES["is_squared"] else 1
    return int(np.argmin([np.mean(np.abs(left[~is_early] - made) ** power) for made in (0, *stages)]))


class Forecaster:
    def fit(self, history: pd.DataFrame) -> None:
        values = history[TARGET].to_numpy(float)
        self.cycles = [length for length in (SEASON, 2 * SEASON, 7 * SEASON) if 1 < length <= len(values) / 3]
        texts = history[SERIES["known"]].select_dtypes(exclude="number")
        self.categories = {name: texts[name].value_counts().index[:MOST_CATEGORIES] for name in texts}
        first = max([1, *self.cycles])
        # Each row is an example of a forecast from up to a horizon before it.
        rows = np.tile(np.arange(first, len(values)), min(HORIZON, 4))[-MOST_EXAMPLES:]
        known = np.maximum(rows - np.random.RandomState(0).randint(HORIZON, size=len(rows)), first)
        inputs, changes = self._inputs(values, known, rows, history.iloc[rows]), values[rows] - values[known - 1]
        self.line = _line(inputs, changes)
        self.trees = None
        if len(values) >= FEWEST_FOR_TREES and (count := _useful_trees(inputs, changes, rows < np.quantile(rows, 0.8))):
            self.trees = _trees(count).fit(inputs, changes - self.line.predict(inputs))

    def predict(self, history: pd.DataFrame, future: pd.DataFrame) -> Any:
        values = history[TARGET].to_numpy(float)
        rows = len(values) + np.arange(len(future))
        inputs = self._inputs(values, np.full(len(future), len(values)), rows, future)
        return values[-1] + self.line.predict(inputs) + (self.trees.predict(inputs) if self.trees else 0)

    def _inputs(self, values: Any, known: Any, rows: Any, ahead: pd.DataFrame) -> Any:
        """For each of `rows`, from the first `known` values alone. Levels are relative to the last of those."""

        def at(places: Any) -> Any:
            return values[np.maximum(places, 0)] - values[known - 1]

        times, lead = ahead[TIME].dt, rows - known
        columns = [lead, times.hour, times.dayofweek, times.month, at(known - 2), at(known - 3)]
        sums = np.append(0, np.cumsum(values - values[0]))
        for width in (max(SEASON, 4), 8 * max(SEASON, 4)):
            start = np.maximum(known - width, 0)
            columns.append((sums[known] - sums[start]) / (known - start) + at(0))
        for length in self.cycles:
            back = (lead // length + 1) * length
            columns += [at(rows - back), at(known - 1 - length)]
            columns.append(np.mean([at(rows - back - earlier * length) for earlier in range(4)], axis=0))
        for name in SERIES["known"]:
            columns += (
                [ahead[name].isin([it]) for it in self.categories[name]] if name in self.categories else [ahead[name]]
            )
        return np.nan_to_num(np.column_stack([np.asarray(column, float) for column in columns]))
