"""What follows from any change: the submission that counts, the edition on the board, and the jobs that are due."""

from sqlalchemy import ColumnElement, func, select, true, update
from sqlalchemy.orm import Session

from grader.course.counting.offers import histories
from grader.course.jobs.conditions import has_job, has_public_score, has_public_verdict, may_count, takes_learning_check
from grader.course.learning import has_learning_check
from grader.course.store.schema import Entry, Exclusion, Job, JobState, Settings, Source, Submission, now


def recount(session: Session, settings: Settings, only: int | None) -> None:
    _enter(session, only)
    if settings.board_edition_key != settings.edition_key and _is_whole(session, settings):
        settings.board_edition_key, only = settings.edition_key, None
        _enter(session, only)
    _enqueue(session, settings, true() if only is None else Submission.student_id == only)


def _enter(session: Session, only: int | None) -> None:
    due = {
        student: (counted, history.number(counted), history.candidates[counted].days_late, history.contender)
        for student, history in histories(session, only).items()
        if (counted := history.counted)
    }
    for entry in session.scalars(select(Entry).where(true() if only is None else Entry.student_id == only)).all():
        if due.get(entry.student_id) == (entry.submission_id, entry.number, entry.days_late, entry.contender_id):
            del due[entry.student_id]
        else:
            session.delete(entry)
    session.flush()
    session.add_all(
        Entry(student_id=student, submission_id=counted, number=number, days_late=days, contender_id=contender)
        for student, (counted, number, days, contender) in due.items()
    )


def _is_whole(session: Session, settings: Settings) -> bool:
    """Whether the board would lose no verdict by moving to the current edition."""
    shown, current = (
        has_job(Job.edition_key == key, has_public_verdict())
        for key in (settings.board_edition_key, settings.edition_key)
    )
    excluded = select(func.count()).where(Exclusion.submission_id == Submission.id).correlate(Submission)
    lost = select(Submission.id).join(Entry, Entry.submission_id == Submission.id).where(shown, ~current)
    return session.scalar(lost.where(excluded.scalar_subquery() < len(settings.rules.models)).limit(1)) is None


def _enqueue(session: Session, settings: Settings, among: ColumnElement[bool]) -> None:
    current = Job.edition_key == settings.edition_key
    due = may_count(Submission.id) | ((Submission.source != Source.STAFF) & ~has_job(has_public_verdict()))
    is_finalist = may_count(Submission.id) & (Submission.source == Source.STAFF)
    if settings.closed_at:
        is_finalist |= Submission.id.in_(select(Entry.submission_id))
    else:
        due |= Submission.source == Source.UPLOAD  # A student picks among scores on the same days.
    new = select(Submission.id).where(among, due, Submission.archive.is_not(None), ~has_job(current))
    session.add_all(
        Job(submission_id=submission, edition_key=settings.edition_key, state=JobState.QUEUED)
        for submission in session.scalars(new.order_by(Submission.id)).all()
    )

    promoted = Job.submission_id.in_(select(Submission.id).where(among, is_finalist))
    jobs = update(Job).where(current, ~Job.with_private, promoted).execution_options(synchronize_session=False)
    session.execute(jobs.filter_by(state=JobState.DONE).values(state=JobState.QUEUED, available_at=now(), faults=0))
    session.execute(jobs.values(with_private=True))
    if settings.closed_at and has_learning_check(settings):
        theirs = Job.submission_id.in_(select(Submission.id).where(among))
        owing = update(Job).where(current, theirs, takes_learning_check(), Job.learning_key.is_(None))
        again = owing.filter_by(state=JobState.DONE).values(state=JobState.QUEUED, available_at=now(), faults=0)
        session.execute(again.where(has_public_score()).execution_options(synchronize_session=False))
