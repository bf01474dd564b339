"""Forecasts without a network."""

from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.linear_model import RidgeCV

from reference_solution.study import rules
from reference_solution.study.splits import Split

CHANGES = 10


def last_price(split: Split) -> np.ndarray:
    return np.asarray(split.prices[split.scored_targets - 1])


def ridge(split: Split) -> np.ndarray:
    """On the past changes in dollars. Leave-one-out errors on the fitted days choose the penalty."""

    def changes(targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = split.rows(CHANGES, targets)
        return rows.x * rows.unit[:, None], rows.y * rows.unit

    x, y = changes(split.fitted_targets)
    model = RidgeCV(alphas=np.sum(y**2) * np.logspace(-3, 2, 11), fit_intercept=False).fit(x, y)
    return np.asarray(last_price(split) + model.predict(changes(split.scored_targets)[0]))


BASELINES: dict[str, Callable[[Split], np.ndarray]] = {
    "The last price": last_price,
    "Ridge regression on ten changes": ridge,
    "Rules of the latest day": partial(rules.day_by_day, rules.from_the_latest_day),
    "Rules of all days at once": partial(rules.day_by_day, rules.from_all_days_at_once),
    "Rules accumulated with weights": partial(rules.day_by_day, rules.accumulated),
}
