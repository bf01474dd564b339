"""Which submission counts, for a student who uploads. docs/course.md gives the rule."""

from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from grader.course.editions import assignment_in_force
from grader.course.lateness import days_late_by_id
from grader.course.store.tables import Job, Settings, Submission
from grader.course.submissions import set_entry
from grader.course.verdicts import has_public_score, has_public_verdict

_FAILED, _WAITING, _SCORED = range(3)


class Candidates:
    """One student's submissions. Only public results have a say, and only those that a board has shown."""

    def __init__(self, session: Session, student_id: int) -> None:
        own = select(Submission).filter_by(student_id=student_id).where(Submission.source != "dry-run")
        self.all = list(session.scalars(own.options(selectinload(Submission.attempt))))
        self.days_late = days_late_by_id(assignment_in_force(session).schedule, self.all)
        settings = session.get_one(Settings, 1)
        not_shown_yet = {settings.edition_key} - {settings.board_edition_key}
        verdicts = (
            select(Job.submission_id, has_public_score())
            .join(Submission)
            .where(Submission.student_id == student_id, has_public_verdict())
            .where(Job.edition_key.not_in(not_shown_yet))
        )
        self._merit = {item.id: _FAILED for item in self.all if item.archive is None}
        # A score in any edition will do, so that new hidden days never change which submission counts.
        for key, scored in session.execute(verdicts):
            self._merit[key] = _SCORED if scored else self._merit.get(key, _FAILED)

    def choice(self, on_time_only: bool = False) -> Submission | None:
        pool = [item for item in self.all if not (on_time_only and self.days_late[item.id])]
        filed = max((item for item in pool if item.source == "staff" and item.offered_at), key=_offered, default=None)
        since = _offered(filed) if filed else datetime.min
        if picks := [item for item in pool if item.picked_at and item.picked_at > since]:
            return max(picks, key=lambda item: item.picked_at or since)
        later = [item for item in pool if item.source == "upload" and _offered(item) > since]
        return max([*later, filed] if filed else later, key=self._claim, default=None)

    def has_failed(self, submission: Submission) -> bool:
        return self._merit.get(submission.id) == _FAILED

    def _claim(self, item: Submission) -> tuple[bool, int, datetime, int]:
        return not self.days_late[item.id], self._merit.get(item.id, _WAITING), _offered(item), item.id


def recount(session: Session, student_id: int) -> None:
    """Call it after anything that the rule reads has changed, such as an extension."""
    candidates = Candidates(session, student_id)
    if any(item.source == "upload" or item.picked_at for item in candidates.all) and (choice := candidates.choice()):
        set_entry(session, choice)


def recount_all(session: Session) -> None:
    for student_id in session.scalars(select(Submission.student_id).filter_by(source="upload").distinct()).all():
        recount(session, student_id)


def _offered(submission: Submission) -> datetime:
    return submission.offered_at or submission.received_at
