"""Finds a run of hidden values in a hand-in's files, whatever their units."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from grader.scoring.numbers import readings
from grader.scoring.steps import Floats, Integers

SHORTEST_RUN, RUN, LONGEST_RUN = 6, 12, 24
"""A run has 12 values. It has fewer if no more are hidden, and more if 12 would be easy to guess."""
_LEAST_SURPRISE = 44
"""Bits. A run that is likelier than this could stand in any large table, or be an honest forecast."""
_MOST_COLUMNS = 32
"""A table may have any width, but only this many numbers in a row may equal some hidden value."""
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_TABLE_BITS = 23

Hashes = NDArray[np.uint64]


class Search:
    """Looks in text and in binary numbers, in either order of time. It can be kept, since it is slow to make."""

    def __init__(self, orders: Iterable[tuple[Floats, Floats]]) -> None:
        """Each pair has the hidden values and the known ones. A run that the known ones have too tells nothing."""
        pairs = [(hidden[np.isfinite(hidden)], known[np.isfinite(known)]) for hidden, known in orders]
        runs = [_Runs(hidden, known) for hidden, known in pairs if len(hidden) >= SHORTEST_RUN]
        self._runs = [it for it in runs if it.hashes.size]
        self._are_whole = all((hidden == hidden.round()).all() for hidden, _ in pairs)

    def finds(self, files: Iterable[bytes]) -> bool:
        every_reading = (numbers for content in files for numbers in readings(content, self._are_whole))
        return bool(self._runs) and any(runs.are_in(numbers) for numbers in every_reading for runs in self._runs)


class _Runs:
    """The runs that give a hand-in away. Each different hidden value has a code from 1 up, and any other has 0."""

    def __init__(self, hidden: Floats, known: Floats) -> None:
        self._tick = tick = _tick(hidden)
        self._low, self._high = hidden.min() - tick, hidden.max() + tick
        ticks = _ticks(hidden, tick)
        self._levels = np.unique(ticks)
        self._shortest = min(RUN, len(hidden))
        self._is_prefix = np.zeros(1 << _TABLE_BITS, bool)
        bits, seen = _surprise(hidden, known, tick), self._codes(_ticks(known, tick))
        forwards, backwards = (self._add(ticks[::way], bits[::way], seen[::way]) for way in (1, -1))
        self.hashes, turns = (np.concatenate(pair) for pair in zip(forwards, backwards, strict=True))
        self._unsorted = self.hashes[turns]

    def _add(self, ticks: Integers, bits: Floats, seen: Hashes) -> tuple[Hashes, NDArray[np.bool_]]:
        """Notes how the telling runs begin. Returns their hashes, and whether each both rises and falls."""
        codes, first = self._codes(ticks), sliding_window_view(ticks, self._shortest)
        totals = np.concatenate([[0], bits.cumsum()])
        starts = np.arange(len(first))
        # A part with fewer than 12 values has just one run, which chance is less likely to hit than one of many.
        ends = np.searchsorted(totals, totals[starts] + _LEAST_SURPRISE - 2 * (RUN - self._shortest))
        lengths = np.maximum(ends - starts, self._shortest)
        is_telling = (ends <= len(ticks)) & (lengths <= LONGEST_RUN) & first[:, :2].all(axis=1)
        is_telling &= np.count_nonzero(np.diff(np.sort(first)), axis=1) + 1 >= self._shortest // 2
        is_telling &= ~np.isin(_window_hashes(codes, self._shortest), _window_hashes(seen, self._shortest))
        starts, lengths, changes = starts[is_telling], lengths[is_telling], np.diff(first[is_telling])
        hashes = np.zeros(len(starts), np.uint64)
        for step in range(LONGEST_RUN):
            goes_on = step < lengths
            hashes[goes_on] = _extended(hashes[goes_on], codes[starts[goes_on] + step])
            self._is_prefix[_slots(hashes)] = True
        return hashes, (changes > 0).any(axis=1) & (changes < 0).any(axis=1)

    def are_in(self, numbers: NDArray[np.number]) -> bool:
        with np.errstate(invalid="ignore"):
            places = np.flatnonzero((numbers >= self._low) & (numbers <= self._high))
        ticks = _ticks(numbers[places], self._tick)
        codes = np.zeros(len(numbers) + 1, np.uint64)
        codes[places] = self._codes(ticks)
        is_hidden = codes[places] > 0
        places, ticks = places[is_hidden], ticks[is_hidden]
        # No run starts with a zero, which binary files are full of.
        starts = places[ticks != 0]
        for apart in range(1, min(_MOST_COLUMNS + 1, len(starts))):
            if self._follows(codes, starts[:-apart], starts[apart:] - starts[:-apart], self.hashes):
                return True
        # Rows may differ in length, so all other numbers are passed over. Then chance can put a few different values
        # in any order, and a column of row numbers has every run that only rises.
        if self._shortest * np.log2(len(self._levels)) < _LEAST_SURPRISE:
            return False
        starts = np.flatnonzero(ticks)
        return self._follows(np.append(codes[places], np.uint64(0)), starts, np.ones_like(starts), self._unsorted)

    def _follows(self, codes: Hashes, places: Integers, strides: Integers, wanted: Hashes) -> bool:
        """Says whether a wanted run starts at any of the places and goes on by its stride. `codes` ends in a 0."""
        hashes = codes[places] * _MULTIPLIER
        for length in range(2, LONGEST_RUN + 1):
            places = places + strides
            hashes = _extended(hashes, codes.take(places, mode="clip"))
            kept = np.flatnonzero(self._is_prefix[_slots(hashes)])
            if not kept.size:
                break
            places, strides, hashes = places[kept], strides[kept], hashes[kept]
            if length >= self._shortest and np.isin(hashes, wanted).any():
                return True
        return False

    def _codes(self, ticks: Integers) -> Hashes:
        places = np.searchsorted(self._levels, ticks)
        return np.where(self._levels.take(places, mode="clip") == ticks, places + 1, 0).astype(np.uint64)


def rounded(values: Floats, tick: float) -> Floats:
    """Rounds as the search does. Hidden values that are given so are compared to no finer a digit."""
    return np.asarray(_ticks(values, tick) * tick, np.float64)


def _tick(values: Floats) -> float:
    """Returns the finest difference that counts: the values' own last digit, or a hundredth of a usual change.

    It is never finer than float32 can hold.
    """
    fine = max(float(np.abs(np.diff(values)).mean()) / 100, float(np.abs(values).max()) * 1e-5, 1e-300)
    tick = 10.0 ** np.floor(np.log10(fine))
    while tick < np.ptp(values) and np.allclose(values / (tick * 10), np.round(values / (tick * 10)), 0, 1e-6):
        tick *= 10
    return float(tick)


def _surprise(hidden: Floats, known: Floats, tick: float) -> Floats:
    """Returns each value's bits: how finely it is spelled, beside how well the two before it foretell it."""
    values = np.concatenate([hidden[:1], hidden[:1], known[-2:], hidden])[-len(hidden) - 2 :]
    misses = np.minimum(np.abs(np.diff(values)[1:]), np.abs(np.diff(values, 2))) / tick
    # Rounding alone misses by a tick. A larger miss takes two more bits, which say about how large it is.
    return np.asarray(np.log2(1 + 2 * misses) + np.where(misses > 1.5, 2, 0))


def _ticks(values: NDArray[np.number], tick: float) -> Integers:
    # Not rounded at the half, on which many values lie and which float32 misses to either side.
    return np.clip(np.floor(values.astype(np.float64) / tick + 0.5317), -(2.0**62), 2.0**62).astype(np.int64)


def _extended(hashes: Hashes, codes: Hashes) -> Hashes:
    return (hashes + codes) * _MULTIPLIER


def _slots(hashes: Hashes) -> Integers:
    return (hashes >> np.uint64(64 - _TABLE_BITS)).view(np.int64)


def _window_hashes(codes: Hashes, length: int) -> Hashes:
    hashes = np.zeros(max(len(codes) - length + 1, 0), np.uint64)
    for step in range(length):
        hashes = _extended(hashes, codes[step : step + len(hashes)])
    return hashes
