"""Which scores do not rank before the TA has looked at them."""

from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from grader.course.store.database import insert_if_absent
from grader.course.store.tables import (
    Edition,
    Entry,
    Exclusion,
    Job,
    Release,
    Settings,
    StoredScore,
    Student,
    Submission,
)
from grader.homework import Kind, Part


class Review:
    """The holds on one part of an edition's days, by default the current one's. They are worked out when read.

    With `only` it knows of that student's submissions alone, and spares reading every score of the class.
    """

    def __init__(
        self,
        session: Session,
        settings: Settings,
        part: Part,
        edition: Edition | None = None,
        only: int | None = None,
    ) -> None:
        edition = edition or settings.edition
        self._part = part
        self._ratio = settings.review_ratio
        self._days = edition.public_days if part == "public" else edition.private_days
        walk_key = Job.public_walk_key if part == "public" else Job.private_walk_key
        references = select(Entry.submission_id).join(Student).where(Student.is_reference)
        reference = (
            select(StoredScore)
            .join(Job, walk_key == StoredScore.walk_key)
            .where(Job.submission_id.in_(references), Job.edition_key == edition.key)
        )
        self._reference = {score.kind: score.mse for score in session.scalars(reference)}
        releases = session.scalars(select(Release).filter_by(days=self._days, part=part))
        self._released = {(release.submission_id, release.kind) for release in releases}
        self._in_doubt = self._beside_a_suspect(session, edition, only) if part == "public" else set()

    def holds(self, submission_id: int, kind: Kind, mse: float, last_price_mse: float) -> bool:
        model = submission_id, kind
        return (mse < self._bar(kind, last_price_mse) or model in self._in_doubt) and model not in self._released

    def release(self, session: Session, submission_id: int, kind: Kind) -> None:
        insert_if_absent(session, Release, submission_id=submission_id, days=self._days, part=self._part, kind=kind)

    def _bar(self, kind: Kind, last_price_mse: float) -> float:
        return self._ratio * min(last_price_mse, self._reference.get(kind, last_price_mse))

    def _beside_a_suspect(self, session: Session, edition: Edition, only: int | None) -> set[tuple[int, Kind]]:
        """The same model in a student's other zips, or an upload or a pick would shake off a hold or an exclusion."""
        other = aliased(Submission)
        siblings = (other.student_id == Submission.student_id) & (other.id != Submission.id)
        excluded = select(other.id, Exclusion.kind).select_from(Exclusion).join(Submission).join(other, siblings)
        in_doubt = {(sibling, kind) for sibling, kind in session.execute(excluded)}
        last_price_mse = edition.public_last_price_mse
        # For a class, one pass over the scores is quicker than looking up each job's.
        low = aliased(StoredScore)
        low_walks = select(low.walk_key).where(low.mse < self._ratio * last_price_mse)
        too_good = (
            select(other.id, Submission.id, StoredScore.kind, StoredScore.mse)
            .select_from(Job)
            .join(StoredScore, StoredScore.walk_key == Job.public_walk_key)
            .join(Submission, Submission.id == Job.submission_id)
            .join(other, siblings)
            .where(Job.edition_key == edition.key, Submission.source == "upload")
            .where(Job.public_walk_key.in_(low_walks) if only is None else Submission.student_id == only)
            .where(StoredScore.mse < self._ratio * last_price_mse)
        )
        for sibling, suspect, kind, mse in session.execute(too_good):
            if mse < self._bar(kind, last_price_mse) and (suspect, kind) not in self._released:
                in_doubt.add((sibling, kind))
        return in_doubt
