"""What follows from any change: what counts, the task version on the board, and the jobs that are due."""

from functools import cache

from sqlalchemy import ColumnElement, Select, Update, bindparam, case, func, select, true, update
from sqlalchemy.orm import Session

from grader.course.counting.conditions import (
    has_job,
    has_public_verdict,
    has_working_model,
    is_of_the_removed,
    is_wanted,
    may_count,
    takes_learning_check,
)
from grader.course.counting.events import histories
from grader.course.counting.same_report import carry_marks
from grader.course.store.schema import (
    NEVER,
    ActiveSubmission,
    AssignmentState,
    Exclusion,
    Job,
    JobState,
    Student,
    Submission,
    SubmissionSource,
    Urgency,
    now,
)
from grader.course.tasks.task_versions import has_learning_check


def recount(session: Session, state: AssignmentState, only: int | None) -> None:
    _enter(session, only)
    if state.board_task_key != state.task_key and _is_whole(session, state):
        state.board_task_key, only = state.task_key, None
        _enter(session, only)
    carry_marks(session, state, only)
    _enqueue(session, state, only)


def _enter(session: Session, only: int | None) -> None:
    due = {
        student: (counted, history.number(counted), history.candidates[counted].days_late, history.contender)
        for student, history in histories(session, None if only is None else [only]).items()
        if (counted := history.counted)
    }
    for active in session.scalars(
        select(ActiveSubmission).where(true() if only is None else ActiveSubmission.student_id == only)
    ).all():
        if due.get(active.student_id) == (active.submission_id, active.number, active.days_late, active.contender_id):
            del due[active.student_id]
        else:
            session.delete(active)
    session.flush()
    session.add_all(
        ActiveSubmission(
            student_id=student, submission_id=counted, number=number, days_late=days, contender_id=contender
        )
        for student, (counted, number, days, contender) in due.items()
    )


def _is_whole(session: Session, state: AssignmentState) -> bool:
    """Return whether the board would lose no verdict by moving to the current task version."""
    shown, current = (
        has_job(Job.task_key == key, has_public_verdict()) for key in (state.board_task_key, state.task_key)
    )
    excluded = select(func.count()).where(Exclusion.submission_id == Submission.id).correlate(Submission)
    lost = select(Submission.id).join(ActiveSubmission, ActiveSubmission.submission_id == Submission.id)
    lost = lost.where(shown, ~current, ~is_of_the_removed(Submission.id))
    return session.scalar(lost.where(excluded.scalar_subquery() < len(state.config.models)).limit(1)) is None


def _enqueue(session: Session, state: AssignmentState, only: int | None) -> None:
    is_closed = state.closed_at is not None
    new, updates = _queueing(only is None, is_closed, is_closed and has_learning_check(state))
    values = {"only": only, "current": state.task_key}
    session.add_all(
        Job(submission_id=submission, task_key=state.task_key, state=JobState.QUEUED)
        for submission in session.scalars(new, values).all()
    )
    session.flush()
    for statement in updates:
        session.execute(statement, values | {"now": now()}, execution_options={"synchronize_session": False})


@cache
def _queueing(everyone: bool, is_closed: bool, checks_learning: bool) -> tuple[Select[int], list[Update]]:
    """Build a query for the submissions that lack a job, and the updates that bring the jobs up to date."""
    among, entered = (
        true() if everyone else table.student_id == bindparam("only") for table in (Submission, ActiveSubmission)
    )
    current, counts = Job.task_key == bindparam("current"), may_count(Submission.id, entered)
    due = counts | ((Submission.source != SubmissionSource.STAFF) & ~has_job(has_public_verdict()))
    is_finalist = counts & (Submission.source == SubmissionSource.STAFF)
    if is_closed:
        is_finalist |= Submission.id.in_(select(ActiveSubmission.submission_id).where(entered))
    else:
        due |= Submission.source == SubmissionSource.UPLOAD  # A student picks among scores on the same days.
    new = select(Submission.id).where(among, due, Submission.archive.is_not(None), ~has_job(current))
    new = new.where(~is_of_the_removed(Submission.id))

    jobs = update(Job).where(Job.submission_id.in_(select(Submission.id).where(among)))
    again = jobs.where(current, Job.state == JobState.DONE).values(
        state=JobState.QUEUED, available_at=bindparam("now"), faults=0
    )
    promoted = ~Job.with_private & Job.submission_id.in_(select(Submission.id).where(among, is_finalist))
    updates = [again.where(promoted), jobs.where(current, promoted).values(with_private=True)]
    if checks_learning:
        updates.append(again.where(takes_learning_check(), Job.learning_key.is_(None), has_working_model()))
    return new.order_by(Submission.id), [*updates, _lining_up(jobs, among, entered)]


def _lining_up(jobs: Update, among: ColumnElement[bool], entered: ColumnElement[bool]) -> Update:
    """A hand-in's first verdict comes before any rescoring. Nobody awaits an old upload that is only being rescored."""
    counts = may_count(Job.submission_id, entered)
    is_fresh = Job.submission_id.in_(select(Submission.id).where(among, ~has_job(has_public_verdict())))
    urgency = case(
        (Job.state.in_((JobState.DONE, JobState.ERROR)) | ~is_wanted(entered), None),
        (is_fresh, Urgency.AWAITED.value),
        (counts & ~has_public_verdict(), Urgency.RESCORING.value),
        (counts, Urgency.COUNTS.value),
        else_=Urgency.OLD_UPLOAD.value,
    )
    theirs = select(Student.served_at).join(Submission).where(Submission.id == Job.submission_id).correlate(Job)
    served_at = func.coalesce(theirs.scalar_subquery(), NEVER)
    is_stale = Job.urgency.is_distinct_from(urgency) | (Job.urgency.is_not(None) & (Job.served_at != served_at))
    return jobs.where(is_stale).values(urgency=urgency, served_at=served_at)
