"""`grader close`, `reopen`, `publish`, `regrade` and `retrain`."""

from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.grading import warn_about, work_off_queue
from grader.cli.lms import send_scores, tell_of_scores
from grader.cli.opening import entrant_named, open_assignment
from grader.cli.options import HERE, AnyStudent, CourseFolder, Jobs
from grader.cli.terminal import tell, warn
from grader.errors import InputError
from grader.wording.plural import count

if TYPE_CHECKING:
    from grader.course.folder import AssignmentFolder

NoWait = Annotated[bool, typer.Option("--no-wait", help="Only queue the work, for a running server to do.")]


def close(course: CourseFolder = HERE, jobs: Jobs = None, no_wait: NoWait = False) -> None:
    """End the uploads, score the private data and check for learning."""
    from grader.course import lifecycle
    from grader.course.changes import COMMAND_LINE
    from grader.course.settings.reference import ensure_reference
    from grader.course.snapshot import snapshot
    from grader.course.store.schema import Phase

    with open_assignment(course) as opened:
        opened.sync()
        ensure_reference(opened.database)
        lifecycle.close(opened.database, COMMAND_LINE)
        tell("The assignment is closed.")
        if not no_wait:
            _grade_and_warn(opened, jobs)
        now = snapshot(opened.database)
    for extension in now.running_extensions():
        until = now.config.schedule.local_text(extension.until)
        tell(f"{extension.label} may hand in until {until}, and `grader publish` waits for that.")
    if now.unsettled:
        tell(f"Still without a private result: {count(len(now.unsettled), 'submission')}.", "yellow")
        raise typer.Exit(0 if no_wait else 1)
    if now.awaits_values:
        tell("Nothing has a private score until you bring the contest's values: `grader hidden --series FILE`.")
    elif now.phase is Phase.CLOSED:
        tell("Every submission that counts has its private result. `grader publish` shows students the final board.")


def reopen(course: CourseFolder = HERE) -> None:
    """Take uploads again, and take down the final board."""
    from grader.course import lifecycle
    from grader.course.changes import COMMAND_LINE
    from grader.course.lti.score_report import KEPT, score_report
    from grader.course.snapshot import snapshot

    with open_assignment(course) as opened:
        was_published, sent = snapshot(opened.database).published, score_report(opened.database)
        lifecycle.reopen(opened.database, COMMAND_LINE)
    tell("The assignment is open again. The deadline and extensions still apply.")
    if was_published:
        warn("Students have seen their private scores and data. Consider new hidden data: `grader hidden`.")
    if sent and sent.rows:
        warn(KEPT)


def publish(
    course: CourseFolder = HERE,
    yes: Annotated[bool, typer.Option("--yes", help="Print what changes, and publish it without asking.")] = False,
) -> None:
    """Freeze the ranks and grades, and show them to the students."""
    from grader.course import lifecycle
    from grader.course.changes import COMMAND_LINE
    from grader.course.lti.score_report import score_report
    from grader.course.snapshot import snapshot

    with open_assignment(course) as opened:
        opened.sync()
        lifecycle.require_whole(now := snapshot(opened.database))
        for entrant in now.students:
            if entrant.work and entrant.work.outcome.held:
                tell(f"{entrant.label} is held, and gets no rank or total. {entrant.work.why_held}", "yellow")
            for question in entrant.questions:
                tell(question, "yellow")
        if now.differences:
            tell("Since the last publication:", "bold")
            for difference in now.differences:
                tell(f"  {difference.student}: {difference}")
            if not yes:
                typer.confirm("Publish these changes?", abort=True)
        is_new = lifecycle.publish(opened.database, COMMAND_LINE, lifecycle.fingerprint(now))
        book = snapshot(opened.database).results.book
        tell("The final board is published." if is_new else "Nothing has changed since the final board was published.")
        tell(book.standing, "green" if book.final else "yellow")
        send_scores(opened.database)
        if sent := score_report(opened.database):
            tell_of_scores(sent)


def retrain(course: CourseFolder = HERE, jobs: Jobs = None, no_wait: NoWait = False) -> None:
    """Retrain the submissions that an edit or an upgrade has made out of date."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.settings import retraining

    with open_assignment(course) as opened:
        opened.sync()
        tell(f"Queued {count(len(retraining.retrain(opened.database, COMMAND_LINE).submissions), 'submission')}.")
        _await_regrade(opened, jobs, no_wait)


def regrade(
    student: AnyStudent = None,
    everyone: Annotated[bool, typer.Option("--all", help="Regrade the whole class.")] = False,
    course: CourseFolder = HERE,
    jobs: Jobs = None,
    no_wait: NoWait = False,
) -> None:
    """Train and score again. The old results are kept until then."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.settings import retraining

    if everyone == (student is not None):
        raise InputError("Name one student, or give --all.")
    with open_assignment(course) as opened:
        opened.sync()
        student_id = None if student is None else entrant_named(opened.database, student).id
        tell(f"Queued {count(retraining.regrade(opened.database, COMMAND_LINE, student_id), 'submission')}.")
        _await_regrade(opened, jobs, no_wait)


def _await_regrade(opened: "AssignmentFolder", jobs: int | None, no_wait: bool) -> None:
    if no_wait:
        return
    if not _grade_and_warn(opened, jobs):
        raise typer.Exit(1)
    tell("The regrade is done. `grader history` lists any earlier result that was kept.")


def _grade_and_warn(opened: "AssignmentFolder", jobs: int | None) -> bool:
    """Return whether the grader failed on nobody."""
    from grader.course.snapshot import snapshot

    work_off_queue(opened, jobs)
    warn_about(opened, students := snapshot(opened.database).students)
    return not any(entrant.work and entrant.work.run.fault for entrant in students)
