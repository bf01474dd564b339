"""Finding a student, and giving them more time."""

import re
from datetime import UTC, datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.assignment import Schedule
from grader.course import submissions
from grader.course.editions import assignment_in_force
from grader.course.store import audit
from grader.course.store.database import Database
from grader.course.store.tables import Student
from grader.course.upkeep import lock_course, settle
from grader.errors import InputError
from grader.tabular import shown

_TIME = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T]+(\d\d?):(\d\d)(?::(\d\d))?)?")


def find_student(session: Session, name: str) -> Student:
    """By ID, or else by pseudonym, full name or email address. Never the reference."""
    wanted = " ".join(name.split()).casefold()
    if student := submissions.find_student(session, wanted):
        return student
    found = [
        student
        for student in session.scalars(select(Student).filter_by(is_reference=False).order_by(Student.folded_name))
        if wanted in (text.casefold() for text in (student.pseudonym, student.full_name, student.email) if text)
    ]
    if len(found) > 1:
        raise InputError(f"{shown(name)} fits {' and '.join(student.label for student in found)}. Give the ID.")
    if not found:
        raise InputError(
            f"No student has the ID, pseudonym, name or address {shown(name)}. `grader status` lists them."
        )
    return found[0]


def get_student(session: Session, student_id: int) -> Student:
    student = session.get(Student, student_id)
    if student is None or student.is_reference:
        raise InputError("There is no such student.")
    return student


def parse_until(text: str, schedule: Schedule) -> datetime:
    """A time typed in the course's zone, as naive UTC. A date alone means the end of that day."""
    try:
        if match := _TIME.fullmatch(text.strip()):
            year, month, day, hour, minute, second = (int(part or 0) for part in match.groups())
            moment = datetime(year, month, day, *((hour, minute, second) if match[4] else (23, 59, 59)))
        else:
            moment = datetime.fromisoformat(text.strip())
        return schedule.to_utc(moment)
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{shown(text)} is not a time. Write the year first, like 2031-11-20 or 2031-11-20 18:00."
        ) from error


def extend(database: Database, student_id: int, until: datetime | None, actor: str) -> None:
    """`until` is UTC unless it has a zone. None takes the extension away."""
    with database.writing() as session:
        lock_course(session)
        student, schedule = get_student(session, student_id), assignment_in_force(session).schedule
        if until is None:
            if student.extension_until:
                student.extension_until = None
                audit.record(session, actor, "removed an extension", student_id)
                settle(session, student_id)
            return
        until = until.astimezone(UTC).replace(tzinfo=None) if until.tzinfo else until
        if not 2000 <= until.year <= 2100:
            raise InputError(f"An extension cannot end in the year {until.year}.")
        if schedule.deadline_utc and until <= schedule.deadline_utc:
            deadline = schedule.to_local(schedule.deadline_utc)
            raise InputError(f"An extension must end after the deadline, which is {deadline:%Y-%m-%d %H:%M}.")
        student.extension_until = until
        detail = f"until {schedule.to_local(until):%Y-%m-%d %H:%M} {schedule.time_zone}"
        audit.record(session, actor, "gave an extension", student_id, detail)
        settle(session, student_id)  # A late upload may now be on time.
