"""`grader mark`, `override`, `exclude`, `files` and `similarity`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import HERE, CourseFolder, StudentName
from grader.cli.people import AnyStudent, IdColumn, opened, student_named
from grader.cli.private_files import free_name, new_private_file, read_table
from grader.cli.terminal import say, tell
from grader.errors import InputError
from grader.homework import KINDS
from grader.plural import count

Points = Annotated[str | None, typer.Argument(metavar="[POINTS]")]
Clear = Annotated[bool, typer.Option("--clear", help="Take the mark away.")]


def mark(
    student: AnyStudent = None,
    points: Points = None,
    course: CourseFolder = HERE,
    comment: Annotated[str, typer.Option(help="For the student's feedback page.")] = "",
    clear: Clear = False,
    table: Annotated[Path | None, typer.Option("--from", metavar="FILE", help="Many marks, as CSV or xlsx.")] = None,
    id_column: IdColumn = None,
    column: Annotated[str | None, typer.Option(help="The name or number of the marks' column.")] = None,
) -> None:
    """Mark one student's report, or many from a table."""
    from grader.course.grades import marks
    from grader.course.store.audit import COMMAND_LINE

    if student and not table:
        _change(course, student, "report", points, comment, clear)
        return
    if student or clear or comment or not table:
        raise InputError("Give a student and their points, or else --from FILE.")
    with opened(course) as database:
        report = marks.import_marks(database, read_table(table), table.name, COMMAND_LINE, id_column, column)
    if report.blank:
        say(f"These have no mark in the file, and were left as they are: {', '.join(report.blank)}.", "yellow")
    tell(f"Marked {count(report.marked, 'report')}.")


def override(
    student: StudentName,
    item: Annotated[str, typer.Argument(metavar="PART", help="MLP, LSTM or total.")],
    points: Points = None,
    course: CourseFolder = HERE,
    reason: Annotated[str, typer.Option(help="Why. It is needed, and the student can read it.")] = "",
    clear: Clear = False,
) -> None:
    """Set a part's points, or the total, by hand."""
    _change(course, student, item, points, reason, clear)


def _change(course: Path, name: str, item: str, points: str | None, reason: str, clear: bool) -> None:
    from grader.course.grades import marks
    from grader.course.store.audit import COMMAND_LINE

    if (points is not None) == clear:
        raise InputError("Give the points, or --clear.")
    item = marks.parse_item(item)
    with opened(course) as database:
        student = student_named(database, name)
        if points is not None:
            marks.set_mark(database, student.id, item, number := marks.parse_points(points), reason, COMMAND_LINE)
            tell(f"{student.label}, {item}: {number:g}.")
        elif marks.clear_mark(database, student.id, item, COMMAND_LINE):
            tell(f"{student.label}, {item}: cleared.")
        else:
            tell(f"{student.label}, {item}: there was no mark.")


def exclude(
    student: StudentName,
    reason: Annotated[str, typer.Option(help="Why, for the record.")],
    course: CourseFolder = HERE,
    model: Annotated[str | None, typer.Option(metavar="MLP|LSTM", help="By default, both.")] = None,
) -> None:
    """Keep a student's scores out of every ranking, until `grader release`."""
    from grader.course.grades import marks
    from grader.course.store.audit import COMMAND_LINE

    kind = next((kind for kind in KINDS if kind == (model or "").upper()), None)
    if model is not None and kind is None:
        raise InputError(f"--model takes {' or '.join(KINDS)}.")
    with opened(course) as database:
        found = student_named(database, student)
        marks.exclude(database, found.id, kind, reason, COMMAND_LINE)
    tell(f"Excluded {found.label}'s {kind or ' and '.join(KINDS)}.")


def files(
    student: StudentName,
    path: Annotated[str | None, typer.Argument(metavar="[FILE]", help="Print this one, as the list names it.")] = None,
    course: CourseFolder = HERE,
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Extract into this new folder.")] = None,
) -> None:
    """List, print or extract a student's code, PDF and outputs."""
    from grader.course.staff import browsing
    from grader.course.submissions import counted

    with opened(course) as database:
        found = student_named(database, student)
        with database.reading() as session:
            submission = counted(session, found)
        if submission is None:
            raise InputError(f"{found.label} has not handed in.")
        contents = browsing.contents(database, submission.id)
    for problem in contents.problems:
        say(problem, "yellow")
    chosen = [item for item in contents.files if path in (None, item.path)]
    if path and not chosen:
        raise InputError(f"{found.label} has no file {path}. Leave it out to list their files.")
    if out:
        browsing.extract(chosen, out)
        tell(f"Wrote {count(len(chosen), 'file')} to {out}. They are a student's: read them, and run nothing.")
    elif path:
        if (text := chosen[0].text) is None:
            raise InputError(f"{path} is not text. Extract it with --out FOLDER.")
        tell(text.replace("\r\n", "\n"))
    else:
        for item in chosen:
            tell(f"{item.size:>12,}  {item.path if item.path.isprintable() else ascii(item.path)}")


def similarity(
    course: CourseFolder = HERE,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default, COURSE/similarity.html.")] = None,
) -> None:
    """List hand-ins that share code, and write a page that shows them side by side."""
    from grader.course.staff.similarity import html_report

    with opened(course) as database:
        out = out or free_name(course / "similarity.html")
        with new_private_file(out) as stream:
            pairs, page = html_report(database)
            stream.write(page.encode())
    for pair in pairs:
        tell(f"{pair.a_label} ({pair.a_share:.0%}) and {pair.b_label} ({pair.b_share:.0%})")
    tell(f"Wrote {count(len(pairs), 'pair')} to {out}.")
