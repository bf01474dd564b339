"""`grader roster`, `teams`, `remove`, `link` and `merge`."""

from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.opening import opened, opened_for_people, student_named
from grader.cli.options import (
    HERE,
    LOCAL_URL,
    AnyStudent,
    CourseFolder,
    DryRun,
    IdColumn,
    StudentName,
    Url,
    Yes,
    approve,
)
from grader.cli.private_files import free_name, new_private_file, read_table
from grader.cli.terminal import tell, warn
from grader.errors import InputError
from grader.wording.plural import count

if TYPE_CHECKING:
    from grader.course.store.database import Database


def roster(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV or xlsx, as an LMS exports it.")],
    course: CourseFolder = HERE,
    id_column: IdColumn = None,
    url: Url = LOCAL_URL,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For the new links. By default, COURSE/links.csv.")
    ] = None,
    new_links: Annotated[
        bool, typer.Option("--new-links", help="Replace every student's link, which signs them all out.")
    ] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Update the class list, and write new students' sign-in links."""
    from grader.course.changes import COMMAND_LINE, changing_course
    from grader.course.course_folder import require_course
    from grader.course.people import links
    from grader.course.people.importing import import_roster

    url = links.site_address(url)
    with opened_for_people(course) as database:
        url = _known_address(database, url)
        run = partial(import_roster, database, read_table(file), file.name, COMMAND_LINE, id_column)
        preview = run(dry_run=True)
        replaced = ["Replace every student's link"] if new_links else []
        approve(replace(preview, changes=preview.changes + replaced), dry_run, yes)
        out = out or free_name(require_course(course) / "links.csv")
        with ExitStack() as undo, ExitStack() as writing:
            stream = writing.enter_context(new_private_file(out))
            run(approved=preview)
            # The links are shown once, so they take effect only when their file is on disk under its name.
            with changing_course(database, COMMAND_LINE) as change:
                issued = links.issue_missing_in(change, new_links)
                stream.write(links.links_csv(issued, url))
                writing.close()
                undo.callback(out.unlink)
            undo.pop_all()
    if not issued:
        out.unlink()
        tell("Nobody needs a new link.")
        return
    tell(f"Wrote {count(len(issued), 'link')} to {out}. Send each student theirs, and then delete the file.")
    warn_if_local(url)


def _known_address(database: "Database", url: str) -> str:
    """A course that sends mail knows its address, which is a better default than this machine's."""
    from grader.course.outbox.notices import mail_site

    return (mail_site(database) or url) if url == LOCAL_URL else url


def warn_if_local(url: str) -> None:
    if url == LOCAL_URL:
        warn(f"The links begin with {url}, which works on this machine only. Replace that with your server's address.")


def teams(
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Canvas's or Moodle's groups, or a list of IDs and teams.")
    ] = None,
    course: CourseFolder = HERE,
    id_column: IdColumn = None,
    column: Annotated[str | None, typer.Option(help="The name or number of the teams' column.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> None:
    """Set an assignment's teams from a file, or list them."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.people.teams import import_teams
    from grader.course.snapshot import snapshot

    with opened(course) as database:
        if file:
            run = partial(import_teams, database, read_table(file), file.name, COMMAND_LINE, id_column, column)
            approve(preview := run(dry_run=True), dry_run, yes)
            run(approved=preview)
            return
        entrants = snapshot(database).students
    alone = [entrant.label for entrant in entrants if not entrant.members]
    for team in (entrant for entrant in entrants if entrant.members):
        tell(f"{team.label}: {', '.join(member.label for member in team.members)}")
    if len(alone) == len(entrants):
        tell("This assignment has no teams. `grader teams FILE` imports them.")
    elif alone:
        tell(f"In no team: {', '.join(alone)}")


def remove(
    student: StudentName,
    course: CourseFolder = HERE,
    undo: Annotated[bool, typer.Option("--undo", help="Put them back, with the link that they had.")] = False,
) -> None:
    """Take a student off the roster, the boards and the grades. Nothing is deleted."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.people import removing

    change = removing.restore if undo else removing.remove
    with opened_for_people(course) as database:
        tell(change(database, student_named(database, student).id, COMMAND_LINE))


def link(
    student: AnyStudent = None,
    course: CourseFolder = HERE,
    ta: Annotated[
        str | None, typer.Option(metavar="NAME", help="For a TA. Someone who is already an instructor stays one.")
    ] = None,
    instructor: Annotated[
        str | None, typer.Option(metavar="NAME", help="For an instructor. A TA of this name becomes one.")
    ] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="End the link, and make no new one.")] = False,
    url: Url = LOCAL_URL,
) -> None:
    """Print a new sign-in link. That person's old one stops working."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.people import links, staff
    from grader.course.store.schema import Role

    if [student, ta, instructor].count(None) != 2:
        raise InputError("Name one person: a student, a TA with --ta NAME, or an instructor with --instructor NAME.")
    url, name = links.site_address(url), ta or instructor or ""
    with opened_for_people(course) as database:
        student_id = None if student is None else student_named(database, student).id
        if not revoke:
            before = staff.role_of(database, name)
            role = Role.INSTRUCTOR if instructor else before or Role.TA
            token = links.issue(database, student_id, COMMAND_LINE, name, role)
            if ta and role is Role.INSTRUCTOR:
                warn(f"{name} is an instructor, and stays one. To make them a TA, use the site's Staff page.")
            elif ta and before is None:
                warn(f"{name} is a TA, who cannot publish or change settings. For all rights, use --instructor.")
            elif instructor and before is Role.TA:
                warn(f"{name} was a TA, and is now an instructor.")
            elif instructor and before is None:
                _warn_of_other_instructors(database, name)
            tell(links.sign_in_address(_known_address(database, url), token))
        elif links.revoke(database, student_id, COMMAND_LINE, name):
            tell(f"Revoked the link of {student or name}.")
        elif student:
            tell(f"{student} has no link that works.")
        else:
            linked = links.of_staff(database)
            names = ", ".join(member.name for member in staff.members(database) if member.id in linked)
            raise InputError(f"Nobody on the staff named {name} has a link. These do: {names or 'nobody'}.")


def _warn_of_other_instructors(database: "Database", added: str) -> None:
    """Whoever means to replace a lost link, and gives another name, would leave that link working."""
    from grader.course.people import staff

    with database.reading() as session:
        new = staff.named(session, added)
        others = [member.name for member in staff.instructors(session) if member is not new]
    if others:
        warn(f"Added a new instructor, {added}. The other instructors keep their links: {', '.join(others)}.")


def merge(
    wrong: Annotated[str, typer.Argument(metavar="FROM", help="The mistyped ID or label. It is removed.")],
    right: Annotated[str, typer.Argument(metavar="INTO", help="The student who gets the work and marks.")],
    course: CourseFolder = HERE,
) -> None:
    """Merge two students into one. This cannot be undone."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.people import merging
    from grader.course.snapshot import snapshot

    with opened_for_people(course) as database:
        source, target = student_named(database, wrong), student_named(database, right)
        merging.merge(database, source.id, target.id, COMMAND_LINE)
        entrant = snapshot(database).entrant(target.id) if database.scope else None
    counts = f" Submission {entrant.work.number}, {entrant.work.file_name}, counts." if entrant and entrant.work else ""
    tell(f"Merged {source.label} into {target.label}.{counts}")
