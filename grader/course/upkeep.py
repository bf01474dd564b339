"""What follows from a change: the jobs that are now due, and the edition that each board shows."""

from sqlalchemy import ColumnElement, func, select, true, update
from sqlalchemy.orm import Session, aliased

from grader.course.counting import recount, recount_all
from grader.course.store.database import insert_if_absent
from grader.course.store.tables import Entry, Job, Settings, Submission, now
from grader.course.verdicts import has_final_verdict, has_job, has_public_verdict, needs_verdict


def lock_course(session: Session) -> Settings:
    """Call it first in a transaction. Quotas, the close and the choice of entries then change one at a time."""
    return session.get_one(Settings, 1, with_for_update=True)


def settle(session: Session, student_id: int | None = None) -> None:
    """Safe to repeat. With a student, only their entry can have changed."""
    settings = lock_course(session)
    if student_id is None:
        recount_all(session)
    else:
        recount(session, student_id)
    if _is_whole(session, settings.board_edition_key, settings.edition_key):
        settings.board_edition_key = settings.edition_key
        recount_all(session)
        student_id = None
    _enqueue(session, settings, true() if student_id is None else Submission.student_id == student_id)
    if settings.final_edition_key not in (None, settings.edition_key) and not outstanding(session, settings):
        settings.final_edition_key = settings.edition_key


def outstanding(session: Session, settings: Settings) -> int:
    return session.scalars(select(func.count(Submission.id)).where(is_outstanding(settings))).one()


def is_outstanding(settings: Settings) -> ColumnElement[bool]:
    """Submissions that a final board waits for: those that count, and uploads that may yet come to."""
    current = Job.edition_key == settings.edition_key
    unscored = is_counted() & ~has_job(current, has_final_verdict())
    filed = aliased(Submission)
    filed_later = (filed.source == "staff") & (filed.offered_at > Submission.offered_at)
    picked_by_ta = filed.picked_at >= (settings.closed_at or now())
    displaced = select(filed.id).where(filed.student_id == Submission.student_id, filed_later | picked_by_ta)
    unseen = (Submission.source == "upload") & ~has_job(has_public_verdict()) & ~displaced.exists()
    return needs_verdict() & (unscored | unseen)


def is_counted() -> ColumnElement[bool]:
    return Submission.id.in_(select(Entry.submission_id))


def _is_whole(session: Session, shown: str, current: str) -> bool:
    """Whether another edition is current, and no verdict on the board would be lost by moving to it."""
    if shown == current:
        return False
    lost = has_job(Job.edition_key == shown, has_public_verdict()) & ~has_job(
        Job.edition_key == current, has_public_verdict()
    )
    waited_for = select(Submission.id).where(is_counted(), needs_verdict(), lost).limit(1)
    return session.scalar(waited_for) is None


def _enqueue(session: Session, settings: Settings, among: ColumnElement[bool]) -> None:
    current = Job.edition_key == settings.edition_key
    unanswered = (Submission.source != "staff") & ~has_job(has_public_verdict())
    due = is_counted() | unanswered
    if not settings.closed_at:
        due |= Submission.source == "upload"  # A student picks among scores on the same days.
    new = select(Submission.id).where(among, due, Submission.archive.is_not(None), ~has_job(current))
    for submission in session.scalars(new.order_by(Submission.id)).all():
        insert_if_absent(session, Job, submission_id=submission, edition_key=settings.edition_key, state="queued")

    finalists = select(Submission.id).where(among, is_counted())
    if not settings.closed_at:
        finalists = finalists.where(Submission.source == "staff")
    promoted = current, ~Job.with_private, Job.submission_id.in_(finalists)
    quietly = {"synchronize_session": False}
    reopened = update(Job).where(*promoted, Job.state == "done").values(state="queued", available_at=now(), faults=0)
    session.execute(reopened, execution_options=quietly)
    session.execute(update(Job).where(*promoted).values(with_private=True), execution_options=quietly)
