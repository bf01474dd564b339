"""What the TA decides about a submission. `number` is the one that they looked at; None takes whichever counts."""

from sqlalchemy import delete, select

from grader.config import AssignmentConfig
from grader.course.changes import Change, changing
from grader.course.counting.events import add_event, history_of
from grader.course.counting.rule import History, Verdict
from grader.course.marking.marks import tidy_reason
from grader.course.people.enrolment import get_student
from grader.course.results.holds import Holds
from grader.course.results.outcomes import outcome_of
from grader.course.store.database import Database, insert_if_absent
from grader.course.store.schema import Action, ActiveSubmission, Exclusion, Job, Release, Submission
from grader.errors import InputError
from grader.terms import ModelName
from grader.wording.plural import count

_MOST_DAYS_LATE = 365


def parse_model(text: str, config: AssignmentConfig) -> ModelName:
    for model in config.models:
        if model.casefold() == text.strip().casefold():
            return model
    raise InputError(f"Choose the model: {' or '.join(config.models)}.")


def exclude(
    database: Database, student_id: int, model: ModelName | None, reason: str, by: str, number: int | None = None
) -> int:
    """Takes one model of the submission that counts out of every ranking, or with None all. Returns its number."""
    reason = tidy_reason(reason, needed_for="An exclusion")
    with changing(database, by, student_id) as change:
        active, models = _counted(change, student_id, number), [model] if model else change.config.models
        for each in models:
            change.session.merge(Exclusion(submission_id=active.submission_id, model=each, reason=reason))
        change.record("excluded a score", student_id, f"{' and '.join(models)} of submission {active.number}: {reason}")
        return active.number


def release(
    database: Database,
    student_id: int,
    by: str,
    model: ModelName | None = None,
    number: int | None = None,
    lift_exclusion: bool = True,
) -> list[str]:
    """Lets scores of the submission that counts rank, and returns which.

    With no `model`, it releases the held scores, or the excluded ones if none is held.
    """
    with changing(database, by, student_id) as change:
        active = _counted(change, student_id, number)
        models = [model] if model else [*change.config.models]
        released = _release_held(change, active, models)
        if lift_exclusion and (model or not released):
            own = Exclusion.submission_id == active.submission_id, Exclusion.model.in_(models)
            lifted = change.session.scalars(delete(Exclusion).where(*own).returning(Exclusion.model)).all()
            released += [f"excluded {each} score" for each in lifted] + _release_held(change, active, [*lifted])
        if released:
            change.record("released a score", student_id, f"Submission {active.number}: {', '.join(released)}")
        return released


def pick(database: Database, student_id: int, number: int | None, by: str) -> None:
    """Makes that submission count, until a later hand-in beats it. None leaves the choice to the rule again."""
    with changing(database, by, student_id) as change:
        history = history_of(change.session, get_student(change.session, student_id).id)
        if number is None:
            if history.decision:
                add_event(change.session, Action.UNPICKED, history.decision.submission)
                change.record("unpicked", student_id, f"submission {history.number(history.decision.submission)}")
            return
        submission = _numbered(change, student_id, history, number)
        if history.candidates[submission.id].verdict is Verdict.FAILED:
            raise InputError(f"No model of submission {number} has a score, so it cannot be picked.")
        add_event(change.session, Action.NAMED, submission.id)
        change.record("picked", student_id, f"submission {number}")


def set_days_late(database: Database, student_id: int, days: int | None, by: str, number: int | None = None) -> str:
    """Overrule the clock or the LMS, or with None go back to them. Return what came of it, in words."""
    with changing(database, by, student_id) as change:
        return record_days_late(change, student_id, days, number)


def record_days_late(change: Change, student_id: int, days: int | None, number: int | None) -> str:
    if days is not None and not 0 <= days <= _MOST_DAYS_LATE:
        raise InputError(f"The days late must be from 0 to {_MOST_DAYS_LATE}.")
    earlier = history_of(change.session, student_id)
    if number is None:
        active = _counted(change, student_id, None)
        awaited = earlier.in_doubt if days is not None and active.days_late is not None else None
        number = earlier.number(awaited) if awaited else active.number
    _numbered(change, student_id, earlier, number).days_late = days
    entered = "as late as the clock or the LMS says" if days is None else f"{count(days, 'day')} late"
    words, history = f"Submission {number} is {entered}.", history_of(change.session, student_id)
    if history.expected and history.expected != earlier.expected:
        words += f" So submission {history.number(history.expected)} counts now, unless you pick another."
    change.record("set the days late", student_id, words)
    return words


def _release_held(change: Change, active: ActiveSubmission, models: list[ModelName]) -> list[str]:
    session, state, released = change.session, change.state, []
    # Students may still be looking at the board of an earlier task version.
    shown = Job.task_key.in_((state.task_key, state.board_task_key))
    for job in session.scalars(select(Job).where(Job.submission_id == active.submission_id, shown)).all():
        outcome = outcome_of(job.submission, job, Holds(session, job.task_version, active.student_id))
        for model in models:
            for split in (split for split, score in outcome.of(model).items() if score.held):
                which = {"submission_id": active.submission_id, "split": split, "model": model}
                insert_if_absent(session, Release, hidden_file=job.task_version.file_of(split), **which)
                released.append(f"{model} score on the {split} data")
    return list(dict.fromkeys(released))


def _counted(change: Change, student_id: int, number: int | None) -> ActiveSubmission:
    label = get_student(change.session, student_id).label
    active = change.session.scalar(select(ActiveSubmission).filter_by(student_id=student_id))
    if active is None:
        raise InputError(f"{label} has not handed in.")
    if number not in (None, active.number):
        raise InputError(
            f"Nothing was changed: {label}'s submission {active.number} counts now, not {number}. Read that."
        )
    return active


def _numbered(change: Change, student_id: int, history: History, number: int) -> Submission:
    own = list(history.candidates)
    if not 1 <= number <= len(own):
        label = get_student(change.session, student_id).label
        raise InputError(f"{label} has {count(len(own), 'submission')}, and none with the number {number}.")
    return change.session.get_one(Submission, own[number - 1])
