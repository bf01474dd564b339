"""Giving a student more time, and taking it away. For a member of a team, it is the team's time."""

from datetime import UTC, datetime

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from grader.config import Schedule
from grader.course.changes import Change, changing
from grader.course.counting.contest_end import contest_end
from grader.course.counting.events import extension_of, history_of
from grader.course.counting.rule import History
from grader.course.people.enrolment import get_student
from grader.course.people.membership import entrant_of
from grader.course.store.database import Database
from grader.course.store.schema import Account, Extension, Student, Submission, now
from grader.errors import InputError, Message
from grader.wording.plural import count
from grader.wording.quoting import shown
from grader.wording.times import parse_time


class TurnsLate(InputError):
    """Nothing was changed, since work would turn late. The message says whose it is, and what that costs."""


def parse_until(text: str, schedule: Schedule) -> datetime:
    """Turn a time typed in the course's zone into naive UTC. A date alone means the end of that day."""
    try:
        return schedule.to_utc(parse_time(text))
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"{shown(text)} is not a time. Write the year first, like 2031-11-20 or 2031-11-20 18:00."
        ) from error


def extend(database: Database, student_id: int, until: datetime | None, actor: str, accepted: str = "") -> None:
    """Set the extension, or with None take it away. `until` is UTC unless it has a zone.

    If work would turn late, `accepted` must be the message of the `TurnsLate` that says so.
    """
    with changing(database, actor, student_id) as change:
        change.only = student_id = entrant_of(change.session, student_id)
        student, schedule = get_student(change.session, student_id), change.config.schedule
        if until is None:
            if extension_of(change.session, student_id):
                change.record("removed an extension", student_id, _move(change, student, None, accepted))
            return
        until = until.astimezone(UTC).replace(tzinfo=None) if until.tzinfo else until
        if not 2000 <= until.year <= 2100:
            raise InputError(f"An extension cannot end in the year {until.year}.")
        if (last := contest_end(change.session, change.config)) and until > last:
            raise InputError(
                f"An extension cannot end after {schedule.local_text(last)}. "
                "From then on, the values of this live contest can be known."
            )
        if schedule.deadline_utc and until <= schedule.deadline_utc:
            deadline = schedule.local_text(schedule.deadline_utc)
            raise InputError(f"An extension must end after the deadline, which is {deadline}.")
        detail = f"until {schedule.local_text(until)} {schedule.time_zone}"
        if cost := _move(change, student, until, accepted):
            detail += f". {cost}"
        change.record("gave an extension", student_id, detail)


def remarks_on(database: Database, student_id: int) -> list[Message]:
    """Say what is left to do before a new extension has its effect."""
    with database.reading() as session:
        student = get_student(session, entrant_of(session, student_id))
        history, label = history_of(session, student.id), student.label
        entered = select(Submission.id, Submission.days_late).filter_by(student_id=student.id)
        remarks = [
            Message.of("days-late-stand", student=label, number=history.number(key), days=count(days or 0, "day"))
            for key, days in session.execute(entered.where(Submission.days_late > 0).order_by(Submission.id))
        ]
    if history.contender:
        remarks.append(Message.of("now-on-time", number=history.number(history.contender)))
    if history.in_doubt:
        remarks.append(Message.of("late-or-extended", student=label, number=history.number(history.in_doubt)))
    return remarks


def end(database: Database, student_id: int, actor: str, accepted: str = "") -> str:
    """End a running extension now, so that what came in under it stays on time. Returns what to tell the TA."""
    with changing(database, actor, student_id) as change:
        change.only = student_id = entrant_of(change.session, student_id)
        student, moment = get_student(change.session, student_id), now()
        if (extension_of(change.session, student_id) or moment) <= moment:
            raise InputError(f"{student.label} has no extension that is still running.")
        # Only an LMS's time that lies in the future can turn late here.
        cost = _move(change, student, moment, accepted)
        change.record("ended an extension", student_id, cost)
        kept = "What they handed in under it stays on time."
        if change.session.scalar(select(Account.id).limit(1)):
            kept = (
                "What is imported or uploaded by now stays on time. If they have newer work in the LMS, import it too. "
                "Where the LMS only marks that late, their grade waits for you to enter the days."
            )
        return f"{student.label}'s extension has ended. {cost or kept}"


def set_extension(session: Session, student_id: int, until: datetime | None) -> None:
    session.execute(delete(Extension).filter_by(student_id=student_id))
    if until:
        session.add(Extension(student_id=student_id, until=until))


def _move(change: Change, student: Student, until: datetime | None, accepted: str) -> str:
    """Move the end of the extension, and return what that costs the student."""
    before = history_of(change.session, student.id)
    set_extension(change.session, student.id, until)
    after = history_of(change.session, student.id)
    cost = _cost(student.label, before, after, change.config.points.late_penalty_a_day)
    if cost and cost != accepted:
        raise TurnsLate(cost)
    return cost


def _cost(label: str, before: History, after: History, penalty_a_day: float) -> str:
    said = []
    for submission, candidate in after.candidates.items():
        was, days = before.candidates[submission].days_late, candidate.days_late
        if was is not None and (days is None or days > was):
            late = "late" if days is None else f"{count(days, 'day')} late"
            said.append(f"Submission {after.number(submission)} of {label} becomes {late}.")
    if not said or before.expected is None or after.expected is None:
        return ""
    if after.expected != before.expected:
        new, old = after.number(after.expected), after.number(before.expected)
        said.append(f"Submission {new} then counts in place of {old}, with its own scores.")
    was, days = before.candidates[before.expected].days_late, after.candidates[after.expected].days_late
    if days is None:
        said.append(f"Each day that you then enter costs {penalty_a_day:g} points.")
    elif (points := (days - (was or 0)) * penalty_a_day) > 0:
        said.append(f"That costs {points:g} points.")
    else:
        said.append("It adds no late penalty.")
    return " ".join(said)
