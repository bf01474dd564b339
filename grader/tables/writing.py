"""Writes tables for a spreadsheet program, in which a student's text stays text."""

import csv
import io
from collections.abc import Iterable

from grader.wording.quoting import printable

Value = str | float | None
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def cell(text: str) -> str:
    """Put text on one line, and behind an apostrophe where a spreadsheet would run it as a formula."""
    line = printable(text)
    return "'" + line if line.lstrip().startswith(_FORMULA_STARTS) else line


def csv_bytes(rows: Iterable[Iterable[Value]]) -> bytes:
    """Numbers are written as they are. Excel reads UTF-8 only after a byte order mark."""
    text = io.StringIO()
    csv.writer(text).writerows([cell(value) if isinstance(value, str) else value for value in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def xlsx_bytes(title: str, rows: Iterable[Iterable[Value]]) -> bytes:
    """The first row is the header. Cells carry their type, so text needs no apostrophe and keeps leading zeros."""
    from openpyxl import Workbook
    from openpyxl.styles import Font

    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = title, "B2"
    for row_number, row in enumerate(rows, 1):
        for column_number, value in enumerate(row, 1):
            text = printable(value) if isinstance(value, str) else None
            written = sheet.cell(row_number, column_number, value if text is None else text or None)
            if text:
                written.data_type, written.number_format = "s", "@"
            if row_number == 1:
                written.font = Font(bold=True)
                sheet.column_dimensions[written.column_letter].width = max(12, len(text or "") + 3)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()
