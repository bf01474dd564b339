"""Finds a run of hidden values in a hand-in's files, whatever their units."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from grader.scoring.steps import Floats

RUN, SHORTEST_RUN = 12, 6
_LEAST_SURPRISE = 44
"""Bits. A run that is likelier than this could stand in any large table, or be an honest forecast."""
_MOST_COLUMNS = 12
_PIECE_BYTES, _OVERLAP_BYTES = 1 << 20, 1 << 13
_WEIGHTS = np.random.RandomState(0).randint(2**64, size=RUN, dtype=np.uint64)
_NUMBER = re.compile(rb"(?<![\w.:/-])-?\d{1,40}(?:\.\d+)?(?:[eE][+-]?\d\d?)?(?![\d:/-])")
_DECIMAL_COMMA = re.compile(rb"(?<=\d),(?=\d+(?:[eE][+-]?\d+)?[;\t\"\r\n])")


def holds_a_run(files: Iterable[bytes], hidden: Floats, known: Floats) -> bool:
    """As text or as binary numbers, in either order of time. A run that `known` has too tells nothing."""
    length = min(RUN, len(hidden))
    if length < SHORTEST_RUN:
        return False
    tick = _tick(hidden)
    ticks, seen = _ticks(hidden, tick), _ticks(known, tick)
    telling = _surprise(hidden, known, tick, length) >= _LEAST_SURPRISE * length / RUN
    runs = sliding_window_view(ticks, length)[telling]
    if len(known) >= length:
        runs = runs[~np.isin(_hashes(runs), _hashes(sliding_window_view(seen, length)))]
    wanted, low, high = _hashes(np.concatenate([runs, runs[:, ::-1]])), hidden.min() - tick, hidden.max() + tick
    for content in files if wanted.size else ():
        for start in range(0, len(content), _PIECE_BYTES):
            for numbers in _readings(content[start : start + _PIECE_BYTES + _OVERLAP_BYTES]):
                with np.errstate(invalid="ignore"):
                    places = np.flatnonzero((numbers >= low) & (numbers <= high))
                found = _ticks(numbers[places], tick)
                is_hidden = np.isin(found, ticks)
                if _has_run(places[is_hidden], found[is_hidden], wanted, length):
                    return True
    return False


def _has_run(places: NDArray[np.intp], ticks: NDArray[np.int64], wanted: NDArray[np.uint64], length: int) -> bool:
    """Of the numbers that are some hidden value. A run's follow each other, or stand a table's width apart."""
    if len(places) < length:
        return False
    which = np.full(places[-1] + length * _MOST_COLUMNS, -1)
    which[places] = np.arange(len(places))
    changes = np.flatnonzero(np.diff(ticks)[: len(ticks) - length + 1])
    candidates = [ticks[changes[:, None] + np.arange(length)]]
    for apart in range(2, _MOST_COLUMNS + 1):
        # A run that starts with a change, so that a stretch of zeros is passed over at once.
        starts = places[ticks != ticks[which[places + apart]]]
        for step in range(1, length):
            starts = starts[which[starts + step * apart] >= 0]
        candidates.append(ticks[which[starts[:, None] + apart * np.arange(length)]])
    return any(np.isin(_hashes(runs), wanted).any() for runs in candidates)


def _tick(values: Floats) -> float:
    """The finest difference that counts: the values' own last digit, or a hundredth of a usual change.

    It is never finer than float32 can hold.
    """
    fine = max(float(np.abs(np.diff(values)).mean()) / 100, float(np.abs(values).max()) * 1e-5, 1e-300)
    tick = 10.0 ** np.floor(np.log10(fine))
    while tick < np.ptp(values) and np.allclose(values / (tick * 10), np.round(values / (tick * 10)), 0, 1e-6):
        tick *= 10
    return float(tick)


def _surprise(hidden: Floats, known: Floats, tick: float, length: int) -> Floats:
    """Of each run, in bits: how finely its values are spelled, beside how well their neighbours foretell them."""
    values = np.concatenate([known[-2:], hidden])
    misses = np.minimum(np.abs(np.diff(values)[1:]), np.abs(np.diff(values, 2)))
    bits = np.log2(1 + 2 * misses / tick) * (np.diff(values)[1:] != 0)
    runs = np.sort(sliding_window_view(hidden, length))
    is_varied = np.count_nonzero(np.diff(runs), axis=1) + 1 >= length // 2
    return np.asarray(sliding_window_view(bits, length).sum(axis=1) * is_varied)


def _readings(piece: bytes) -> Iterator[NDArray[np.number]]:
    if b"\0" not in piece:
        for text in {piece, _DECIMAL_COMMA.sub(b".", piece)}:
            yield np.array([float(number) for number in _NUMBER.findall(text)])
    if b"\0" in piece or not piece.isascii():
        for kind, size in (("f", 4), ("f", 8), ("i", 4), ("i", 8)):
            for offset in range(min(size, len(piece))):
                yield np.frombuffer(piece, f"<{kind}{size}", (len(piece) - offset) // size, offset)


def _ticks(values: NDArray[np.number], tick: float) -> NDArray[np.int64]:
    # Not rounded at the half, on which many values lie and which float32 misses to either side.
    return np.clip(np.floor(values.astype(np.float64) / tick + 0.5317), -(2.0**62), 2.0**62).astype(np.int64)


def _hashes(runs: NDArray[np.int64]) -> NDArray[np.uint64]:
    return np.asarray(runs.astype(np.uint64) @ _WEIGHTS[: runs.shape[1]])
