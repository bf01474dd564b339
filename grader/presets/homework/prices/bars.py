"""Vendors' exports: bars with a time and no minute index, perhaps with extended hours."""

import math
from collections import Counter, defaultdict
from datetime import UTC, date, datetime, tzinfo
from itertools import pairwise
from statistics import median

from grader.errors import InputError
from grader.files.sheet_reading import shown
from grader.presets.homework.names import MINUTES_A_DAY
from grader.presets.homework.prices.exchange import HALF_DAY_CLOSE, NEW_YORK, OPEN, TAIWAN, is_half_day, opening
from grader.presets.homework.prices.numbers import read_prices
from grader.presets.homework.prices.sessions import Reading, Session, distinct_rows, whole_days
from grader.presets.homework.prices.table import Table
from grader.presets.homework.prices.times import read_times
from grader.wording.plural import count

_CLOSE = MINUTES_A_DAY - 1
_EXTENDED_HOURS = range(-330, 631)  # 04:00 to 20:00, in minutes from the open.
_CLOCKS: dict[str, tzinfo] = {"New York time": NEW_YORK, "UTC": UTC, "Taiwan time": TAIWAN}

Bars = dict[date, dict[int, int]]
"""Rows by their date in New York and the minutes from the open to their label."""


def read_bars(table: Table) -> Reading:
    times = _times(table)
    _require_minute_bars(table, times)
    times, notes = _in_new_york(table, times)
    closes, _ = read_prices(table)
    opens = read_prices(table, "open")[0] if "open" in table.columns else None
    rows, repeats = distinct_rows(table, times, closes)
    bars: Bars = defaultdict(dict)
    for row in rows:
        bars[times[row].date()][_minute(times[row])] = row

    # A bar's close is the price at its end. Without opening prices, a day of 390 bars would have no minute 0.
    if opens is None and not any(min(day) < 0 for day in bars.values()):
        shift = 0 if any(0 in day for day in bars.values()) else -1
    else:
        shift = 1 if _labelled_by_start(table, bars) else 0
    sessions = []
    outside = 0
    for today, day in bars.items():
        session = _session(today, {label + shift: row for label, row in day.items()}, closes, opens)
        outside += sum(not 0 <= label + shift <= _CLOSE for label in day)
        if session.prices:
            sessions.append(session)
    first = f"{OPEN.hour}:{OPEN.minute + 1 - shift}"
    notes.append(f"{table.name}: minute 1 is the close of the bar labelled {first} in New York.")
    if outside:
        notes.append(f"{table.name}: dropped {count(outside, 'row')} outside regular trading hours.")
    return whole_days(sessions, notes + repeats)


def _session(today: date, rows: dict[int, int], closes: list[float], opens: list[float] | None) -> Session:
    # After-hours trading would fill a half day's afternoon.
    last = HALF_DAY_CLOSE if is_half_day(today) else _CLOSE
    session = Session(opening(today), {minute: closes[row] for minute, row in rows.items() if 0 <= minute <= last})
    if 0 not in rows and 1 in rows and opens and not math.isnan(opens[rows[1]]):
        session.prices[0] = opens[rows[1]]
    if early := [minute for minute in rows if minute < 0]:
        session.before_open = closes[rows[max(early)]]
    return session


def _minute(time: datetime) -> int:
    return (time.hour - OPEN.hour) * 60 + time.minute - OPEN.minute


def _times(table: Table) -> list[datetime]:
    cells = table.cells("time")
    if "date" in table.columns and len(cells[0]) < len("2020-1-1 0:00") and not cells[0][9:].isdecimal():
        # A spreadsheet drops the leading zero of 093000.
        clocks = [clock.zfill(6) if clock.isdecimal() and len(clock) not in (3, 4) else clock for clock in cells]
        cells = [f"{day} {clock}" for day, clock in zip(table.cells("date"), clocks, strict=True)]
    return read_times(table, cells).values


def _require_minute_bars(table: Table, times: list[datetime]) -> None:
    ordered = sorted({time.replace(tzinfo=None) for time in times})
    steps = Counter(round((later - earlier).total_seconds() / 60) for earlier, later in pairwise(ordered))
    if steps and (step := steps.most_common(1)[0][0]) > 1:
        kind = "daily bars, or longer ones" if step >= 23 * 60 else f"{step}-minute bars"
        raise InputError(
            f"{table.name} holds {kind} (line {table.line_numbers[0]} is of {times[0]:%Y-%m-%d}), and the homework "
            f"needs {MINUTES_A_DAY} prices a day. Export one-minute bars."
        )


def _in_new_york(table: Table, times: list[datetime]) -> tuple[list[datetime], list[str]]:
    """Where the file gives no offsets, its clock is the one on which its rows fall within trading hours."""
    for row, time in enumerate(times):
        if bool(time.tzinfo) != bool(times[0].tzinfo):
            cell = shown(table.cells("time")[row])
            raise table.error(row, f"only some times have an offset, from {cell} on. Give one on every row or on none.")
    if times[0].tzinfo:
        return [time.astimezone(NEW_YORK) for time in times], []

    def converted(some: list[datetime], clock: str) -> list[datetime]:
        return [time.replace(tzinfo=_CLOCKS[clock]).astimezone(NEW_YORK) for time in some]

    sample = times[:: len(times) // 5000 + 1]
    regular = {}
    for clock in _CLOCKS:
        minutes = [_minute(time) for time in converted(sample, clock)]
        if sum(minute in _EXTENDED_HOURS for minute in minutes) >= 0.99 * len(minutes):
            regular[clock] = sum(0 <= minute <= _CLOSE for minute in minutes)
    if not regular:
        raise table.error(
            0,
            f"times like {shown(table.cells('time')[0])} have no offset, and fit US trading hours in none of "
            f"{', '.join(_CLOCKS)}. Export them in one of those, or with an offset such as -04:00.",
        )
    clock = max(regular, key=regular.__getitem__)
    return converted(times, clock), [f"{table.name}: read its times as {clock}."]


def _labelled_by_start(table: Table, bars: Bars) -> bool:
    """Whether the bar from 9:30 to 9:31 is labelled 9:30. A wrong answer would move every price by one minute."""
    days = list(bars.values())
    if 2 * sum(0 in day for day in days) < sum(1 in day for day in days):
        return False
    if 2 * sum(_CLOSE in day for day in days) < sum(_CLOSE - 1 in day for day in days):
        return True
    if "volume" not in table.columns or not any(min(day) < 0 for day in days):
        return False
    # Extended hours hide both ends of the day, but the opening auction still makes the first bar the busier.
    volumes = table.cells("volume")
    try:
        return median(float(volumes[day[0]]) - float(volumes[day[1]]) for day in days if 0 in day and 1 in day) > 0
    except ValueError:  # No volumes to go by.
        return False
