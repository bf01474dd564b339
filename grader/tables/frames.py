"""Reads a large table into columns of text. `sheets` finds the header, and pandas' parser reads the rows."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from grader.errors import InputError
from grader.tables.numbers import MISSING, NUMBER, is_missing
from grader.tables.sheets import HEADER_WITHIN, Capacity, Sheet, read_sheet, title_key
from grader.wording.plural import listed
from grader.wording.quoting import shown

_TOP = 2 * HEADER_WITHIN
_BOTTOM_BYTES = 4096
# pandas reads floats exactly since 3.1, where the option is deprecated.
READS_EXACT_FLOATS = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
_EXACT_FLOATS: dict[str, Any] = {} if READS_EXACT_FLOATS else {"float_precision": "round_trip"}
_NUMBER = re.compile(r"[+-]?\d*\.?\d*(?:[eE][+-]?\d+)?")


@dataclass(frozen=True, eq=False)
class Frame:
    name: str
    cells: pd.DataFrame
    """It holds every named column, as text unless told otherwise, and is indexed by each row's number in the file."""
    separator: str | None
    """It is None for a workbook."""
    notes: list[str]
    """They say what was left out."""

    def find(self, wanted: str) -> str | None:
        return find_title(list(self.cells.columns), wanted)

    def column(self, wanted: str) -> str:
        """Return the file's title for a column, whatever its case or punctuation, or as R renames 0.1 to X0.1."""
        if (title := self.find(wanted)) is None:
            titles = listed((shown(str(it)) for it in self.cells), 20)
            raise InputError(f"{self.name} has no column {shown(wanted)}. It has {titles}.")
        return title


