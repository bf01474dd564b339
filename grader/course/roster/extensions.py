"""Giving a student more time."""

from datetime import UTC, datetime

from grader.assignment import Schedule
from grader.course.changes import changing
from grader.course.roster.enrolment import get_student
from grader.course.store.database import Database
from grader.errors import InputError
from grader.files.sheet_reading import shown
from grader.wording.times import parse_time


def parse_until(text: str, schedule: Schedule) -> datetime:
    """A time typed in the course's zone, as naive UTC. A date alone means the end of that day."""
    try:
        return schedule.to_utc(parse_time(text))
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{shown(text)} is not a time. Write the year first, like 2031-11-20 or 2031-11-20 18:00."
        ) from error


def extend(database: Database, student_id: int, until: datetime | None, actor: str) -> None:
    """`until` is UTC unless it has a zone. None takes the extension away."""
    with changing(database, actor, student_id) as change:
        student, schedule = get_student(change.session, student_id), change.settings.rules.schedule
        if until is None:
            if student.extension_until:
                student.extension_until = None
                change.record("removed an extension", student_id)
            return
        until = until.astimezone(UTC).replace(tzinfo=None) if until.tzinfo else until
        if not 2000 <= until.year <= 2100:
            raise InputError(f"An extension cannot end in the year {until.year}.")
        if schedule.deadline_utc and until <= schedule.deadline_utc:
            deadline = schedule.to_local(schedule.deadline_utc)
            raise InputError(f"An extension must end after the deadline, which is {deadline:%Y-%m-%d %H:%M}.")
        student.extension_until = until
        detail = f"until {schedule.to_local(until):%Y-%m-%d %H:%M} {schedule.time_zone}"
        change.record("gave an extension", student_id, detail)
