"""`grader mark` and `override`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from grader.cli.opening import entrant_named, opened, student_named
from grader.cli.options import HERE, AnyStudent, CourseFolder, DryRun, IdColumn, StudentName, Yes, approve
from grader.cli.private_files import read_table
from grader.cli.terminal import tell
from grader.errors import InputError
from grader.wording.plural import count

Points = Annotated[str | None, typer.Argument(metavar="[POINTS]", help="Leave them out with --clear.")]
Clear = Annotated[bool, typer.Option("--clear", help="Take back the points that were given by hand.")]


def mark(
    student: AnyStudent = None,
    points: Points = None,
    course: CourseFolder = HERE,
    comment: Annotated[
        str | None, typer.Option(help="For staff only. Without it, the note that is there stays.")
    ] = None,
    clear: Clear = False,
    table: Annotated[Path | None, typer.Option("--from", metavar="FILE", help="Many marks, as CSV or xlsx.")] = None,
    id_column: IdColumn = None,
    column: Annotated[str | None, typer.Option(help="The name or number of the marks' column.")] = None,
    out_of: Annotated[str | None, typer.Option(metavar="POINTS", help="What the table's marks are out of.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Mark one student's report, or many from a table."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.marking import mark_import

    if not table and (dry_run or out_of):
        raise InputError("--dry-run and --out-of are for a table of marks, given with --from FILE.")
    if student and not table:
        _change(course, student, "report", points, comment, clear, for_the_team=True)
        return
    if student or clear or comment or not table:
        raise InputError("Give a student and their points, or else --from FILE.")
    with opened(course) as database:
        run = partial(
            mark_import.import_marks, database, read_table(table), table.name, COMMAND_LINE, id_column, column, out_of
        )
        approve(preview := run(dry_run=True), dry_run, yes)
        report = run(approved=preview)
    tell(f"Marked {count(report.marked, 'report')}.")


def override(
    student: StudentName,
    item: Annotated[str, typer.Argument(metavar="PART", help="A model's name, or total.")],
    points: Points = None,
    course: CourseFolder = HERE,
    reason: Annotated[str, typer.Option(help="Why. It is needed, and for staff only.")] = "",
    clear: Clear = False,
) -> None:
    """Set a part's points, or the total, by hand: for a team, or for one member alone."""
    _change(course, student, item, points, reason, clear)


def _change(
    course: Path, name: str, item: str, points: str | None, reason: str | None, clear: bool, for_the_team: bool = False
) -> None:
    from grader.course.changes import COMMAND_LINE
    from grader.course.marking import marks
    from grader.course.store.state import config_in_force

    if (points is not None) == clear:
        raise InputError("Give the points, or --clear.")
    with opened(course) as database:
        item = marks.parse_item(item, config_in_force(database))
        student = entrant_named(database, name) if for_the_team else student_named(database, name)
        if points is not None:
            changed = marks.set_mark(database, student.id, item, marks.parse_points(points), reason, COMMAND_LINE)
            tell(f"{student.label}, {changed}.")
        elif marks.clear_mark(database, student.id, item, COMMAND_LINE):
            tell(f"{student.label}, {item}: cleared.")
        else:
            tell(f"{student.label}, {item}: there was no mark.")
