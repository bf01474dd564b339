"""What the choice of input costs: one ordinary network, trained alike on prices written in three ways."""

from collections.abc import Callable

import keras
import numpy as np

from reference_solution.hand_in.hw4_reference import LOSS, predict, shaped_for
from reference_solution.study.networks import start_afresh
from reference_solution.study.splits import Figure, Split

WINDOW = 10

Encoding = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray | float, float]]
"""From the training prices and some windows of WINDOW + 1 prices to the inputs, and an output's origin and unit."""


def _raw(known: np.ndarray, windows: np.ndarray) -> tuple[np.ndarray, float, float]:
    return windows[:, 1:], 0.0, 1.0


def _min_max(known: np.ndarray, windows: np.ndarray) -> tuple[np.ndarray, float, float]:
    return (windows[:, 1:] - known.min()) / np.ptp(known), known.min(), np.ptp(known)


def _changes(known: np.ndarray, windows: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    unit = float(np.diff(known).std())
    return np.diff(windows) / unit, windows[:, -1], unit


ENCODINGS: dict[str, Encoding] = {"Raw prices": _raw, "Min-max scaled prices": _min_max, "Price changes": _changes}


def cost(kind: str, split: Split, seed: int, epochs: int, name: str) -> Figure:
    start_afresh(seed)
    prices, fitted = split.prices, split.fitted_targets[WINDOW:]

    def encoded(targets: np.ndarray) -> tuple[np.ndarray, np.ndarray | float, float]:
        return ENCODINGS[name](prices[: fitted[-1] + 1], prices[targets[:, None] + np.arange(-WINDOW - 1, 0)])

    model = _ordinary(kind)
    x, origin, unit = encoded(fitted)
    model.fit(shaped_for(model, x), (prices[fitted] - origin) / unit, batch_size=64, epochs=epochs, verbose=0)
    x, origin, unit = encoded(split.scored_targets)
    return split.measure(origin + unit * predict(model, x))


def _ordinary(kind: str) -> keras.Model:
    if kind == "MLP":
        body = [keras.Input((WINDOW,)), keras.layers.Dense(32, activation="relu")]
    else:
        body = [keras.Input((WINDOW, 1)), keras.layers.LSTM(16)]
    model = keras.Sequential([*body, keras.layers.Dense(1)])
    model.compile(optimizer="adam", loss=LOSS)
    return model
