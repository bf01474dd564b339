"""Sample: a straight line in the temperature, beside a level for each hour of the week."""

import numpy as np
from sklearn.linear_model import LinearRegression


def features(rows):
    hour_of_week = rows["time"].dt.dayofweek * 24 + rows["time"].dt.hour
    return np.column_stack([np.eye(168)[hour_of_week], rows["temperature"], rows["holiday"]])


class Model:
    def fit(self, history):
        self.line = LinearRegression().fit(features(history), history["demand"])

    def predict(self, history, future):
        return self.line.predict(features(future))
