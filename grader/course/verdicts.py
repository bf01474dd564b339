"""Conditions on a job, for queries. They look at stored results, never at the job's state."""

from functools import cache

from sqlalchemy import ColumnElement, func, or_, select
from sqlalchemy.orm import aliased

from grader.course.store.tables import Edition, Exclusion, Job, StoredPreparation, StoredScore, Submission
from grader.homework import KINDS


def has_public_score() -> ColumnElement[bool]:
    return select(StoredScore.kind).where(StoredScore.walk_key == Job.public_walk_key).correlate(Job).exists()


@cache
def has_public_verdict() -> ColumnElement[bool]:
    """All that a student waits for is there."""
    no_model = select(StoredPreparation.key).where(
        StoredPreparation.key == Job.preparation_key, StoredPreparation.bundle.is_(None)
    )
    return or_(Job.public_walk_key.is_not(None), Job.dry_run_key.is_not(None), no_model.correlate(Job).exists())


@cache
def has_final_verdict() -> ColumnElement[bool]:
    edition = aliased(Edition)
    no_private_days = Job.edition_key.in_(select(edition.key).where(edition.private_days.is_(None)))
    return has_public_verdict() & or_(Job.private_walk_key.is_not(None), ~has_public_score(), no_private_days)


def has_job(*conditions: ColumnElement[bool]) -> ColumnElement[bool]:
    """Of a submission."""
    return select(Job.id).where(Job.submission_id == Submission.id, *conditions).correlate(Submission).exists()


def needs_verdict() -> ColumnElement[bool]:
    """Of a submission. Nobody waits for one that was never read, or that the TA excluded whole."""
    excluded = select(func.count()).where(Exclusion.submission_id == Submission.id).correlate(Submission)
    return Submission.archive.is_not(None) & (excluded.scalar_subquery() < len(KINDS))
