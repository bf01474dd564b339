"""Deadlines, and how late a submission is."""

import math
from collections import defaultdict
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.assignment import Schedule
from grader.course.editions import assignment_in_force
from grader.course.store.tables import Student, Submission


def deadline_of(schedule: Schedule, student: Student) -> datetime | None:
    """An extension never shortens, and means nothing where there is no deadline."""
    deadline = schedule.deadline_utc
    return max(deadline, student.extension_until or deadline) if deadline else None


def days_late(session: Session, submission: Submission) -> int:
    """Started days."""
    same = select(Submission).filter_by(student_id=submission.student_id, archive=submission.archive)
    twins = list(session.scalars(same)) if submission.source == "upload" else [submission]
    return days_late_by_id(assignment_in_force(session).schedule, twins).get(submission.id, 0)


def days_late_by_id(schedule: Schedule, submissions: list[Submission]) -> dict[int, int]:
    """For one student's submissions. An upload is no later than the same zip is known to have been handed in."""
    days = {item: _days_late(schedule, item) for item in submissions if item.source != "dry-run"}
    known: dict[str | None, list[int]] = defaultdict(list)
    for item in days:
        filed = _days_after(deadline_of(schedule, item.student), item.received_at)
        known[item.archive].append(days[item] if item.attempt else filed)
    return {item.id: min(known[item.archive]) if item.source == "upload" else days[item] for item in days}


def _days_late(schedule: Schedule, submission: Submission) -> int:
    deadline = deadline_of(schedule, submission.student)
    if submission.source == "upload":
        return _days_after(deadline, submission.received_at)
    # When the TA filed a zip says nothing of when it was handed in, and an LMS knows of extensions that we do not.
    attempt = submission.attempt
    if attempt is None or attempt.late is False:
        return 0
    extension = submission.student.extension_until
    if attempt.submitted_at and (due := deadline or extension):
        return _days_after(due, schedule.to_utc(datetime.fromisoformat(attempt.submitted_at)))
    return int(bool(attempt.late) and not extension)


def _days_after(deadline: datetime | None, moment: datetime) -> int:
    return max(0, math.ceil((moment - deadline) / timedelta(days=1))) if deadline else 0
