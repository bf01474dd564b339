"""Sample: boosted trees on the calendar and the weather, with a correction for the recent level."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor


def features(rows):
    times = rows["time"].dt
    return np.column_stack([times.hour, times.dayofweek, rows["temperature"], rows["holiday"]])


class Model:
    def fit(self, history):
        self.trees = HistGradientBoostingRegressor().fit(features(history), history["demand"])

    def predict(self, history, future):
        recent = history.tail(3)
        surprise = (recent["demand"] - self.trees.predict(features(recent))).mean()
        return self.trees.predict(features(future)) + surprise * 0.9 ** np.arange(1, len(future) + 1)