def read_frame(
    content: bytes, name: str, columns: Collection[str], capacity: Capacity, *, text: Collection[str] | None = None
) -> Frame:
    """Read CSV or xlsx, as R, pandas and Excel write them. `name` is the file's, for the messages.

    The header is the first row that has some of `columns`. Titles above it, remarks below the table, blank rows and
    row names are left out. No cell is read as missing yet: pass a column to `read_times` or `read_numbers`.

    Every column is text, of dtype object. It is much faster to name those that must stay `text`, such as IDs
    and times. Any other column that holds only plain numbers and blanks then arrives as numbers.
    """
    sheet = _top(content, name, columns, capacity)
    assert sheet.header is not None
    if sheet.worksheet is not None:
        csv.writer(as_csv := io.StringIO()).writerows(sheet.rows)
        content = as_csv.getvalue().encode()
    elif not sheet.encoding.startswith("utf-8"):
        content = content.decode(sheet.encoding, "replace").encode()
    below = sheet.rows[sheet.header + 1 : _TOP]
    body = [row for row in below[: 1 + len(below) // 2] if any(row)]  # In a short file, remarks come soon.
    titles = ["", *sheet.titles] if _has_row_names(sheet, body) else sheet.titles
    width, named = len(titles), [title for title in titles if title]
    if twice := {title for title in named if named.count(title) > 1}:
        raise InputError(f"{name} has two columns named {listed(map(shown, twice))}. Rename one.")
    end, notes = _end_of_table(content, sheet.separator, body)
    titles += [""] * (max(map(len, below), default=0) - len(titles))
    cells = _without_blank_rows(_columns(content[:end], sheet, titles, body, text), titles)
    if cells.empty:
        raise InputError(f"{name} has no rows under its header.")
    if sheet.worksheet is None and (is_long := cells.iloc[:, width:].ne("").any(axis=1)).any():
        raise sheet.too_wide(cells.index[is_long][0])
    kept = [number for number, title in enumerate(titles) if title]
    if cells.drop(columns=kept).ne("").any(axis=None):
        notes.append("Left out the columns that have no name.")
    separator = sheet.separator if sheet.worksheet is None else None
    return Frame(name, cells[kept].set_axis(named, axis=1), separator, notes)


def find_title(titles: Sequence[str], wanted: str) -> str | None:
    """Return the one title that means `wanted`."""
    alike = [it for it in titles if it == wanted] or [it for it in titles if _key(it) == _key(wanted)]
    return alike[0] if len(alike) == 1 else None


def _key(title: str) -> str:
    title = re.sub(r"^X(?=\d)", "", title.strip())  # R starts no name with a digit.
    if re.fullmatch(r"\d*[.,]\d+", title):
        return repr(float(title.replace(",", ".")))
    return title_key(title)


def _top(content: bytes, name: str, columns: Collection[str], capacity: Capacity) -> Sheet:
    wanted = set(map(_key, columns)) - {""}
    # A title above the header may hold one of the names, so a row with two of them comes first.
    for fewest in 2, 1:
        sheet = read_sheet(content, name, partial(_is_header, wanted, fewest), capacity, top=_TOP)
        if sheet.header is not None:
            return sheet
    first = sheet.separator.join(next(row for row in sheet.rows if any(row)))
    raise InputError(
        f"{name} has no header with the columns {listed(map(shown, columns), 20)}. It starts with {shown(first)}."
    )


def _is_header(wanted: set[str], fewest: int, row: Sequence[str]) -> bool:
    return sum(map(bool, row)) > 1 and len(wanted.intersection(map(_key, row))) >= fewest


def _has_row_names(sheet: Sheet, body: list[list[str]]) -> bool:
    """R's write.table quotes the rows' numbers, and leaves them out of the header."""
    is_quoted = bool(sheet.lines) and sheet.lines[-1].startswith('"')
    return is_quoted and bool(body) and all(len(row) == len(sheet.titles) + 1 and row[0].isdecimal() for row in body)


def _end_of_table(content: bytes, separator: str, body: list[list[str]]) -> tuple[int, list[str]]:
    """Find where the remarks below the table start. A remark has words, and no date or number like those above it."""
    shapes = {shape for row in body for shape in _shapes(row)}
    end = len(content)
    notes: list[str] = []
    for line in content[-_BOTTOM_BYTES:].splitlines(keepends=True)[:0:-1]:
        text = line.decode(errors="replace").strip()
        cells = next(csv.reader([text], delimiter=separator), [])
        is_remark = bool(shapes and re.search(r"[^\W\d]{2}", text)) and shapes.isdisjoint(_shapes(cells))
        if any(cells) and (not is_remark or text.count('"') % 2):
            break
        end -= len(line)
        if any(cells):
            notes.insert(0, f"Left out {shown(text)}, which is below the table.")
    return end, notes


def _shapes(row: Sequence[str]) -> set[tuple[int, str]]:
    """Return the form of each cell that has digits, with its column: 9-9-9 for a date, and 9 for any number."""
    forms = (re.sub(r"[^\W\d]+", "a", re.sub(r"^-?[\d.,]*\d|\d+", "9", cell.strip())) for cell in row)
    return {(column, form) for column, form in enumerate(forms) if "9" in form}


def _columns(
    content: bytes, sheet: Sheet, titles: list[str], body: list[list[str]], text: Collection[str] | None
) -> pd.DataFrame:
    """Let pandas read the columns that begin with numbers. Any that it could have misread is read again, as text."""
    samples = [[row[column] for row in body if column < len(row)] for column in range(len(titles))]
    kept = set(map(_key, titles if text is None else text))
    numeric = [
        column
        for column, title in enumerate(titles)
        if title and _key(title) not in kept and all(_NUMBER.fullmatch(it) or is_missing(it) for it in samples[column])
    ]
    cells = _parse(content, sheet, len(titles), numeric)
    clear = [column for column in numeric if _is_clear(cells[column], samples[column])]
    return cells if clear == numeric else _parse(content, sheet, len(titles), clear)


def _is_clear(column: pd.Series, sample: list[str]) -> bool:
    """Say whether these are finite numbers, whose points cannot stand between thousands as in 1.295."""
    if column.dtype.kind != "f":
        return column.dtype.kind == "i"
    sizes = np.abs(column.to_numpy())
    if np.isinf(sizes).any() or np.isnan(sizes).all():
        return False
    if any(not is_missing(cell) and not NUMBER[","].fullmatch(cell) for cell in sample):
        return True
    fractions = sizes[sizes > np.floor(sizes)]
    return bool(((fractions < 1) | (fractions > 1000) | (fractions != fractions.round(3))).any())


def _parse(content: bytes, sheet: Sheet, width: int, numeric: list[int]) -> pd.DataFrame:
    assert sheet.header is not None
    blanks: dict[Any, Any] = dict.fromkeys(numeric, [*MISSING, *map(str.upper, MISSING), "NaN"])
    if b"\0" in content:  # pandas would end the cell there.
        raise InputError(f'{sheet.name} is damaged, or is no text. Save it again as "CSV UTF-8".')
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells: Any = pd.read_csv(
                io.BytesIO(content),
                sep=sheet.separator,
                names=range(width),
                skiprows=sheet.header + 1,
                # The dtype "category" would make 7 of 007.
                dtype={column: object for column in range(width) if column not in numeric},
                keep_default_na=False,
                na_values=blanks,
                skip_blank_lines=False,
                skipinitialspace=True,
                **_EXACT_FLOATS,
            )
    except UnicodeDecodeError as error:
        raise InputError(f'{sheet.name} is not UTF-8 text. Save it as .xlsx or as "CSV UTF-8".') from error
    except pd.errors.ParserError as error:
        if too_wide := re.search(r"fields in line (\d+)", str(error)):
            raise sheet.too_wide(int(too_wide[1])) from error
        raise InputError(f"{sheet.name} is not CSV ({error}). Look for a stray quotation mark.") from error
    return pd.DataFrame(cells).set_axis(cells.index + sheet.header + 2)


def _without_blank_rows(cells: pd.DataFrame, titles: list[str]) -> pd.DataFrame:
    """Also drop the header where it stands again, as in files that were joined."""
    suspects = cells
    for column in sorted(range(len(titles)), key=lambda it: cells[it].dtype == object):  # Plain text is slowest.
        texts = suspects[column]
        suspects = suspects[texts.isna() if texts.dtype.kind in "if" else (texts == "") | (texts == titles[column])]
    return cells.drop(suspects.index) if len(suspects) else cells
