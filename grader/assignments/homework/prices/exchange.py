"""Knows when the US stock market is open."""

from collections.abc import Container
from datetime import date, datetime, time, timedelta
from functools import cache
from zoneinfo import ZoneInfo

NEW_YORK = ZoneInfo("America/New_York")
TAIWAN = ZoneInfo("Asia/Taipei")
OPEN = time(9, 30)
HALF_DAY_CLOSE = 210
"""A half day ends at this minute, 13:00."""


@cache
def _calendar(category: str) -> Container[date]:
    import holidays  # Slow to import, and grading seldom needs it.

    return holidays.financial_holidays("NYSE", categories=category)


def is_half_day(day: date) -> bool:
    return day in _calendar("half_day")


def is_closed(day: date) -> bool:
    return day.weekday() >= 5 or day in _calendar("public")


def next_trading_day(day: date) -> date:
    day += timedelta(days=1)
    while is_closed(day):
        day += timedelta(days=1)
    return day


def opening(day: date) -> datetime:
    """Return what a clock in Taiwan shows when the market opens."""
    return datetime.combine(day, OPEN, NEW_YORK).astimezone(TAIWAN).replace(tzinfo=None)
