"""Report marks from a table."""

from dataclasses import dataclass

from grader.course.changes import changing
from grader.course.grades.marks import parse_points, record_mark
from grader.course.roster.enrolment import student_named
from grader.course.roster.mark_sheet import read_marks
from grader.course.store.database import Database
from grader.errors import InputError


@dataclass(frozen=True)
class MarksReport:
    marked: int
    blank: list[str]
    """Rows without a mark, which change nothing."""


def import_marks(
    database: Database, content: bytes, file_name: str, by: str, id_column: str | None = None, column: str | None = None
) -> MarksReport:
    """Report marks from a table. With one bad row, none is taken."""
    marked: dict[int, tuple[int, float]] = {}
    blank = []
    with changing(database, by) as change:
        for row in read_marks(content, file_name, id_column, column):
            if not row.points:
                blank.append(row.id)
                continue
            try:
                student, points = student_named(change.session, row.id), parse_points(row.points)
                first, earlier = marked.setdefault(student.id, (row.row, points))
                if earlier != points:
                    raise InputError(f"{student.label} has another mark in row {first}.")
                record_mark(change, student.id, "report", points, row.comment)
            except InputError as error:
                raise InputError(f"{file_name}, row {row.row}: {error} No mark was changed.") from error
    return MarksReport(len(marked), blank)
