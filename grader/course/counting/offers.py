"""The append-only list of offers, and reading it back with all that the rule needs."""

from collections import defaultdict
from datetime import datetime

from sqlalchemy import func, select, true
from sqlalchemy.orm import Session

from grader.assignment import Assignment
from grader.course.counting.lateness import Timing, days_late
from grader.course.counting.rule import Act, Candidate, History, Offer, Verdict
from grader.course.jobs.conditions import has_public_verdict
from grader.course.store.schema import (
    Attempt,
    Job,
    Settings,
    Source,
    StoredOffer,
    StoredScore,
    Student,
    Submission,
    now,
)

_TIMING = (
    *(Submission.id, Submission.archive, Submission.source, Submission.received_at, Submission.days_late),
    *(Submission.replaces, Attempt.order, Attempt.late, Attempt.submitted_at),
)


def offer(
    session: Session, act: Act, submission_id: int, at: datetime | None = None, found_in: str | None = None
) -> None:
    session.add(StoredOffer(act=act, submission_id=submission_id, at=at or now(), found_in=found_in))


def history_of(session: Session, student_id: int) -> History:
    return histories(session, student_id).get(student_id, History([], {}))


def expected_of(session: Session, student_id: int) -> Submission | None:
    expected = history_of(session, student_id).expected
    return session.get_one(Submission, expected) if expected else None


def last_acted(session: Session, student_id: int) -> datetime | None:
    """When the student last uploaded or picked on the web."""
    own = select(func.max(StoredOffer.at)).join(Submission).where(Submission.student_id == student_id)
    return session.scalar(own.where(StoredOffer.act.in_((Act.UPLOADED, Act.PICKED))))


def histories(session: Session, only: int | None = None) -> dict[int, History]:
    """By student. An offer belongs to a submission, so it follows when that moves to another student."""
    settings = session.get_one(Settings, 1)
    rules = settings.rules
    theirs = (true() if only is None else Submission.student_id == only) & (Submission.source != Source.DRY_RUN)
    timings: dict[tuple[int, datetime | None], list[Timing]] = defaultdict(list)
    rows = (
        select(Student.id, Student.extension_until, *_TIMING).select_from(Submission).join(Student).outerjoin(Attempt)
    )
    for student, extension, *timing in session.execute(rows.where(theirs).order_by(Submission.id)):
        timings[student, extension].append(Timing._make(timing))

    offers: dict[int, list[Offer]] = defaultdict(list)
    made = select(Submission.student_id, StoredOffer.act, Submission.id).select_from(StoredOffer).join(Submission)
    for student, act, submission in session.execute(made.where(theirs).order_by(StoredOffer.id)):
        offers[student].append(Offer(act, submission))

    # The board's edition has the last word. One that no board shows yet has none.
    scored = select(func.count()).where(StoredScore.walk_key == Job.public_walk_key).correlate(Job).scalar_subquery()
    results = (
        select(Job.submission_id, scored)
        .join(Submission)
        .where(theirs, has_public_verdict())
        .where(Job.edition_key.not_in({settings.edition_key} - {settings.board_edition_key}))
        .order_by(Job.edition_key == settings.board_edition_key, Job.id)
    )
    verdicts = {submission: _verdict(models, rules) for submission, models in session.execute(results)}

    found, schedule = {}, rules.schedule
    for (student, extension), own in timings.items():
        late = days_late(own, schedule, extension)
        candidates = {
            item.id: Candidate(
                verdicts.get(item.id, Verdict.PENDING) if item.archive else Verdict.FAILED,
                late[item.id],
                item.lms_order or 0,
                item.is_timed,
            )
            for item in own
        }
        found[student] = History(offers[student], candidates)
    return found


def _verdict(scored: int, rules: Assignment) -> Verdict:
    return Verdict.COMPLETE if scored == len(rules.models) else Verdict.PARTIAL if scored else Verdict.FAILED
