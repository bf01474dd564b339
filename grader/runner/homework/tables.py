"""This module reads the CSV files that a student's preprocessing writes, whatever wrote them."""

import csv
import re
from typing import Any, Dict, List, Optional, Sequence

import numpy as np

from ..workdir import read_regular

Array = Any  # NumPy 1.14 has no array types to annotate with.

_WORDS = {"True": 1.0, "False": 0.0}
_WRAPPED = re.compile(r"^[\s\[('\"]*(?:np\.\w+\()?|[\s\])'\"]*$")


class OutputTable:
    def __len__(self) -> int:
        raise NotImplementedError

    @property
    def width(self) -> int:
        raise NotImplementedError

    def block(self, rows: Sequence[int], columns: Sequence[int]) -> Array:
        """Return the numbers as a reader of the file gets them, NaN for a cell that is none."""
        raise NotImplementedError

    def columns(self, columns: Sequence[int]) -> Array:
        return self.block(range(len(self)), columns)


def _number(cell: str) -> float:
    bare = _WRAPPED.sub("", cell)
    try:
        return float(bare.replace(",", "."))
    except ValueError:
        return _WORDS.get(bare, np.nan)


class TextTable(OutputTable):
    """This class parses only the rows that are asked for."""

    def __init__(self, path: str, has_header: bool) -> None:
        lines = [line for line in read_regular(path).decode("utf-8-sig", "replace").splitlines() if line.strip()]
        while len(lines) > 1 and lines[0].startswith("#") and lines[1].startswith("#"):  # savetxt's long header
            del lines[0]
        self._separator = next((sign for sign in ";\t," if lines and sign in lines[-1]), None)
        self.names = [name.strip("# ") for name in self._split(lines[0])] if has_header and lines else []
        self._lines = lines[1:] if has_header else lines

    def __len__(self) -> int:
        return len(self._lines)

    @property
    def width(self) -> int:
        return len(self._split(self._lines[-1])) if self._lines else len(self.names)

    def has_bare_row(self) -> bool:
        """Say whether any row is spelled as whole numbers alone, like a header of column numbers."""
        return any(re.fullmatch(r"[-\d\s,;]+", line) for line in self._lines)

    def _split(self, line: str) -> List[str]:
        if '"' in line:
            return next(csv.reader([line], delimiter=self._separator or " "))
        return line.split(self._separator)

    def block(self, rows: Sequence[int], columns: Sequence[int]) -> Array:
        padding = [""] * (max(columns, default=0) + 1)
        split = (self._split(self._lines[row]) + padding for row in rows)
        cells = [row[column] for row in split for column in columns]
        try:
            values = list(map(float, cells))
        except ValueError:
            values = list(map(_number, cells))
        return np.array(values, dtype=float).reshape(len(rows), len(columns))


def starts_with_header(path: str) -> Optional[bool]:
    """Return none where the first line is whole numbers that may be pandas's names for unnamed columns, or a row."""
    table = TextTable(path, has_header=True)
    names = table.names
    if names in (["0"], ["0", "0"]):
        return None
    if np.isnan([_number(name) for name in names]).all() and set(names) - {"", "nan"}:
        return True
    if len(table) == 0:
        return False
    below = table.block([len(table) - 1], range(len(names)))[0]
    for name, value in zip(names, below):
        if name.lower() not in ("", "nan") and np.isnan(_number(name)) and not np.isnan(value):
            return True
    if any(names[start:] == [str(n + first) for n in range(len(names) - start)] for start, first in _counts(names)):
        return True
    numbered = names[1:] if names[0] == "" else names
    if numbered and all(re.fullmatch(r"-?\d{1,4}", name) for name in numbered):
        rows = table.block(range(min(len(table), 50)), range(len(names)))
        if len(numbered) == 1 or (rows != np.round(rows)).any():
            return None
    return False


def _counts(names: List[str]) -> List[Any]:
    """Return where a header of column numbers may begin, and with which number."""
    start = 1 if names[0] == "" else 0
    return [(start, 0), (start, 1)] if len(names) > 1 else []


def describe_pair(data: str, labels: str, header: bool) -> Dict[str, Any]:
    paths = {"data": data, "labels": labels}
    headers = {table: starts_with_header(path) for table, path in paths.items()}
    lines = {table: len(TextTable(path, has_header=False)) for table, path in paths.items()}
    for table, other in (("data", "labels"), ("labels", "data")):
        if headers[table] is None and header and headers[other] and not TextTable(paths[table], True).has_bare_row():
            headers[table] = True  # Whatever the line counts say: the last window may have no label.
        elif headers[table] is None:
            headers[table] = header if headers[other] is None else lines[table] > lines[other] - bool(headers[other])
    return {table: _describe(path, bool(headers[table])) for table, path in paths.items()}


def _describe(path: str, has_header: bool) -> Dict[str, Any]:
    table = TextTable(path, has_header)
    sample = table.block(range(0, len(table), max(1, len(table) // 400)), range(table.width))
    names = [""] * (table.width - len(table.names)) + table.names
    kept = [column for column in range(table.width) if not _is_bookkeeping(table, column, names[column], sample)]
    values = sample[:, kept]
    return {
        "has_header": has_header,
        "rows": len(table),
        "width": table.width,
        "columns": kept,
        "distinct": len(np.unique(values[np.isfinite(values)])),
    }


def _is_bookkeeping(table: TextTable, column: int, name: str, sample: Array) -> bool:
    """Say whether the column holds text, batch_idx, or a saved index."""
    values = sample[:, column]
    if np.isnan(values).all() or re.match(r"(?i)batch[ _]?(idx|index|id)?$|unnamed: ", name):
        return True
    if column > 1 or column == table.width - 1 or name.lower() not in ("", "index", "idx", "id"):
        return False
    counts = bool((values == np.round(values)).all() and values.max() > values.min())
    return counts and (len(np.unique(values)) == len(values) or bool((np.diff(values) >= 0).all()))
