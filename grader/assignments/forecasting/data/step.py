"""Measures the step from one row of a series to the next, and lays times on a clock of such steps."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from grader.errors import InputError

_DAY = 86_400
_SECONDS = {"W": 7 * _DAY, "D": _DAY, "h": 3600, "min": 60, "s": 1}
_MONTHS = {"Y": 12, "Q": 3, "M": 1}
_NOUNS = {"s": "second", "min": "minute", "h": "hour", "D": "day", "B": "business day", "W": "week"}
_NOUNS |= {"M": "month", "Q": "quarter", "Y": "year"}
_NAMES = {unit.lower(): unit for unit in _NOUNS} | {noun: unit for unit, noun in _NOUNS.items()} | {"": ""}
_NAMES |= {"t": "min", "sec": "s", "hr": "h", "hourly": "h", "daily": "D", "weekday": "B", "weekly": "W", "mo": "M"}
_NAMES |= {"monthly": "M", "quarterly": "Q", "yearly": "Y", "annual": "Y", "a": "Y"}
_SHORTEST_MONTH = 28 * _DAY
_EARLIEST_MONTH_END = 26
"""A month's last business day may be this early."""
_WORKING_WEEK = 5
_LONG_AGO = np.datetime64("0001-01-01")


@dataclass(frozen=True)
class TimeStep:
    count: int
    unit: str
    """It is "" where times are whole numbers."""

    @classmethod
    def named(cls, name: str) -> Self:
        """Read our own name of a step, or pandas' name, or a word. The file says on which day a period is dated."""
        if match := re.fullmatch(r"(?=.)([1-9]\d{0,8})? ?([a-zA-Z ]*)(?:-[A-Za-z]{3})?", name.strip()):
            count, unit = match[1], re.sub(r"^B?([MQYA])[SE]?$", r"\1", match[2])
            if unit == "m" and count:  # As in pandas, 15m is minutes and 15M is months.
                unit = "min"
            unit = re.sub(r"(?<=..)s$", "", unit.lower())
            if unit in _NAMES:
                return cls(int(count or 1), _NAMES[unit])
        raise InputError(
            f"There is no step {name!r}. Write one like 15min, h, D, B (weekdays), W, M, Q or Y, or 1 for a count."
        )

    @classmethod
    def between(cls, times: pd.Index, follows: NDArray[np.bool_]) -> Self:
        """Find the commonest distance of sorted times. In a panel, `follows` says which pairs are of one series."""
        if not isinstance(times, pd.DatetimeIndex):
            return cls(_commonest(np.diff(times)[follows]), "")
        gaps = np.diff(_seconds(times))[follows]
        usual = _commonest(gaps)
        # Four weeks are not a month, and 52 are not a year.
        is_fixed = usual % _SECONDS["W"] == 0 and not (gaps % usual).any()
        if usual >= _SHORTEST_MONTH and not is_fixed and (months := _commonest(np.diff(_months(times))[follows])):
            return next(cls(months // size, unit) for unit, size in _MONTHS.items() if months % size == 0)
        if usual == _DAY and len(days := times.unique()) > 2 * _WORKING_WEEK and days.day_of_week.max() < _WORKING_WEEK:
            return cls(1, "B")
        return next(cls(usual // size, unit) for unit, size in _SECONDS.items() if usual % size == 0)

    def __str__(self) -> str:
        return f"{self.count if self.count > 1 or not self.unit else ''}{self.unit}"

    @property
    def noun(self) -> str:
        if not self.unit:
            return "step"
        return _NOUNS[self.unit] if self.count == 1 else f"{self.count}-{_NOUNS[self.unit]} step"

    @property
    def is_within_a_day(self) -> bool:
        return self.unit in _SECONDS and self._size < _DAY

    @property
    def cycles(self) -> list[int]:
        """They count the rows in the calendar's cycles, shortest first: a day and a week, or a year."""
        if not self.unit:
            return []
        if self.unit in _MONTHS:
            spans = [12]
        else:
            spans = [_WORKING_WEEK] if self.unit == "B" else [52 * 7 * _DAY] if self.unit == "W" else [_DAY, 7 * _DAY]
        return [span // self._size for span in spans if span % self._size == 0 and span > self._size]

    def places(self, times: pd.Index | pd.Series, origin: pd.Timestamp | int | None = None) -> NDArray[np.float64]:
        """Count the steps since `origin`, or else since the first time.

        The count is whole for times that keep the step. Any day stands for its month.
        """
        ticks = self._ticks(pd.Index(times))
        return (ticks - (ticks[:1] if origin is None else self._ticks(pd.Index([origin])))) / self._size

    def times_at(self, places: ArrayLike, like: pd.Index | pd.Series) -> pd.Index:
        """Return the times at whole places. The earliest of `like` is place 0, and month ends stay month ends."""
        like, ahead = pd.Index(like), np.asarray(places, np.int64) * self._size
        if not isinstance(like, pd.DatetimeIndex):
            return pd.Index(ahead + int(like.min()), dtype="int64")
        first = like.min()
        day, clock = first.to_datetime64().astype("datetime64[D]"), first - first.normalize()
        if self.unit in _SECONDS:
            made = day + ahead.astype("timedelta64[s]")
        elif self.unit == "B":
            made = np.busday_offset(day, ahead)
        else:
            months = day.astype("datetime64[M]") + ahead
            wanted = months.astype("datetime64[D]") + (30 if like.unique().is_month_end.all() else first.day - 1)
            made = np.minimum(wanted, (months + 1).astype("datetime64[D]") - 1)
        return (pd.DatetimeIndex(made) + clock).as_unit(like.unit)

    def start_of(self, time: pd.Timestamp) -> pd.Timestamp:
        """Return when the step with that time begins. One of months that is dated at a month's end ends there."""
        if self.unit not in _MONTHS:
            return time
        months_before = self._size - 1 if time.day >= _EARLIEST_MONTH_END else 0
        return (time.to_period("M") - months_before).start_time

    def _ticks(self, times: pd.Index) -> NDArray[np.float64]:
        if not isinstance(times, pd.DatetimeIndex):
            return times.to_numpy(np.float64)
        if self.unit == "B":
            days = times.to_numpy().astype("datetime64[D]")
            return np.asarray(np.busday_count(_LONG_AGO, days) - 0.5 * ~np.is_busday(days))
        return (_months(times) if self.unit in _MONTHS else _seconds(times)).astype(np.float64)

    @property
    def _size(self) -> int:
        return self.count * (_SECONDS | _MONTHS).get(self.unit, 1)


def _seconds(times: pd.DatetimeIndex) -> NDArray[np.int64]:
    return times.to_numpy().astype("datetime64[s]").astype(np.int64)


def _months(times: pd.DatetimeIndex) -> NDArray[np.int64]:
    return times.to_numpy().astype("datetime64[M]").astype(np.int64)


def _commonest(values: NDArray[np.int64]) -> int:
    return int(pd.Series(values).mode().iloc[0])
