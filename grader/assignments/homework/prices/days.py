"""Holds prices as the rest of the grader sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from grader.assignments.homework.names import MINUTES_A_DAY

if TYPE_CHECKING:  # It imports pandas.
    from grader.assignments.homework.prices.spelling import Spelling


@dataclass(frozen=True, eq=False)
class Day:
    """A trading day has MINUTES_A_DAY closes."""

    start: datetime
    """It is minute 0, without a zone, on the clock of the training file."""
    prices: NDArray[np.float64]
    filled: NDArray[np.bool_]
    """The source lacked these minutes. Each repeats an earlier price and is never scored."""


@dataclass(frozen=True, eq=False)
class TrainingFile:
    content: bytes
    days: tuple[Day, ...]
    spelling: "Spelling"


@dataclass(frozen=True, eq=False)
class HiddenDays:
    context: tuple[Day, ...]
    """They come before public days that do not follow on from the training file, and are never scored."""
    public: tuple[Day, ...]
    private: tuple[Day, ...]


def frames(starts: Sequence[datetime], spelling: "Spelling") -> list[tuple[str, str]]:
    minutes = range(MINUTES_A_DAY)
    return [spelling.around_price(start + timedelta(minutes=minute), minute) for start in starts for minute in minutes]


def spell_days(days: Sequence[Day], spelling: "Spelling") -> str:
    prices = np.concatenate([day.prices for day in days]).tolist()
    rows = zip(frames([day.start for day in days], spelling), prices, strict=True)
    return spelling.header + "".join(f"{left}{spelling.price(price)}{right}" for (left, right), price in rows)
