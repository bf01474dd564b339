"""Which scores do not rank: those that the TA excluded, and those that are held until the TA has looked."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from sqlalchemy import ColumnElement, select, true
from sqlalchemy.orm import Session, aliased

from grader.course.ranks.yardsticks import REFERENCE_SUBMISSION, Yardstick
from grader.course.store.schema import Edition, Exclusion, Job, Release, Settings, Source, StoredScore, Submission
from grader.terms import Kind, Part


class Holds:
    """In one edition. With `only` it knows of that student's submissions alone."""

    def __init__(self, session: Session, edition: Edition, only: int | None = None) -> None:
        theirs = true() if only is None else Submission.student_id == only
        self._session, self._edition = session, edition
        self._reference = session.scalar(REFERENCE_SUBMISSION)
        rules = session.get_one(Settings, 1).rules
        self.kinds, self._minds_files = rules.models, rules.scoring.review_ratio == "auto"
        self._yardstick = cache(lambda edition, part: Yardstick(session, edition, part))
        self._released = {(it.submission_id, it.days, it.part, it.kind) for it in session.scalars(select(Release))}
        self._excluded: dict[int, dict[Kind, str]] = defaultdict(dict)
        suspects = set(self._suspect_uploads(theirs))
        for student, exclusion in session.execute(
            select(Submission.student_id, Exclusion).join(Exclusion).where(theirs)
        ):
            self._excluded[exclusion.submission_id][exclusion.kind] = exclusion.reason
            suspects.add((student, exclusion.kind))
        # The same model in a student's other zips too, or an upload or a pick would shake off a hold or an exclusion.
        siblings = select(Submission.student_id, Submission.id).where(Submission.student_id.in_(dict(suspects)))
        self._in_doubt = {
            (submission, kind)
            for student, submission in session.execute(siblings)
            for kind in self.kinds
            if (student, kind) in suspects
        }

    def excluded(self, submission_id: int) -> dict[Kind, str]:
        return self._excluded.get(submission_id, {})

    def holds(self, job: Job, part: Part, kind: Kind, walk_key: str, error: float) -> bool:
        submission = job.submission_id
        is_released = (submission, self._edition.days(part), part, kind) in self._released
        if is_released or kind in self.excluded(submission) or submission == self._reference:
            return False
        is_in_doubt = part == "public" and (submission, kind) in self._in_doubt
        ships_prices = self._minds_files and job.ships_prices == part
        return is_in_doubt or ships_prices or self._yardstick(self._edition, part).is_too_good(walk_key, kind, error)

    def _suspect_uploads(self, theirs: ColumnElement[bool]) -> Iterator[tuple[int, Kind]]:
        """Students and models. An upload that was not scored in this edition is judged where it was."""
        here, any_score = aliased(Job), aliased(StoredScore)
        scored_here = select(here.submission_id).where(
            here.edition_key == self._edition.key, here.public_walk_key.is_not(None)
        )
        speaks = (Job.edition_key == self._edition.key) | Job.submission_id.not_in(scored_here)
        scores = (
            select(Submission.student_id, Submission.id, Job.ships_prices, StoredScore)
            .select_from(StoredScore)
            .join(Job, Job.public_walk_key == StoredScore.walk_key)
            .join(Submission)
            .where(theirs, speaks, Submission.source == Source.UPLOAD)
        )
        editions = select(Edition).where(scores.where(Job.edition_key == Edition.key).correlate(Edition).exists())
        for edition in self._session.scalars(editions).all():
            yardstick = self._yardstick(edition, "public")
            low = select(any_score.walk_key).where(any_score.error < max(map(yardstick.bar, self.kinds)))
            odd = Job.public_walk_key.in_(low) | (Job.ships_prices == "public")
            for student, submission, ships, score in self._session.execute(
                scores.where(odd, Job.edition_key == edition.key)
            ).all():
                if (submission, edition.public_days, "public", score.kind) not in self._released and (
                    (self._minds_files and ships == "public")
                    or yardstick.is_too_good(score.walk_key, score.kind, score.error)
                ):
                    yield student, score.kind
