"""Writes new rows like a training file's, so that code which reads that can read the backtest's files too."""

import re
from calendar import month_name
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache, cached_property

import numpy as np

from grader.assignments.homework.names import MINUTES_A_DAY
from grader.assignments.homework.prices.table import PriceTable
from grader.tables.numbers import NUMBER, decimal_mark
from grader.tables.times import SPREADSHEET_EPOCH, STAMP
from grader.wording.quoting import shown

Cell = Callable[[datetime, int], str]


class Spelling:
    """Takes one row of the file as a pattern: its separators, spaces, quotes and line end stay, its values change."""

    def __init__(self, table: PriceTable, dates: list[date]) -> None:
        sheet, price = table.sheet, table.columns["price"]
        above = sheet.lines[: table.row_numbers[0] - 1]
        self.header = ("\ufeff" if sheet.encoding == "utf-8-sig" else "") + "".join(above)
        """It is all text above the first row, line ends and any byte-order mark included. Files are UTF-8."""
        # A decimal comma may be all that makes a cell quoted, so the pattern is a row with the most quotes.
        gaps = _gaps(table, max(table.row_numbers, key=lambda number: sheet.lines[number - 1].count('"')))
        gaps[-1] += above[-1][len(above[-1].rstrip("\r\n")) :]
        cells = {column: _cell(table, dates, column) for column in range(len(sheet.titles)) if column != price}
        prices = table.column("price").drop_duplicates()
        self._point = decimal_mark(prices, sheet.name)
        # The price with the fewest decimals shows how many zeros the file keeps.
        matches = filter(None, map(NUMBER[self._point].fullmatch, prices))
        self._sample = min(matches, key=lambda match: len(match["decimals"] or "")).groupdict("")
        self._before = [(gaps[column], cell) for column, cell in cells.items() if column < price]
        self._opening, self._closing = gaps[price], gaps[price + 1]
        self._after = [(cell, gaps[column + 1]) for column, cell in cells.items() if column > price]

    def around_price(self, time: datetime, minute: int) -> tuple[str, str]:
        """Return a row's text before its price, and after it with the line end."""
        before = "".join([gap + cell(time, minute) for gap, cell in self._before])
        after = "".join([cell(time, minute) + gap for cell, gap in self._after])
        return before + self._opening, self._closing + after

    def price(self, value: float) -> str:
        """Write the price, with no digit lost."""
        text = repr(float(value))
        if "e" in text:
            text = np.format_float_positional(value)
        whole, _, decimals = text.partition(".")
        decimals = decimals.rstrip("0").ljust(len(self._sample["decimals"]), "0")
        return f"{self._sample['before']}{whole}{self._point if decimals else ''}{decimals}{self._sample['after']}"


def _gaps(table: PriceTable, number: int) -> list[str]:
    """Return the text before, between and after the values of a row."""
    line, width = table.sheet.lines[number - 1].rstrip("\r\n"), len(table.sheet.titles)
    gaps, position = [], 0
    for cell in table.sheet.locate(number)[:width]:
        start, end = cell.span(cell.lastindex or 0)
        gaps.append(line[position:start])
        position = end
    gaps.append(line[position:])
    while len(gaps) <= width:  # The row leaves out its last, empty cells.
        gaps[-1] += table.sheet.separator
        gaps.append("")
    return gaps


def _cell(table: PriceTable, dates: list[date], column: int) -> Cell:
    values = [row[column] for row in table.rows]
    if column == table.columns["time"]:
        matches = list(filter(None, map(STAMP.match, values)))
        return _TimeStyle(matches, table.times.order).write if matches else _count_style(table)
    if column == table.columns["minute"]:
        digits = values[0].replace(",", ".").partition(".")[0]
        width, decimals = len(digits) if digits.startswith("0") else 1, values[0][len(digits) :]
        return lambda _, minute: str(minute).zfill(width) + decimals
    if column == table.columns.get("filled"):
        return lambda _, __: "0"
    if len(set(values)) == 1:
        constant = values[0].replace('"', '""')
        return lambda _, __: constant
    if _counts_rows(values):
        return _row_number(int(values[0]), dates)
    [(usual, count)] = Counter(values).most_common(1)
    if not usual and count > 0.9 * len(values):
        return lambda _, __: ""  # A few remarks in the margin.
    row = next(row for row, value in enumerate(values) if value != values[0])
    raise table.error(
        row,
        f"the column {shown(table.sheet.titles[column])} changes from {shown(values[0])} to {shown(values[row])}. "
        "Students' code could rely on it, and hidden days have only times and closing prices. "
        "Hand out a training file without that column.",
    )


