"""The reference solution, which is graded like a hand-in."""

from grader.course import own_code
from grader.course.changes import GRADER, Change, changing
from grader.course.counting.offers import history_of, offer
from grader.course.counting.rule import Act
from grader.course.editions import task_of
from grader.course.roster.enrolment import enrol, submit
from grader.course.snapshot import snapshot
from grader.course.store.database import Database, put_blob
from grader.presets import shipped


def ensure_reference(database: Database) -> None:
    """A course keeps its reference through an upgrade, until the class is trained again."""
    if snapshot(database).reference is None:
        with changing(database, GRADER) as change:
            offer_reference(change)


def offer_reference(change: Change) -> None:
    session, name = change.session, shipped.REFERENCE_ID
    task = task_of(session, change.settings.edition, with_hidden=False)
    reference = enrol(session, name, is_reference=True)
    file_name = f"{task.assignment.hand_in.name}_{name}.zip"
    submission = submit(
        session,
        reference,
        file_name,
        put_blob(session, own_code.stored(session, own_code.REFERENCE) or task.reference()),
    )
    if history_of(session, reference.id).expected != submission.id:
        offer(session, Act.NAMED, submission.id)
