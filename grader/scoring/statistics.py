"""How much of a score is luck: intervals and ties, from paired errors.

A random walk's are from a circular block bootstrap, which can tell scores apart that differ by a thousandth.
Any other series' are from `blocks`, which needs only a few steps.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from grader.scoring.blocks import CONFIDENCE, RESAMPLES, ByBlocks
from grader.scoring.steps import Floats, Forecasts, Steps

_HOPELESS = 4.0
"""Standard errors behind the leader. Such an entry is not tied, and is nobody's rival."""
_MOST_RIVALS = 200
"""More would barely move the threshold, and would make the cost quadratic in the class."""


class Estimate(Protocol):
    """A score over the naive forecast's. Only those of the same steps go together."""

    @property
    def ratio(self) -> float: ...

    @property
    def interval(self) -> tuple[float, float]: ...

    def mean_with(self, others: Sequence[Any]) -> Self: ...

    def gaps(self, entries: Sequence[Any]) -> list[float]:
        """How far each is behind this one, in standard errors."""

    def luck(self) -> Floats:
        """What chance could do to it, in each of the resamples."""


@dataclass(frozen=True, eq=False)
class _ByResamples:
    """A ratio to the last price and its resamples, which are kept small: as float32, in units of max(ratio, 1)."""

    ratio: float
    interval: tuple[float, float]
    minutes: int
    _noise: NDArray[np.float32]

    @classmethod
    def of(cls, ratio: float, minutes: int, noise: NDArray[np.float64]) -> Self:
        tail = (1 - CONFIDENCE) / 2
        low, high = np.quantile(noise[0], [tail, 1 - tail])
        interval = max(ratio + min(float(low), 0), 0), ratio + max(float(high), 0)
        return cls(ratio, interval, minutes, (noise / max(ratio, 1)).astype(np.float32))

    def noise(self) -> NDArray[np.float64]:
        """Two rows: how far each resample moves the ratio, and how far it moves the part that is luck with prices."""
        return self._noise.astype(np.float64) * max(self.ratio, 1)

    def mean_with(self, others: Sequence[Self]) -> Self:
        every = [self, *others]
        ratio = sum(it.ratio for it in every) / len(every)
        return self.of(ratio, self.minutes, np.mean([it.noise() for it in every], axis=0))

    def gaps(self, entries: Sequence[Self]) -> list[float]:
        variance = float(self.luck().var())
        return [_gap(entry, self, variance) for entry in entries]

    def luck(self) -> Floats:
        return np.asarray(self.noise()[0])


class Bootstrap:
    """Estimates forecasts of these steps."""

    def __init__(self, steps: Steps) -> None:
        self._steps, self._resamples = steps, None if steps.horizon else _Resamples(steps)

    def estimate(self, forecasts: Forecasts) -> Estimate:
        return self._resamples.estimate(forecasts) if self._resamples else ByBlocks.of(self._steps, forecasts)


class _Resamples:
    """One set of resampled minutes for every model, so that what the prices did to all of them cancels."""

    def __init__(self, steps: Steps) -> None:
        self._steps, self._truth, self._last = steps, steps.truth, steps.naive
        self._baseline = steps.naive_costs
        minutes = len(steps)
        length = min(steps.block, max(1, minutes // 10))
        self._blocks = (np.arange(minutes)[:, None] + np.arange(length)) % minutes
        # NumPy promises that RandomState's stream never changes. It does not promise that of Generator.
        self._starts = np.random.RandomState(0).randint(minutes, size=(RESAMPLES, round(minutes / length)))
        self._baseline_sums = self._sums(self._baseline)

    def estimate(self, forecasts: Forecasts) -> Estimate:
        errors = self._steps.costs(forecasts)
        # error = last price's error + move² + 2 * move * (last - truth). Only the last term is luck.
        moves = np.nan_to_num(np.array(forecasts, dtype=float) - self._last)
        luck = np.where(moves == 0, errors - self._baseline, 2 * moves * (self._last - self._truth))
        ratio = float(errors.sum() / self._baseline.sum())
        return _ByResamples.of(ratio, len(errors), np.stack([self._deviations(errors), self._deviations(luck)]))

    def _sums(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        sums: NDArray[np.float64] = values[self._blocks].sum(axis=1)[self._starts].sum(axis=1)
        return sums

    def _deviations(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """A resample in which the price never moves has no ratio, and counts as no deviation."""
        whole = values.sum() / self._baseline.sum()
        ratios = np.full(RESAMPLES, whole)
        np.divide(self._sums(values), self._baseline_sums, out=ratios, where=self._baseline_sums > 0)
        deviations: NDArray[np.float64] = ratios - whole
        return deviations


def mean_of(estimates: Sequence[Estimate]) -> Estimate:
    """Averaged step by step, since one student's models err together."""
    return estimates[0].mean_with(estimates[1:])


def count_tied(best_first: Sequence[Estimate]) -> int:
    """How many entries from the top, the leader included, cannot be told from the leader.

    An entry is tied if the luckiest of its rivals could lead it by this much, were they all only as good as it is
    (multiple comparisons with the best). All above a tied entry are tied too, so a better score never earns less.
    """
    if not best_first:
        return 0
    gaps = best_first[0].gaps(best_first)
    contenders = [place for place, gap in enumerate(gaps) if gap <= _HOPELESS]
    rivals = np.array([best_first[place].luck() for place in contenders[:_MOST_RIVALS]])
    rivals -= rivals.mean(axis=1, keepdims=True)
    for place in reversed(contenders):
        if gaps[place] <= _luckiest_lead(best_first[place], rivals):
            return place + 1
    return 1


def _gap(entry: _ByResamples, leader: _ByResamples, leaders_variance: float) -> float:
    """In standard errors of the paired difference, capped twice so that a few wild forecasts buy no tie."""
    scale = max(entry.ratio, 1)
    gap = (entry.ratio - leader.ratio) / scale
    if gap <= 0:
        return 0.0
    # Luck is wide too where a wild forecast meets a jump in the price. A model that is as noisy as the leader, and
    # worse by `gap` in evenly spread noise, adds a variance of 4 * gap / minutes; that is doubled for wild spells.
    even = 2 * leaders_variance / scale / scale + 8 * gap * max(leader.ratio, 1) / scale / entry.minutes
    if gap * gap > _HOPELESS**2 * even:
        return np.inf  # The other caps could only widen it.
    whole, luck = (entry.noise() / scale - leader.noise() / scale).var(axis=1)
    variance = min(whole, luck, even)
    return float(gap / np.sqrt(variance)) if variance else np.inf


def _luckiest_lead(entry: Estimate, rivals: NDArray[np.float64]) -> float:
    """The lead over `entry`, in standard errors, that the luckiest of the centred rivals exceeds by rare chance."""
    own = entry.luck()
    leads = own - own.mean() - rivals
    leads /= np.abs(leads).max() or 1  # Or their squares could overflow.
    errors = np.sqrt(np.einsum("ij,ij->i", leads, leads) / RESAMPLES)[:, None]
    leads /= np.where(errors > 0, errors, 1)
    return float(np.quantile(leads.max(axis=0), CONFIDENCE))
