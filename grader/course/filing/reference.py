"""The reference solution, which is graded like a hand-in."""

from grader.course.changes import GRADER, Change, changing
from grader.course.counting.offers import history_of, offer
from grader.course.counting.rule import Act
from grader.course.filing import shipped
from grader.course.roster.enrolment import enrol, submit
from grader.course.snapshot import snapshot
from grader.course.store.database import Database, put_blob
from grader.errors import InputError
from grader.intake import zip_folder


def ensure_reference(database: Database) -> None:
    """A course keeps its reference through an upgrade, until the class is trained again."""
    if snapshot(database).reference is None:
        with changing(database, GRADER) as change:
            offer_reference(change)


def offer_reference(change: Change) -> None:
    session, name = change.session, shipped.REFERENCE_ID
    if not shipped.REFERENCE.is_dir():
        raise InputError(
            "This is the students' copy of the grader. It has no reference solution, so it runs no course."
        )
    reference = enrol(session, name, is_reference=True)
    submission = submit(session, reference, f"hw4_{name}.zip", put_blob(session, zip_folder(shipped.REFERENCE)))
    if history_of(session, reference.id).expected != submission.id:
        offer(session, Act.NAMED, submission.id)