def _counts_rows(values: list[str]) -> bool:
    if not all(value.isdecimal() and len(value) < 10 for value in values):
        return False
    return all(int(value) == int(values[0]) + row for row, value in enumerate(values))


def _row_number(first: int, dates: list[date]) -> Cell:
    """Write a saved index: the file's own numbers on its own days, and unused ones on any other day."""
    places = {day: place for place, day in enumerate(sorted(dates))}
    last = max(dates)

    def write(time: datetime, minute: int) -> str:
        day = (time - timedelta(minutes=minute)).date()
        place = places.get(day, len(places) - 1 + abs((day - last).days))
        return str(first + place * MINUTES_A_DAY + minute)

    return write


def _count_style(table: PriceTable) -> Cell:
    """Write days since a spreadsheet's epoch, digits such as 202010262130, or Unix time in the file's unit."""
    cells = table.cells("time")
    digits = len(re.split("[.,]", cells[0])[0])
    point = "," if any("," in cell for cell in cells) else "."
    if digits == 5:
        epoch = SPREADSHEET_EPOCH.to_pydatetime()
        return lambda time, _: f"{(time - epoch) / timedelta(days=1):.10f}".replace(".", point)
    if table.times.offsets is None:
        return lambda time, _: f"{time:%Y%m%d%H%M%S}"[:digits]
    zeros = "000" * ((digits - 9) // 3)
    return lambda time, _: f"{(time - datetime(1970, 1, 1)) // timedelta(seconds=1)}{zeros}"


def _date_fields(match: re.Match[str], order: str) -> dict[str, str]:
    """Say which group holds the year, the month and the day. `order` only settles what the text leaves open."""
    if match["a"].isalpha():
        order = "mdy"
    elif len(match["a"]) == 4:
        order = "ymd"
    elif match["b"].isalpha():
        order = "dmy"
    return dict(zip(order, "abc", strict=True))


def _like(name: str, sample: str, short: bool) -> str:
    name = name[:3] if short else name
    return name.upper() if sample.isupper() else name if sample.islower() else name.title()


@dataclass
class _TimeStyle:
    """Writes a time by replacing the fields in one of the file's own."""

    matches: list[re.Match[str]]
    order: str

    def __post_init__(self) -> None:
        self._sample = next((match for match in self.matches if match["minute"]), self.matches[0])
        self._date_text = cache(lambda day: self._replace("date", self._date(day)))
        self._clock_text = cache(lambda hour, minute: self._replace("clock", self._clock(hour, minute)))

    def write(self, time: datetime, _: int) -> str:
        return self._date_text(time.date()) + self._clock_text(time.hour, time.minute)

    @cached_property
    def _seen(self) -> dict[str, set[str]]:
        return {group: {match[group] for match in self.matches} - {None} for group in ("a", "b", "c", "hour")}

    def _number(self, value: int, *groups: str) -> str:
        """Pad a number like the first of these groups that ever shows a number under ten."""
        for group in groups:
            if small := [text for text in self._seen[group] if text.isdecimal() and int(text) < 10]:
                return str(value).zfill(min(map(len, small)))
        return f"{value:02}"

    def _date(self, day: date) -> dict[str, str]:
        sample = self._sample
        texts = {}
        if weekday := sample["weekday"]:
            texts["weekday"] = _like(f"{day:%A}".lower(), weekday, len(weekday) == 3)
        if sample["compact"]:
            return texts | {"compact": f"{day:%Y%m%d}"}
        fields = _date_fields(sample, self.order)
        year, month, number = (fields[part] for part in "ymd")
        texts[year] = str(day.year)[-len(sample[year]) :]
        texts[number] = self._number(day.day, number, month)
        if sample[month].isalpha():
            texts[month] = _like(month_name[day.month].lower(), sample[month], max(map(len, self._seen[month])) <= 3)
        else:
            texts[month] = self._number(day.month, month, number)
        return texts

    def _clock(self, hour: int, minute: int) -> dict[str, str]:
        texts = {"minute": f"{minute:02}"}
        for group in ("half_before", "half_after"):
            if half := self._sample[group]:
                letters = "上下" if half[0] in "上下" else "AP" if half[0].isupper() else "ap"
                texts[group] = letters[hour >= 12] + half[1:]
                hour = hour % 12 or 12
        if second := self._sample["second"]:
            texts["second"] = re.sub(r"\d", "0", second)
        return texts | {"hour": self._number(hour, "hour")}

    def _replace(self, part: str, texts: dict[str, str]) -> str:
        sample = self._sample
        position, end = sample.span(part)
        written = ""
        for group in sorted(texts, key=sample.start):
            written += sample.string[position : sample.start(group)] + texts[group]
            position = sample.end(group)
        return written + sample.string[position:end]
