"""The commands that decide about one student's work: `release`, `exclude`, `pick`, `late` and `extend`."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import typer

from grader.cli.opening import entrant_named, opened, work_of
from grader.cli.options import HERE, CourseFolder, StudentName, can_ask
from grader.cli.terminal import tell, warn
from grader.errors import InputError

Model = Annotated[str | None, typer.Option(metavar="NAME", help="By default, every model.")]
Read = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="The number of the submission that you reviewed. If a different one counts now, nothing is changed.",
    ),
]
T = TypeVar("T")
_LATE_SUBMISSION = "By default, the one that counts, or else the one whose days the grade waits for."


def release(student: StudentName, course: CourseFolder = HERE, model: Model = None, submission: Read = None) -> None:
    """Put a student's held scores into the ranking. If none is held, release the excluded ones."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.staff import decisions
    from grader.course.store.state import config_in_force

    with opened(course) as database:
        model_name = None if model is None else decisions.parse_model(model, config_in_force(database))
        found = entrant_named(database, student)
        released = decisions.release(database, found.id, COMMAND_LINE, model_name, submission)
        _, work = work_of(database, student)
        for score in released:
            tell(f"Released {student}'s {score}, of submission {work.number}.")
        if not released:
            tell(f"No score of {student} is held.")
        for still in work.outcome.excluded:
            warn(f"The {still} stays excluded. To lift that, give --model {still}.")


def exclude(
    student: StudentName,
    reason: Annotated[str, typer.Option(help="Why, for the record.")],
    course: CourseFolder = HERE,
    model: Model = None,
    submission: Read = None,
) -> None:
    """Give a student's models 0 points and no rank, until released. Any score can be excluded, held or not."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.staff import decisions
    from grader.course.store.state import config_in_force

    with opened(course) as database:
        config = config_in_force(database)
        model_name = None if model is None else decisions.parse_model(model, config)
        found = entrant_named(database, student)
        number = decisions.exclude(database, found.id, model_name, reason, COMMAND_LINE, submission)
        tell(f"Excluded {found.label}'s {model_name or ' and '.join(config.models)}, of submission {number}.")
        tell("An excluded model gets 0 points and no rank. `grader release` takes that back.")


def pick(
    student: StudentName,
    number: Annotated[int | None, typer.Argument(metavar="[N]", help="As `grader show` lists them.")] = None,
    course: CourseFolder = HERE,
    clear: Annotated[bool, typer.Option("--clear", help="Undo any pick, so that the default rule decides.")] = False,
) -> None:
    """Choose which of a student's submissions counts."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.staff import decisions

    if (number is not None) == clear:
        raise InputError("Give the submission's number, or --clear.")
    with opened(course) as database:
        decisions.pick(database, entrant_named(database, student).id, number, COMMAND_LINE)
        entrant, work = work_of(database, student)
        tell(f"{entrant.label}'s submission {work.number}, {work.file_name}, counts.")
        if work.contender or not work.outcome.is_settled:
            tell("Some grading is still to do. A running server does that, or else run `grader grade`.")


def late(
    student: StudentName,
    days: Annotated[
        int | None,
        typer.Argument(metavar="[DAYS]", help="Days late. Part of a day counts as one. 0 waives the penalty."),
    ] = None,
    course: CourseFolder = HERE,
    submission: Annotated[int | None, typer.Option(metavar="N", help=_LATE_SUBMISSION)] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Go back to what the clock or the LMS says.")] = False,
) -> None:
    """Enter how many days late a submission is."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.staff import decisions

    if (days is not None) == clear:
        raise InputError("Give the days, or --clear.")
    with opened(course) as database:
        found = entrant_named(database, student)
        tell(f"{found.label}: {decisions.set_days_late(database, found.id, days, COMMAND_LINE, submission)}")


def extend(
    student: StudentName,
    until: Annotated[
        str | None, typer.Argument(metavar="[UNTIL]", help='A date, or "2031-11-20 18:00", in the course\'s zone.')
    ] = None,
    course: CourseFolder = HERE,
    end: Annotated[bool, typer.Option("--end", help="End it now. What was handed in stays on time.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Take it away, as if it had never been given.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do it even if a submission becomes late.")] = False,
) -> None:
    """Give one student a later deadline."""
    from grader.course.changes import COMMAND_LINE
    from grader.course.people import extensions
    from grader.course.store.state import config_in_force

    if [until is not None, end, clear].count(True) != 1:
        raise InputError("Give the new deadline, or --end, or --clear.")
    with opened(course) as database:
        found, schedule = entrant_named(database, student), config_in_force(database).schedule
        if end:
            tell(_with_consent(lambda cost: extensions.end(database, found.id, COMMAND_LINE, cost), yes))
            return
        moment = None if until is None else extensions.parse_until(until, schedule)
        _with_consent(lambda cost: extensions.extend(database, found.id, moment, COMMAND_LINE, cost), yes)
        if moment is None:
            tell(f"{found.label} has no extension.")
            return
        tell(f"{found.label} has until {schedule.local_text(moment)} ({schedule.time_zone}).")
        for remark in extensions.remarks_on(database, found.id):
            warn(remark)


def _with_consent(act: Callable[[str], T], yes: bool) -> T:
    """Call `act` with the cost that the TA accepts, which at first is none."""
    from grader.course.people.extensions import TurnsLate

    try:
        return act("")
    except TurnsLate as error:
        cost = str(error)
    warn(cost)
    if yes or (can_ask() and typer.confirm("Do it anyway?", err=True)):
        return act(cost)
    raise InputError(
        "Nothing was changed. If you mean that, give --yes. To end the extension and keep the work on time, use --end."
    )
