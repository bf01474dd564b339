"""The TA's table of report marks: a roster with a column of points."""

from dataclasses import dataclass

from grader.course.roster.reading import TITLES, Columns, is_header, tidy_id
from grader.errors import InputError
from grader.files.sheet_reading import read_sheet, title_key

_REPORT = ("report", "reportmark", "reportpoints", "reportscore", "reportgrade", "報告", "报告")
_POINTS = ("mark", "marks", "points", "score", "grade", "分數", "成績", "分数", "成绩")
_COMMENTS = ("comment", "comments", "feedback", "feedbackcomments", "reason", "評語", "评语")


@dataclass(frozen=True)
class MarkRow:
    row: int
    id: str
    points: str
    comment: str


def read_marks(content: bytes, file_name: str, id_column: str | None, column: str | None) -> list[MarkRow]:
    titles = TITLES | {title_key(name) for name in (id_column, column) if name and not name.isdecimal()}
    sheet = read_sheet(content, file_name, lambda row: is_header(row, titles))
    columns, keys = Columns(sheet), [title_key(title) for title in sheet.titles]
    records = [(number, cells) for number, cells in sheet.records() if not columns.is_no_student(cells)]
    if not records:
        raise InputError(f"{file_name} lists no students.")
    ids = columns.named(id_column) if id_column else columns.of_ids(records)
    if column:
        found = [columns.named(column)]
    elif keys:
        found = [n for n, key in enumerate(keys) if key in _REPORT] or [
            n for n, key in enumerate(keys) if key in _POINTS
        ]
    else:
        found = [n for n in range(len(records[0][1])) if n != ids and any(cells[n] for _, cells in records)]
    if len(found) != 1:
        raise InputError(
            f"Which column of {file_name} holds the marks is not clear. Head it Report, or name it with --column."
        )
    comments = next((n for n, key in enumerate(keys) if key in _COMMENTS), None)
    return [
        MarkRow(number, _student(cells[ids]), cells[found[0]], "" if comments is None else cells[comments])
        for number, cells in records
    ]


def _student(cell: str) -> str:
    # A label such as r1@canvas-4821 must not be taken for r1.
    return cell if "@" in cell else tidy_id(cell)
