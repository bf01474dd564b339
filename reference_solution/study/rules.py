"""Rules such as "after two falls, expect a small rise", mined by shallow trees. Each leaf is one rule."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from reference_solution.hand_in.hw4_reference import Rows
from reference_solution.study.splits import Split

WINDOW = 5

Forecaster = Callable[[Sequence[Rows], Rows], np.ndarray]
"""From the days so far to the next day's outputs."""


def mine(days: Sequence[Rows]) -> DecisionTreeRegressor:
    miner = DecisionTreeRegressor(max_depth=3, min_samples_leaf=30, random_state=0)
    return miner.fit(np.concatenate([day.x for day in days]), np.concatenate([day.y for day in days]))


def from_the_latest_day(known: Sequence[Rows], today: Rows) -> np.ndarray:
    return np.asarray(mine(known[-1:]).predict(today.x))


def from_all_days_at_once(known: Sequence[Rows], today: Rows) -> np.ndarray:
    return np.asarray(mine(known).predict(today.x))


def accumulated(known: Sequence[Rows], today: Rows) -> np.ndarray:
    """Every day's rules vote, each with the weight that it has earned on the days since."""
    votes, weights = zip(*_votes(known, today), strict=True)
    return np.asarray(np.average(votes, axis=0, weights=weights))


def _votes(known: Sequence[Rows], today: Rows) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for index, day in enumerate(known):
        rules = mine([day])
        yield rules.predict(today.x), odds(rules, known[index + 1 :])[rules.apply(today.x)]


def odds(rules: DecisionTreeRegressor, later: Sequence[Rows]) -> np.ndarray:
    """For each rule, the days on which it beat the last price over those on which it lost, with one added to each."""
    wins, losses = np.ones((2, rules.tree_.node_count))
    for day in later:
        gain = np.bincount(rules.apply(day.x), day.y**2 - (day.y - rules.predict(day.x)) ** 2, minlength=len(wins))
        wins += gain > 0
        losses += gain < 0
    return np.asarray(wins / losses)


def day_by_day(forecaster: Forecaster, split: Split) -> np.ndarray:
    """In dollars. Each scored day is forecast from all days before it."""
    days = [split.rows(WINDOW, split.targets(day, day + 1)) for day in range(len(split.days))]
    scored = range(len(days) - split.scored, len(days))
    return np.concatenate([split.in_dollars(days[day], forecaster(days[:day], days[day])) for day in scored])
