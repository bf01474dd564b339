"""`grader grades` and `grader export`."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.opening import folder_for_output, names_several, opened, opened_for_people, student_named
from grader.cli.options import HERE, CourseFolder
from grader.cli.terminal import print_indented, say, tell, text
from grader.errors import InputError
from grader.files.atomic import atomic_write
from grader.wording.plural import count

if TYPE_CHECKING:
    from grader.course.exports import Filled


class ExportFormat(StrEnum):
    CSV = "csv"
    XLSX = "xlsx"
    LMS = "lms"
    FEEDBACK = "feedback"


def grades(
    student: Annotated[str | None, typer.Argument(metavar="[STUDENT]", help="Explain this student's grade.")] = None,
    course: CourseFolder = HERE,
) -> None:
    """List the grades, or explain one line by line."""
    from grader.course.snapshot import snapshot

    with opened(course) as database:
        now = snapshot(database)
        book, changes = now.results.book, now.differences if now.published and not now.unsettled else []
        wanted, standing = student_named(database, student).id if student else None, now.standing
    for grade in (grade for grade in book.grades if wanted in (None, grade.student_id, grade.team_id)):
        outcome = f"no grade. {grade.reason}" if grade.total is None else f"{grade.total:g} of {book.maximum:g}"
        tell(f"{grade.student} ({grade.team}): {outcome}" if grade.team else f"{grade.student}: {outcome}")
        for line in grade.lines if student else ():
            print_indented(text(str(line)))
    tell(standing, "green" if book.final else "yellow")
    for change in (change for change in changes if wanted in (None, change.student_id)):
        tell(f"In the draft, {change.student}: {change}", "yellow")


def export(
    form: Annotated[
        ExportFormat, typer.Argument(metavar="FORM", case_sensitive=False, help="csv, xlsx, lms or feedback.")
    ],
    file: Annotated[
        Path | None,
        typer.Argument(exists=True, dir_okay=False, help="For lms: your Canvas gradebook or Moodle grading worksheet."),
    ] = None,
    course: CourseFolder = HERE,
    out: Annotated[Path | None, typer.Option(help="The file or folder to write to.  [default: COURSE]")] = None,
    column: Annotated[str | None, typer.Option(help="For lms: the assignment's column, by title or number.")] = None,
    provisional: Annotated[bool, typer.Option("--provisional", help="For lms: allow grades that may change.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace an earlier export.")] = False,
    publication: Annotated[
        int | None, typer.Option(min=1, max=10**9, metavar="N", help="For csv and xlsx: an earlier publication.")
    ] = None,
) -> None:
    """Write the grades as a table, an LMS's file or feedback pages. Of several assignments, write the totals."""
    from grader.course import exports
    from grader.course.exports.layouts import MAX_MB
    from grader.course.publishing.results import read_publication
    from grader.course.snapshot import snapshot

    if form is ExportFormat.LMS and file is None:
        raise InputError("Name the gradebook or worksheet that you downloaded: grader export lms FILE.")
    if form is not ExportFormat.LMS and (file or column):
        raise InputError("FILE and --column are for `grader export lms`. To choose where to write, give --out.")
    if publication and form not in (ExportFormat.CSV, ExportFormat.XLSX):
        raise InputError("--publication is for `grader export csv` and `xlsx`.")
    out = out or folder_for_output(course)
    if form in (ExportFormat.CSV, ExportFormat.XLSX) and not publication and names_several(course):
        _export_the_course(course, form, out, force)
        return
    with opened(course) as database:
        if file:
            with file.open("rb") as source:
                content = source.read(MAX_MB * 2**20 + 1)
            filled = exports.fill_lms(database, content, file.name, column, provisional)
            path = _write(out, filled.file_name, filled.content, force, source=file)
            _report(filled, path)
            raise typer.Exit(1 if filled.undelivered else 0)
        with database.reading() as session:
            book = (read_publication(session, publication) if publication else snapshot(database).results).book
        standing = book.standing if publication else snapshot(database).standing
        stem, suffix, make = {
            ExportFormat.CSV: ("grades", "csv", partial(exports.plain_csv, book)),
            ExportFormat.XLSX: ("grades", "xlsx", partial(exports.plain_xlsx, book)),
            ExportFormat.FEEDBACK: ("feedback", "zip", partial(exports.feedback_zip, database)),
        }[form]
        name = f"{stem}{f'-{publication}' if publication else ''}{'' if book.final else '-provisional'}.{suffix}"
        path = _write(out, name, make(), force)
    tell(f"Wrote {count(len(book.grades), 'student')} to {path}.")
    say(standing, "green" if book.final else "yellow")


def _export_the_course(course: Path, form: ExportFormat, out: Path, force: bool) -> None:
    from grader.course.exports.term import TermBook

    with opened_for_people(course) as database:
        term = TermBook(database)
    path = _write(out, term.file_name(form), term.as_csv() if form is ExportFormat.CSV else term.as_xlsx(), force)
    tell(f"Wrote the totals of {count(len(term.rows), 'student')} in {count(len(term.books), 'assignment')} to {path}.")
    for name, book in term.books.items():
        say(f"{name}: {term.standings[name]}", "green" if book.final else "yellow")


def _write(out: Path, name: str, content: bytes, force: bool, source: Path | None = None) -> Path:
    path = out / name if out.is_dir() else out
    if source and path.exists() and path.samefile(source):
        raise InputError(f"{path} is your own download, which stays as it is. Choose another --out.")
    try:
        with atomic_write(path, overwrite=force) as target:
            target.write(content)
    except FileExistsError:
        raise InputError(f"{path} exists. Choose another --out, or replace it with --force.") from None
    return path


def _report(filled: "Filled", path: Path) -> None:
    tell(f'Wrote {count(filled.written, "grade")} under "{filled.column}" to {path}.')
    for title, lines in (
        ("Cells left as they were", filled.left),
        ("Rows without a student", filled.unmatched_rows),
        ("Students without a row", filled.unmatched_students),
        ("Notes", filled.notes),
    ):
        if lines:
            tell(title, "bold yellow")
            tell("\n".join(f"  {line}" for line in lines))
