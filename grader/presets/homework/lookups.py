"""Finds a run of hidden prices in a hand-in's files."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from grader.presets.homework.prices.days import Day

RUN = 12
"""Minutes in a row that must agree to the cent. By chance, that happens in fewer than one in a million large tables."""
_FEWEST_DIFFERENT = 6
"""Prices in a run, since a flat stretch could be anybody's."""
_MOST_COLUMNS = 8
"""Of prices, side by side in a table."""
_MARGIN = 0.1
_PIECE_BYTES, _OVERLAP_BYTES = 1 << 22, 1 << 13
_NUMBER = re.compile(rb"(?<![\d.:/-])\d+(?:\.\d+)?(?:e[+-]\d\d)?(?![\d:/-])")
_DECIMAL_COMMA = re.compile(rb"(?<=\d),(?=\d+[;\t\"\r\n])")


def holds_a_run(files: Iterable[bytes], days: Sequence[Day]) -> bool:
    """As text or as binary floats, in either order of time."""
    if not days:
        return False
    prices = np.concatenate([day.prices for day in days])
    low, high, cents = prices.min() * (1 - _MARGIN), prices.max() * (1 + _MARGIN), _cents(prices)
    runs = np.lib.stride_tricks.sliding_window_view(cents, RUN)
    telling = np.count_nonzero(np.diff(np.sort(runs)), axis=1) + 1 >= _FEWEST_DIFFERENT
    wanted = np.concatenate([_hashes(cents, 1)[telling], _hashes(cents[::-1], 1)[telling[::-1]]])
    for content in files:
        for start in range(0, len(content), _PIECE_BYTES):
            for numbers in _readings(content[start : start + _PIECE_BYTES + _OVERLAP_BYTES]):
                found = _cents(numbers[(numbers > low) & (numbers < high)])
                if any(np.isin(_hashes(found, step), wanted).any() for step in range(1, _MOST_COLUMNS + 1)):
                    return True
    return False


def _readings(piece: bytes) -> Iterator[NDArray[np.floating]]:
    if b"\0" not in piece:
        for text in {piece, _DECIMAL_COMMA.sub(b".", piece)}:
            yield np.array([float(number) for number in _NUMBER.findall(text)])
        return
    for size in (4, 8):
        for offset in range(min(size, len(piece))):
            yield np.frombuffer(piece, f"<f{size}", (len(piece) - offset) // size, offset)


def _cents(prices: NDArray[np.floating]) -> NDArray[np.uint64]:
    # Not rounded at the half cent, on which many real prices lie and which float32 misses to either side.
    return np.floor(prices.astype(np.float64) * 100 + 0.53).astype(np.uint64)


def _hashes(cents: NDArray[np.uint64], step: int) -> NDArray[np.uint64]:
    """Of every run whose prices stand `step` apart."""
    hashes = np.zeros(max(len(cents) - (RUN - 1) * step, 0), np.uint64)
    for place in range(RUN):
        hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + cents[place * step :][: len(hashes)]
    return hashes
