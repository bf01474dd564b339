"""`grader close`, `reopen`, `publish` and `regrade`."""

from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.grading import work_off_queue
from grader.cli.opening import student_named
from grader.cli.options import HERE, CourseFolder, Jobs
from grader.cli.terminal import say, tell
from grader.errors import InputError
from grader.plural import count

if TYPE_CHECKING:
    from grader.course.folder import Course

NoWait = Annotated[bool, typer.Option("--no-wait", help="Only queue the work, for a running server to do.")]


def close(course: CourseFolder = HERE, jobs: Jobs = None, no_wait: NoWait = False) -> None:
    """End the uploads, and score what counts on the private days."""
    from grader.course import lifecycle
    from grader.course.filing.inbox import collect_reference
    from grader.course.folder import Course
    from grader.course.store.audit import COMMAND_LINE

    with Course(course) as opened:
        opened.sync()
        collect_reference(opened)
        lifecycle.close(opened.database, COMMAND_LINE)
        tell("The course is closed.")
        if not no_wait:
            _grade_and_warn(opened, jobs)
        phase = lifecycle.phase(opened.database)
    if phase.left:
        tell(f"Still without a private verdict: {count(phase.left, 'submission')}.", "yellow")
        raise typer.Exit(0 if no_wait else 1)
    if phase.name == "closed":
        tell("Every counted submission has its private verdict. `grader publish` shows students the final board.")


def reopen(course: CourseFolder = HERE) -> None:
    """Take uploads again, and take down the final board."""
    from grader.course import lifecycle
    from grader.course.folder import Course
    from grader.course.store.audit import COMMAND_LINE

    with Course(course) as opened:
        was_published = lifecycle.phase(opened.database).name == "published"
        lifecycle.reopen(opened.database, COMMAND_LINE)
    tell("The course is open again. The deadline and extensions still apply.")
    if was_published:
        say("Students have seen their private scores. Consider new days: `grader hidden --prices FILE`.", "yellow")


def publish(course: CourseFolder = HERE) -> None:
    """Show students the final board and their private scores."""
    from grader.course import lifecycle
    from grader.course.folder import Course
    from grader.course.store.audit import COMMAND_LINE

    with Course(course) as opened:
        lifecycle.publish(opened.database, COMMAND_LINE)
    tell("The final board is published.")


def regrade(
    student: Annotated[str | None, typer.Argument(metavar="[STUDENT]", help="A student's ID or pseudonym.")] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Regrade the whole class.")] = False,
    course: CourseFolder = HERE,
    jobs: Jobs = None,
    no_wait: NoWait = False,
) -> None:
    """Train and score again. Old results stand meanwhile."""
    from grader.course import lifecycle
    from grader.course.folder import Course
    from grader.course.store.audit import COMMAND_LINE

    if everyone == (student is not None):
        raise InputError("Name one student, or give --all.")
    with Course(course) as opened:
        opened.sync()
        student_id = None if student is None else student_named(opened.database, student).id
        tell(f"Queued {count(lifecycle.regrade(opened.database, COMMAND_LINE, student_id), 'submission')}.")
        if no_wait:
            return
        if not _grade_and_warn(opened, jobs):
            raise typer.Exit(1)
    tell("The regrade is done. `grader history` lists any earlier result that was kept.")


def _grade_and_warn(course: "Course", jobs: int | None) -> bool:
    """Whether the grader failed on nobody."""
    from grader.cli.tables import warnings_about
    from grader.course.staff.reports import class_report

    work_off_queue(course, jobs)
    report = class_report(course.database)
    for warning in warnings_about(report):
        say(warning, "yellow")
    return not any(item.fault for item in report.students)
