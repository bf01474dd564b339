"""The first steps of most commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grader.course.store.database import Database
    from grader.course.store.tables import Student


@contextmanager
def opened(course: Path) -> Iterator["Database"]:
    """The course's database, with any edits of its files in force."""
    from grader.course.folder import Course

    with Course(course) as folder:
        folder.sync()
        yield folder.database


def student_named(database: "Database", name: str) -> "Student":
    from grader.course.roster import find_student

    with database.reading() as session:
        return find_student(session, name)
