"""Everything that a board is made from, read in one light pass. Equal fields give equal boards."""

from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import and_, select, true
from sqlalchemy.orm import Session

from grader.course.ranks.review import Review
from grader.course.store.tables import (
    Edition,
    Entry,
    Exclusion,
    Job,
    Settings,
    StoredScore,
    Student,
    Submission,
)
from grader.course.verdicts import has_final_verdict, has_public_verdict
from grader.homework import Kind, Part


class Model(NamedTuple):
    walk_key: str
    kind: Kind
    mse: float
    coverage: float


class Entrant(NamedTuple):
    student_id: int
    pseudonym: str
    is_reference: bool
    settled: bool
    models: dict[Kind, Model]
    """Held ones too, but no excluded one."""
    held: set[Kind]


@dataclass(frozen=True)
class Field:
    title: str
    simulated: bool
    edition_key: str
    part: Part
    last_price_mse: float
    entrants: list[Entrant]
    """In the order of handing in."""


def read_field(session: Session, settings: Settings, edition: Edition, part: Part, only: int | None = None) -> Field:
    """The whole class, or `only` that student. The public field holds no private result and no job's state."""
    walk_key = Job.public_walk_key if part == "public" else Job.private_walk_key
    last_price = edition.public_last_price_mse if part == "public" else edition.private_last_price_mse
    assert last_price is not None
    settled = Submission.archive.is_(None) | (has_public_verdict() if part == "public" else has_final_verdict())
    rows = session.execute(
        select(Submission.id, Student.id, Student.pseudonym, Student.is_reference, settled)
        .add_columns(StoredScore.walk_key, StoredScore.kind, StoredScore.mse, StoredScore.coverage)
        .select_from(Entry)
        .join(Student, Student.id == Entry.student_id)
        .join(Submission, Submission.id == Entry.submission_id)
        .outerjoin(Job, and_(Job.submission_id == Submission.id, Job.edition_key == edition.key))
        .outerjoin(StoredScore, StoredScore.walk_key == walk_key)
        .where(true() if only is None else Entry.student_id == only)
        .order_by(Entry.submission_id)
    )
    review = Review(session, settings, part, edition, only)
    excluded = {(exclusion.submission_id, exclusion.kind) for exclusion in session.scalars(select(Exclusion))}
    # A model that was too good on the public days is in doubt on the private ones too.
    public = read_field(session, settings, edition, "public", only).entrants if part == "private" else []
    in_doubt = {(entrant.student_id, kind) for entrant in public for kind in entrant.held}

    entrants: dict[int, Entrant] = {}
    for submission, student, pseudonym, is_reference, is_settled, *score in rows:
        entrant = entrants.setdefault(student, Entrant(student, pseudonym, is_reference, bool(is_settled), {}, set()))
        model = Model(*score)
        if model.walk_key is None or (submission, model.kind) in excluded:
            continue
        entrant.models[model.kind] = model
        too_good = review.holds(submission, model.kind, model.mse, last_price) or (student, model.kind) in in_doubt
        if too_good and not is_reference:
            entrant.held.add(model.kind)
    return Field(settings.title, settings.simulated, edition.key, part, last_price, list(entrants.values()))
