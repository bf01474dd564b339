"""From a file's bytes to its rows of text, with the header found and its columns recognised."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from grader.errors import InputError
from grader.files.sheet_reading import HEADER_WITHIN, SEPARATORS, shown

MAX_MB = 32
HEADER = "time_Taiwan,index_min,close_price"

Role = Literal["time", "date", "minute", "price", "filled", "open", "volume"]

# Where a file has two names of one role, the earlier name here counts.
_NAMES: dict[Role, tuple[str, ...]] = {
    "time": ("timetaiwan", "timestamp", "datetime", "time", "timeutc", "t"),
    "date": ("date",),
    "minute": ("indexmin",),
    "price": ("closeprice", "close", "closelast", "last", "adjclose", "c", "price"),
    "filled": ("filled",),
    "open": ("open", "openprice", "o"),
    "volume": ("volume", "vol", "v"),
}


@dataclass(frozen=True)
class Source:
    """The text of a CSV file."""

    lines: list[str]
    separator: str
    header_line: int
    bom: bool


@dataclass(frozen=True)
class Table:
    name: str
    titles: list[str]
    columns: dict[Role, int]
    rows: list[list[str]]
    """None is blank, and each has a cell for every title."""
    line_numbers: list[int]

    def cells(self, role: Role) -> list[str]:
        column = self.columns[role]
        return [row[column].strip() for row in self.rows]

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.name}, line {self.line_numbers[row]}: {problem}")


def check_size(content: bytes, name: str) -> None:
    if len(content) > MAX_MB * 2**20:
        raise InputError(f"{name} is larger than {MAX_MB} MB. Keep only the weeks that the course needs.")


def read_csv(content: bytes, name: str) -> tuple[Table, Source]:
    check_size(content, name)
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f'{name}, line {line}: this is not UTF-8 text. Save the file as "CSV UTF-8".') from error
    lines = io.StringIO(text, newline="").readlines()
    for number, line_text in enumerate(lines[:HEADER_WITHIN], start=1):
        for separator in SEPARATORS:
            _, titles = next(_records([line_text], separator, number, name, strict=False))
            if is_header(titles):
                table = make_table(name, titles, _records(lines[number:], separator, number + 1, name, strict=True))
                return table, Source(lines, separator, number, bom=content.startswith(b"\xef\xbb\xbf"))
    raise no_header(name, next((line.strip() for line in lines if line.strip()), ""))


def no_header(name: str, beginning: str) -> InputError:
    if not beginning:
        return InputError(f"{name} is empty. It needs the header {HEADER} and a row for each minute.")
    return InputError(
        f"{name} begins with {shown(beginning)}, and none of its first {HEADER_WITHIN} lines names both a time and a "
        f'closing price. Put the header {HEADER} above the rows, and save the file as "CSV UTF-8".'
    )


def is_header(titles: Sequence[str]) -> bool:
    columns = _columns(titles)
    return "price" in columns and "time" in columns


def make_table(name: str, titles: list[str], records: Iterable[tuple[int, list[str]]]) -> Table:
    columns = _columns(titles)
    keys = [_key(title) for title in titles]
    for column in columns.values():
        if keys[column] and keys.count(keys[column]) > 1:
            raise InputError(f"{name} has more than one column named {shown(titles[column])}. Keep only one of them.")
    width, time = len(titles), columns["time"]
    # Files joined end to end repeat the header, and yfinance spreads it over three lines.
    header_cells = {titles[time], "Ticker", "Datetime", "Date"} - {""}
    rows, line_numbers = [], []
    for number, row in records:
        if len(row) != width:
            if "".join(row[width:]).strip():
                raise InputError(
                    f"{name}, line {number}: {shown(' | '.join(row))} has {len(row)} cells under a header of {width}. "
                    "Give every column a name, and write prices with a decimal point."
                )
            row = (row + [""] * width)[:width]
        if "".join(row).strip() and row[time] not in header_cells:
            rows.append(row)
            line_numbers.append(number)
    return Table(name, titles, columns, rows, line_numbers)


def _records(lines: list[str], separator: str, first: int, name: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    number = first
    try:
        for row in reader:
            yield number, row
            number = first + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{name}, line {number}: {shown(lines[number - first].strip())} is not CSV ({error}). "
            "Look for a stray quotation mark."
        ) from error


def _key(title: str) -> str:
    """A column's name without its case, punctuation, numbering or a unit in brackets."""
    return re.sub(r"^\d\. |\([^()]*\)|[\W_]", "", title).lower()


def _columns(titles: Sequence[str]) -> dict[Role, int]:
    keys = [_key(title) for title in titles]
    columns: dict[Role, int] = {}
    for role, names in _NAMES.items():
        for name in names:
            if name in keys:
                columns.setdefault(role, keys.index(name))
    if "time" not in columns:
        if "date" in columns:
            columns["time"] = columns.pop("date")
        elif "open" in columns and keys[0] in ("", "price"):
            # A saved pandas index of times has no name, or under yfinance the name of the header's first level.
            columns["time"] = 0
    return columns
