"""Appends submission events, and reads them back with all that the rule needs."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any

from sqlalchemy import Select, bindparam, func, select, true
from sqlalchemy.orm import Session

from grader.config import AssignmentConfig
from grader.course.counting.conditions import has_public_verdict, is_only_checked
from grader.course.counting.lateness import Timing, days_late
from grader.course.counting.rule import Candidate, History, SubmissionEvent, Verdict
from grader.course.store.schema import (
    Action,
    Extension,
    Job,
    LmsAttempt,
    StoredScore,
    StoredSubmissionEvent,
    StoredTraining,
    Submission,
    SubmissionSource,
    now,
)
from grader.course.store.state import state_of

_TIMING = (
    *(Submission.id, Submission.archive, Submission.source, Submission.received_at, Submission.days_late),
    *(Submission.replaces, LmsAttempt.order, LmsAttempt.late, LmsAttempt.submitted_at),
)


def add_event(
    session: Session, action: Action, submission_id: int, at: datetime | None = None, found_in: str | None = None
) -> None:
    session.add(StoredSubmissionEvent(action=action, submission_id=submission_id, at=at or now(), found_in=found_in))


def history_of(session: Session, student_id: int) -> History:
    return histories(session, [student_id]).get(student_id, History([], {}))


def expected_of(session: Session, student_id: int) -> Submission | None:
    expected = history_of(session, student_id).expected
    return session.get_one(Submission, expected) if expected else None


def extension_of(session: Session, student_id: int) -> datetime | None:
    return session.scalar(select(Extension.until).filter_by(student_id=student_id))


def last_acted(session: Session, student_id: int) -> datetime | None:
    """Return when the student last uploaded or picked on the web."""
    own = select(func.max(StoredSubmissionEvent.at)).join(Submission).where(Submission.student_id == student_id)
    return session.scalar(own.where(StoredSubmissionEvent.action.in_((Action.UPLOADED, Action.PICKED))))


def histories(session: Session, among: Sequence[int] | None = None) -> dict[int, History]:
    """Return the history of these students, or of all. An event moves with its submission to another student."""
    state = state_of(session)
    config = state.config
    timed, made, results = _queries(among is None)
    values = {"among": among, "board": state.board_task_key, "current": state.task_key}
    timings: dict[tuple[int, datetime | None], list[Timing]] = defaultdict(list)
    for student, extension, *timing in session.execute(timed, values):
        timings[student, extension].append(Timing._make(timing))
    events: dict[int, list[SubmissionEvent]] = defaultdict(list)
    for student, action, submission in session.execute(made, values):
        events[student].append(SubmissionEvent(action, submission))
    verdicts = {
        submission: _verdict(len(ready) if ready else scored, config)
        for submission, scored, ready in session.execute(results, values)
    }

    found, schedule = {}, config.schedule
    for (student, extension), own in timings.items():
        late = days_late(own, schedule, extension)
        candidates = {
            item.id: Candidate(
                verdicts.get(item.id, Verdict.PENDING) if item.archive else Verdict.FAILED,
                late[item.id],
                item.lms_order or 0,
                item.is_timed,
                may_be_on_time=bool(extension) and item.is_only_marked_late and late[item.id] is None,
            )
            for item in own
        }
        found[student] = History(events[student], candidates)
    return found


@cache
def _queries(everyone: bool) -> tuple[Select[*tuple[Any, ...]], ...]:
    """Build the statements once, as that takes longer than running them."""
    among = true() if everyone else Submission.student_id.in_(bindparam("among", expanding=True))
    theirs = among & (Submission.source != SubmissionSource.DRY_RUN)
    timed = select(Submission.student_id, Extension.until, *_TIMING).select_from(Submission)
    timed = timed.outerjoin(Extension, Extension.student_id == Submission.student_id)
    made = select(Submission.student_id, StoredSubmissionEvent.action, Submission.id)
    made = made.select_from(StoredSubmissionEvent).join(Submission)
    # The board's task version has the last word. One that no board shows yet has none.
    is_shown = Job.task_key == bindparam("board")
    scored = (
        select(func.count()).where(StoredScore.backtest_key == Job.public_backtest_key).correlate(Job).scalar_subquery()
    )
    # Where there is no public split, a model that is ready after training stands in for a score.
    checked = (StoredTraining.key == Job.training_key) & StoredTraining.bundle.is_not(None) & is_only_checked()
    results = select(Job.submission_id, scored, StoredTraining.outcome["ready"]).select_from(Job).join(Submission)
    results = results.outerjoin(StoredTraining, checked).where(theirs, has_public_verdict())
    return (
        timed.outerjoin(LmsAttempt).where(theirs).order_by(Submission.id),
        made.where(theirs).order_by(StoredSubmissionEvent.id),
        results.where(is_shown | (Job.task_key != bindparam("current"))).order_by(is_shown, Job.id),
    )


def _verdict(working: int, config: AssignmentConfig) -> Verdict:
    return Verdict.COMPLETE if working == len(config.models) else Verdict.PARTIAL if working else Verdict.FAILED
