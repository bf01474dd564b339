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
_PIECE_BYTES, _OVERLAP_BYTES = 1 << 22, 1 << 13
_NUMBER = re.compile(rb"(?<![\w.:/-])-?\d{1,40}(?:\.\d+)?(?:[eE][+-]?\d\d?)?(?![\d:/-])")
_DECIMAL_COMMA = re.compile(rb"(?<=\d),(?=\d+[;\t\"\r\n])")


def holds_a_run(files: Iterable[bytes], hidden: Floats, known: Floats) -> bool:
    """As text or as binary numbers, in either order of time. A run that `known` has too tells nothing."""
    length = min(RUN, len(hidden))
    if length < SHORTEST_RUN:
        return False
    tick = _tick(hidden)
    ticks, seen = _ticks(hidden, tick), _ticks(known, tick)
    telling = _surprise(hidden, known, tick, length) >= _LEAST_SURPRISE * length / RUN
    telling &= ~np.isin(_hashes(ticks, 1, length), _hashes(seen, 1, length))
    wanted = np.concatenate([_hashes(ticks, 1, length)[telling], _hashes(ticks[::-1], 1, length)[telling[::-1]]])
    low, high = hidden.min() - tick, hidden.max() + tick
    for content in files if wanted.size else ():
        for start in range(0, len(content), _PIECE_BYTES):
            for numbers, columns in _readings(content[start : start + _PIECE_BYTES + _OVERLAP_BYTES]):
                with np.errstate(invalid="ignore"):
                    inside = (numbers >= low) & (numbers <= high)
                    found = _ticks(numbers[inside], tick)
                if _has_run(found, ticks, wanted, length, 1):
                    return True
                # In a table, the other columns' numbers keep a run's values equally far apart.
                every = np.zeros(len(numbers), np.uint64)
                every[inside] = found
                if inside.sum() >= length and _has_run(every, ticks, wanted, length, columns):
                    return True
    return False


def _has_run(
    found: NDArray[np.uint64], ticks: NDArray[np.uint64], wanted: NDArray[np.uint64], length: int, columns: int
) -> bool:
    if np.isin(found, ticks[ticks != 0]).sum() < SHORTEST_RUN // 2:
        return False
    return any(np.isin(_hashes(found, apart, length), wanted).any() for apart in range(1, columns + 1))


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


def _readings(piece: bytes) -> Iterator[tuple[NDArray[np.number], int]]:
    """Numbers, and how many columns they may stand in."""
    if b"\0" not in piece:
        for text in {piece, _DECIMAL_COMMA.sub(b".", piece)}:
            yield np.array([float(number) for number in _NUMBER.findall(text)]), _MOST_COLUMNS
    if b"\0" in piece or not piece.isascii():
        for kind, size in (("f", 4), ("f", 8), ("i", 4), ("i", 8)):
            for offset in range(min(size, len(piece))):
                yield np.frombuffer(piece, f"<{kind}{size}", (len(piece) - offset) // size, offset), 0


def _ticks(values: NDArray[np.number], tick: float) -> NDArray[np.uint64]:
    # Not rounded at the half, on which many values lie and which float32 misses to either side.
    ticks = np.floor(values.astype(np.float64) / tick + 0.5317)
    return np.clip(ticks, -(2.0**62), 2.0**62).astype(np.int64).view(np.uint64)


def _hashes(ticks: NDArray[np.uint64], apart: int, length: int) -> NDArray[np.uint64]:
    hashes = np.zeros(max(len(ticks) - (length - 1) * apart, 0), np.uint64)
    for place in range(length):
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + ticks[place * apart :][: len(hashes)]
    return hashes
