"""Luck under any metric, from the costs of a few long blocks of steps, which are taken to be independent.

Scores are compared by their logarithms, so a poor model's wide spread does not excuse it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import NormalDist
from typing import Self

import numpy as np

from grader.scoring.steps import Floats, Forecasts, Steps

CONFIDENCE = 0.95
RESAMPLES = 1000
_FEWEST, _FEWEST_HORIZONS, _MOST = 4, 6, 200
_WILD = 3
"""A block that is lost by this many times more than others are won or lost by is no evidence of luck."""
_SHORT = 3
"""With this many blocks, one may well be lost by the leader's whole cost. Squared errors need twice as many."""
_LARGEST_SHARE = 0.99


@dataclass(frozen=True, eq=False)
class ByBlocks:
    """A ratio to the naive forecast."""

    ratio: float
    _power: float
    """Which makes a ratio of scores out of one of costs."""
    _short: float
    _shares: Floats
    """Of the cost, that each block has."""
    _naive: Floats
    _even: Floats
    """The same for the naive forecast, and for steps that all cost alike."""

    @classmethod
    def of(cls, steps: Steps, forecasts: Forecasts) -> Self:
        count = len(steps)
        seasons = count // max(steps.block, round(count ** (1 / 3)))
        blocks = min(max(seasons, min(count // (steps.horizon or 1), _FEWEST_HORIZONS), _FEWEST), _MOST, count)
        starts = np.arange(blocks) * count // blocks
        even = np.diff(starts, append=count) / count
        own, naive = (
            np.add.reduceat(costs, starts) / costs.sum() if costs.any() else even
            for costs in (steps.costs(forecasts), steps.naive_costs)
        )
        power = float(np.log2(steps.metric.finish(2.0)))
        return cls(
            steps.error(forecasts) / steps.naive_error, power, _SHORT * steps.metric.cost(2.0) / 2, own, naive, even
        )

    @property
    def interval(self) -> tuple[float, float]:
        if not (freedom := len(self._shares) - 1):
            return self.ratio, self.ratio
        normal = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
        student = np.sqrt(freedom * np.expm1((normal / _wallace(freedom)) ** 2 / freedom))
        width = float(np.exp(self._power * student * _standard_error(self._shares, self._naive)))
        return self.ratio / width, self.ratio * width

    def mean_with(self, others: Sequence[Self]) -> Self:
        every = [self, *others]
        ratio = sum(it.ratio for it in every) / len(every)
        shares = np.average([it._shares for it in every], 0, [it.ratio for it in every] if ratio else None)
        return replace(self, ratio=ratio, _shares=shares)

    def gaps(self, entries: Sequence[Self]) -> list[float]:
        leader, *costs = (it.ratio ** (1 / self._power) * it._shares for it in (self, *entries))
        return [_gap(entry, leader, self._short) for entry in costs]

    def luck(self) -> Floats:
        return _draws(len(self._shares)) @ (self._shares - self._even)


@lru_cache(4)
def _draws(count: int) -> Floats:
    """The same for every model, so that what the series did to all of them cancels."""
    return np.random.RandomState(0).standard_normal((RESAMPLES, count))


def _gap(entry: Floats, leader: Floats, short: float) -> float:
    """Of costs by block: how far the entry is behind, as a normal deviate."""
    if entry.sum() <= leader.sum() * (1 + 1e-12):
        return 0.0
    if len(entry) < 2 or not leader.any():
        return np.inf
    losses = entry - leader
    usual = max(-losses.min(), np.quantile(np.abs(losses), 0.5, method="lower"))
    tamed = leader + np.minimum(losses, max(_WILD * usual, leader.sum() * (short / len(entry)) ** 2))
    if not (error := min(_standard_error(it / it.sum(), leader / leader.sum()) for it in (entry, tamed))):
        return np.inf
    freedom, student = len(entry) - 1, (np.log(entry.sum()) - np.log(leader.sum())) / error
    return float(_wallace(freedom) * np.sqrt(freedom * np.log1p(student**2 / freedom)))


def _standard_error(one: Floats, other: Floats) -> float:
    """Of the logarithm of a ratio of costs with these shares, by leaving out each block in turn."""
    without = np.log1p(-np.minimum([one, other], _LARGEST_SHARE))
    return float(np.sqrt((len(one) - 1) * (without[0] - without[1]).var()))


def _wallace(freedom: int) -> float:
    """The factor in Wallace's conversion between Student's t and the normal distribution."""
    return (8 * freedom + 1) / (8 * freedom + 3)
