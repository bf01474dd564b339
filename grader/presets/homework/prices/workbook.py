"""The table in an Excel workbook."""

from datetime import datetime, time
from itertools import islice

from grader.errors import InputError
from grader.files.sheet_reading import HEADER_WITHIN, shown
from grader.files.workbooks import worksheets
from grader.presets.homework.prices.table import Table, check_size, is_header, make_table, no_header

_MAX_COLUMNS = 32
_MAX_ROWS = 2**20


def read_workbook(content: bytes, name: str) -> Table:
    check_size(content, name)
    tables = _tables(content, name)
    if len(tables) > 1:
        raise InputError(f"{name} has prices on the sheets {shown(', '.join(tables))}. Keep only one of them.")
    [table] = tables.values()
    return table


def _tables(content: bytes, name: str) -> dict[str, Table]:
    tables, beginning = {}, ""
    with worksheets(content, name) as sheets:
        for sheet in sheets:
            # Explicit bounds, because some writers record a wrong size for the sheet.
            values = sheet.iter_rows(max_row=_MAX_ROWS, max_col=_MAX_COLUMNS, values_only=True)
            rows = ((number, _texts(row)) for number, row in enumerate(values, start=1))
            for _, titles in islice(rows, HEADER_WITHIN):
                beginning = beginning or ",".join(titles)
                if is_header(titles):
                    records = ((number, row[: len(titles)]) for number, row in rows)
                    tables[sheet.title] = make_table(name, titles, records)
                    break
    if not tables:
        raise no_header(name, beginning)
    return tables


def _texts(row: tuple[object, ...]) -> list[str]:
    texts = [_text(value) for value in row]
    while texts and not texts[-1]:
        texts.pop()
    return texts


def _text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()  # It may be a date beside a column of times.
    return "" if value is None else str(value)
