"""Which scores do not rank: those that the TA excluded, and those that are held until the TA has looked."""

from collections import defaultdict

from sqlalchemy import select, true
from sqlalchemy.orm import Session

from grader.course.store.schema import (
    Edition,
    Entry,
    Exclusion,
    Job,
    Release,
    Settings,
    Source,
    StoredScore,
    Student,
    Submission,
)
from grader.homework import KINDS, PARTS, Kind, Part


class Holds:
    """In one edition. With `only` it knows of that student's submissions alone."""

    def __init__(self, session: Session, edition: Edition, only: int | None = None) -> None:
        theirs = true() if only is None else Submission.student_id == only
        self._reference = session.scalar(select(Entry.submission_id).join(Student).where(Student.is_reference))
        self._bars = self._read_bars(session, edition)
        self._released = {
            (release.submission_id, release.part, release.kind)
            for release in session.scalars(select(Release))
            if release.days == edition.days(release.part)
        }
        self._excluded: dict[int, dict[Kind, str]] = defaultdict(dict)
        suspects: set[tuple[int, Kind]] = set()
        for student, exclusion in session.execute(
            select(Submission.student_id, Exclusion).join(Exclusion).where(theirs)
        ):
            self._excluded[exclusion.submission_id][exclusion.kind] = exclusion.reason
            suspects.add((student, exclusion.kind))
        too_good = (
            select(Submission.student_id, Submission.id, StoredScore.kind, StoredScore.mse)
            .select_from(StoredScore)
            .join(Job, Job.public_walk_key == StoredScore.walk_key)
            .join(Submission)
            .where(theirs, Job.edition_key == edition.key, Submission.source == Source.UPLOAD)
            .where(StoredScore.mse < max(self._bars["public", kind] for kind in KINDS))
        )
        for student, submission, kind, mse in session.execute(too_good):
            if mse < self._bars["public", kind] and (submission, "public", kind) not in self._released:
                suspects.add((student, kind))
        # The same model in a student's other zips too, or an upload or a pick would shake off a hold or an exclusion.
        siblings = select(Submission.student_id, Submission.id).where(Submission.student_id.in_(dict(suspects)))
        self._in_doubt = {
            (submission, kind)
            for student, submission in session.execute(siblings)
            for kind in KINDS
            if (student, kind) in suspects
        }

    def excluded(self, submission_id: int) -> dict[Kind, str]:
        return self._excluded.get(submission_id, {})

    def holds(self, submission_id: int, part: Part, kind: Kind, mse: float) -> bool:
        is_decided = kind in self.excluded(submission_id) or (submission_id, part, kind) in self._released
        if is_decided or submission_id == self._reference:
            return False
        return mse < self._bars[part, kind] or (part == "public" and (submission_id, kind) in self._in_doubt)

    def _read_bars(self, session: Session, edition: Edition) -> dict[tuple[Part, Kind], float]:
        ratio = session.get_one(Settings, 1).rules.scoring.review_ratio
        job = session.scalar(select(Job).filter_by(submission_id=self._reference, edition_key=edition.key))
        bars = {}
        for part in PARTS:
            walk = job and (job.public_walk if part == "public" else job.private_walk)
            for kind in KINDS:
                reference = [score.mse for score in walk.scores if score.kind == kind] if walk else []
                bars[part, kind] = ratio * min([edition.last_price_mse(part) or 0, *reference])
        return bars
