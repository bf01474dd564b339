"""How late each submission that counts is, for a whole class in one query."""

from collections import defaultdict

from sqlalchemy import select, true
from sqlalchemy.orm import Session, aliased, joinedload

from grader.course.editions import assignment_in_force
from grader.course.lateness import days_late_by_id
from grader.course.store.tables import Entry, Submission


def days_late_by_student(session: Session, only: int | None = None) -> dict[int, int]:
    counted = aliased(Submission)
    with_the_same_zip = (
        select(Entry.submission_id, Submission)
        .join(counted, counted.id == Entry.submission_id)
        .join(Submission, Submission.student_id == counted.student_id)
        .where(Submission.archive.is_not_distinct_from(counted.archive))
        .where(true() if only is None else Entry.student_id == only)
        .options(joinedload(Submission.attempt), joinedload(Submission.student))
    )
    twins: dict[int, list[Submission]] = defaultdict(list)
    for entry, submission in session.execute(with_the_same_zip):
        twins[entry].append(submission)
    schedule = assignment_in_force(session).schedule
    return {own[0].student_id: days_late_by_id(schedule, own).get(entry, 0) for entry, own in twins.items()}
