"""Reads a column of times: dates, dates with a clock, periods, Unix times, spreadsheet serials and whole numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from grader.errors import InputError, joined, option
from grader.tables.cells import distinct, refuse_first
from grader.tables.numbers import EXACT_UP_TO
from grader.wording.quoting import shown

SPREADSHEET_EPOCH = pd.Timestamp("1899-12-30")
_HALF = r"[ap]\.?m\.?|[上下]午"
STAMP = re.compile(
    r"^(?P<date>(?:(?P<weekday>(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*),? )?(?P<day>(?P<compact>\d{8})|"
    r"(?P<a>\d{1,4}|[a-z]{3,9})[-/.年 ]{1,2}(?P<b>\d{1,2}|[a-z]{3,9})[-/.,月 ]{1,2}(?P<c>\d{4}|\d{1,2})(?!\d)[日.]?))"
    rf"(?P<clock>[T,\s]+(?:(?P<half_before>{_HALF})\s*)?"
    r"(?P<hour>\d{1,2})(?:[:.]?(?P<minute>\d\d)(?:[:.]?(?P<second>\d\d(?:[.,]\d+)?))?)?"
    rf"(?:\s*(?P<half_after>{_HALF}))?"
    # An abbreviation such as CST names no one zone, so it counts as none.
    r"(?(minute)\s*(?:(?:UTC|GMT)?(?P<offset>[+-](?:0?\d|1[0-4])(?::?[0-5]\d)?)"
    r"|[(\[]?(?:(?P<zone>Z|UTC|GMT|[a-z]+/[\w/+-]+|[ecmp]st\d[ecmp]dt)"
    r"|[a-z]{1,3}T|eastern|(?:[a-z]+ ){1,3}time)[)\]]?)?))?$",
    re.IGNORECASE,
)
"""It splits a time into its date, its clock and its zone. The date's three fields are a, b and c."""
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d)?)?")
_COUNT = re.compile(r"-?\d+(?:[.,]\d+)?(?:e\+\d\d)?")
_WITH_OFFSET = r"^(.*?)(?: ?(Z|UTC|[+-](?:0\d|1[0-4]):?\d\d))?$"
# These formats fit dates after `_plain_date`.
_CLEAR_FORMATS = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%d %b %y", "%b %d %y")
_PERIOD_FORMATS = ("%Y %m", "%Y m %m", "%m %Y", "%Y %b", "%b %Y", "%G w %V %u")
_ORDERS = {"ymd": ("%y %m %d",), "mdy": ("%m %d %Y", "%m %d %y"), "dmy": ("%d %m %Y", "%d %m %y")}
_COMPACT_FORMATS = {6: "%Y%m", 8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_YEARS = 1500, 2200
_LAST_SHORT_YEAR = 2045  # So 49 is 1949, where the airline passengers begin.
_SERIALS = 18_264, 73_051  # From 1950 to 2099.
_UNIX_UNITS: dict[float, Literal["s", "ms", "us", "ns"]] = {1e10: "s", 1e13: "ms", 1e16: "us", 9e18: "ns"}
_FIRST_UNIX_TIME = 1e8


@dataclass(frozen=True, eq=False)
class Times:
    values: pd.Series
    """They are what a clock showed, as datetime64[us] in whole seconds, or else int64 for numbers that are no dates."""
    offsets: pd.Series | None = None
    """They say how far that clock was ahead of UTC, if the file does."""
    order: str = "ymd"
    """This order of year, month and day settled the dates that leave it open."""


def read_times(
    cells: pd.Series,
    name: str,
    time_format: str | None = None,
    *,
    whole: bool = False,
    expected: pd.Index | None = None,
) -> Times:
    """Read a column of `Frame.cells`. The result has the same index, and a period stands for its first day.

    `name` is the file's, for the InputError that names the first bad row. `time_format` is "" if the user could have
    given --time-format and did not, and None if they have no such option. With `whole`, the times are whole numbers
    even where they look like years. `expected` are the times that the file should hold: they tell whole numbers from
    dates, and the day from the month.
    """
    texts, codes = distinct(cells)
    refuse_first(name, texts, texts == "", "is no time. Give the row one, or take it out.")
    advice = "Write times like 2020-10-26 21:30:00."
    if time_format is not None:
        advice = joined(advice, " Or declare their format, such as ", option("--time-format", '"%d/%m/%Y %H:%M"'), ".")
    if whole or (expected is not None and expected.dtype.kind == "i"):
        times = _whole_numbers(texts, name, "is no whole number, as the times must be.")
    elif time_format:
        times = _read_format(texts, name, time_format)
    elif all(map(_ISO.fullmatch, texts)) and (values := _parse(texts, ["ISO8601"])).notna().all():
        times = Times(values)
    elif 2 * sum(bool(_COUNT.fullmatch(text)) for text in texts) > len(texts):
        times = _read_counts(texts, name, advice)
    else:
        times = _read_stamps(texts, name, advice, expected)
    values = times.values
    if values.dtype.kind == "M":
        # Spreadsheets keep times as fractions of a day, which miss by a millisecond.
        values = values.dt.round("s").dt.as_unit("us")
    elif expected is not None and expected.dtype.kind == "M":
        refuse_first(name, texts, values.notna(), joined("is not a date. ", advice))
    offsets = None if times.offsets is None else times.offsets.take(codes).set_axis(cells.index)
    return Times(values.take(codes).set_axis(cells.index).rename(str(cells.name)), offsets, times.order)


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise InputError(f"There is no time zone {shown(name)}. Write one like America/Chicago.") from error


def _parse(texts: pd.Series, formats: Sequence[str]) -> pd.Series:
    """Read each text with the first format that fits it."""
    values = pd.Series(pd.NaT, texts.index, "datetime64[us]")
    for spelling in formats:
        if (left := values.isna()).any():
            found = pd.to_datetime(texts[left], format=spelling, errors="coerce").dt.as_unit("us")
            if "%y" in spelling:
                found = found.mask(found.dt.year > _LAST_SHORT_YEAR, found - pd.DateOffset(years=100))
            values[left] = found
    return values


def _read_format(texts: pd.Series, name: str, time_format: str) -> Times:
    spelling, clocks, zones = re.sub(r" ?(%z|%Z|Z|UTC)$", "", time_format), texts, None
    if "%H" in spelling or "%I" in spelling:
        parts = texts.str.extract(_WITH_OFFSET)
        clocks, zones = parts[0], parts[1]
    if "%V" in spelling and not re.search("%[uwaA]", spelling):
        spelling, clocks = f"{spelling} %u", clocks + " 1"
    try:
        values = _parse(clocks, [spelling])
    except (ValueError, re.error) as error:
        raise InputError(f"{name}: cannot read the times as {shown(time_format)}: {error}") from error
    if "%H" in spelling:  # Meters call the end of a day 24:00.
        values = values.fillna(_parse(clocks, [spelling.replace("%H", "24")]) + pd.Timedelta(days=1))
    refuse_first(name, texts, values.isna(), f"is not spelled {shown(time_format)}.")
    return Times(values, None if zones is None else _offsets(texts, name, values, zones))


def _numbers(texts: pd.Series) -> pd.Series:
    return pd.to_numeric(texts.str.replace(",", "."), errors="coerce")


def _whole_numbers(texts: pd.Series, name: str, problem: str) -> Times:
    numbers = pd.to_numeric(texts, errors="coerce")
    refuse_first(name, texts, (numbers % 1 != 0) | (numbers.abs() > EXACT_UP_TO), problem)
    return Times(numbers.astype(np.int64))


def _read_counts(texts: pd.Series, name: str, advice: str) -> Times:
    """Tell years, dates such as 201501, serials and Unix times from each other by their size."""
    numbers, problem = _numbers(texts), joined("is not a time like the others. ", advice)
    refuse_first(name, texts, ~np.isfinite(numbers), problem)
    usual, is_whole = numbers.median(), (numbers % 1 == 0).all()
    if is_whole and numbers.between(*_YEARS).all():
        return Times(pd.Series((numbers.to_numpy(np.int64) - 1970).astype("datetime64[Y]"), texts.index))
    width = len(f"{usual:.0f}")
    if is_whole and width in _COMPACT_FORMATS and _YEARS[0] <= usual // 10 ** (width - 4) <= _YEARS[1]:
        digits = numbers.astype(np.int64).astype(str)
        values = _parse(digits, [_COMPACT_FORMATS[width]]).where(digits.str.len() == width)
        # Unix times have ten digits too, and reach 1900000000 in 2030.
        if width != 10 or (usual > 1.9e9 and values.notna().mean() > 0.9):
            refuse_first(
                name, texts, values.isna(), joined(f"is not a date of the form {_COMPACT_FORMATS[width]}. ", advice)
            )
            return Times(values)
    if numbers.between(*_SERIALS).all():
        return Times(SPREADSHEET_EPOCH + pd.to_timedelta(numbers, unit="D"))
    if usual >= _FIRST_UNIX_TIME:
        most = next((it for it in _UNIX_UNITS if usual < it), max(_UNIX_UNITS))
        refuse_first(name, texts, ~numbers.between(most / 100, most), problem)
        return Times(pd.to_datetime(numbers, unit=_UNIX_UNITS[most]), pd.Series(pd.Timedelta(0), texts.index))
    return _whole_numbers(texts, name, joined("is not a date, nor a whole number. ", advice))


def _read_stamps(texts: pd.Series, name: str, advice: str, expected: pd.Index | None) -> Times:
    parts = texts.str.extract(STAMP)
    clocks = _clocks(parts)
    refuse_first(name, texts, clocks.isna(), joined("has no time of day that a clock shows. ", advice))
    dates, codes = distinct(parts["day"].fillna(texts))
    readings = {order: days.take(codes).set_axis(texts.index) + clocks for order, days in _days(dates).items()}
    # The order that holds longest names the row that breaks it.
    best = max(readings.values(), key=lambda values: values.notna().cummin().sum())
    refuse_first(name, texts, best.isna(), joined("is not a date, or not in the order of the rows above. ", advice))
    readings = {order: values for order, values in readings.items() if values.notna().all()}
    is_unclear = pd.DataFrame(readings).ne(best, axis=0).any(axis=1)
    if is_unclear.any():
        readings = {order: values for order, values in readings.items() if _is_likely(values, expected)}
        if len(readings) != 1:
            refuse_first(name, texts, is_unclear, joined("is unclear: day and month cannot be told apart. ", advice))
    order, values = next(iter(readings.items()))
    return Times(values, _offsets(texts, name, values, parts["offset"].fillna(parts["zone"])), order)


def _clocks(parts: pd.DataFrame) -> pd.Series:
    """Return the time since midnight, or NaT where the fields are out of range. 24:00 ends the day."""
    hour, minute, second = (_numbers(parts[field].fillna("0")) for field in ("hour", "minute", "second"))
    half = parts["half_before"].fillna(parts["half_after"]).fillna("").str[:1]
    is_valid = ((half == "") | (hour <= 12)) & (minute < 60) & (second <= 60)
    hour = hour.where(half == "", hour % 12 + 12 * half.isin(["p", "P", "下"]))
    seconds = hour * 3600 + minute * 60 + second
    return pd.to_timedelta(seconds.where(is_valid & (seconds <= 24 * 3600)), unit="s")


def _days(dates: pd.Series) -> dict[str, pd.Series]:
    """Read the dates in each order of year, month and day."""
    plain = dates.map(_plain_date)
    formats = [*_CLEAR_FORMATS, *_PERIOD_FORMATS]
    # Excel shows a month as Jan-20. If the next row is of January too, the 20 may be a day.
    if (plain.str[:3] == plain.str[:3].shift()).mean() < 0.25:
        formats.append("%b %y")
    if (clear := _parse(plain, formats)).notna().all():
        return {"ymd": clear}
    return {order: clear.fillna(_parse(plain, open_formats)) for order, open_formats in _ORDERS.items()}


def _plain_date(text: str) -> str:
    """Put spaces between the fields, shorten a month's name, and give a quarter its month and a week its Monday."""
    fields = re.findall(r"\d+|[a-z]+", text.lower())
    plain = " ".join(field[:3] if field.isalpha() else field for field in fields)
    if quarter := re.fullmatch(r"(\d{4}) q ([1-4])", re.sub(r"^(q \d) (\d{4})$", r"\2 \1", plain)):
        return f"{quarter[1]} {3 * int(quarter[2]) - 2}"
    if plain == "now":  # pandas would read the clock.
        return ""
    return f"{plain} 1" if fields[1:-1] == ["w"] else plain


def _is_likely(values: pd.Series, expected: pd.Index | None) -> bool:
    """Say whether the dates follow on from each other. With day and month swapped, they leap."""
    if expected is not None:
        return bool(values.isin(expected).all())
    days = values.dt.normalize()
    # The first days of twelve months could be twelve days in a row, but no more.
    if days.nunique() > 12 and (days.max() - days.min()).days < 2 * days.nunique():
        return True
    midnights = values.diff().abs()[values.dt.hour.diff().abs() == 23]
    return bool(midnights.size and midnights.max() <= pd.Timedelta(hours=1))


def _offsets(texts: pd.Series, name: str, values: pd.Series, zones: pd.Series) -> pd.Series | None:
    """`zones` are offsets or names, as the file has them."""
    if zones.isna().all():
        return None
    problem = "has no offset from UTC, which other rows have. Give one on every row or on none."
    refuse_first(name, texts, zones.isna(), problem)
    offsets = []
    for zone, times in values.groupby(zones):
        if offset := re.fullmatch(r"([+-])(\d\d??):?(\d\d)?", str(zone)):
            minutes = int(offset[1] + offset[2]) * 60 + int(offset[1] + (offset[3] or "0"))
            offsets.append(pd.Series(pd.Timedelta(minutes=minutes), times.index))
        else:
            clock = zone_named(str(zone) if len(str(zone)) > len("UTC") else "UTC")
            local = times.dt.tz_localize(clock, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")
            offsets.append(times - local.dt.tz_convert(None))
    return pd.concat(offsets).reindex(texts.index)
