"""Queues the published grades for the LMS's gradebook.

Each cell of the gradebook has one delivery, which a newer score replaces. So no older score is left to be sent.
"""

from collections.abc import Collection
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.changes import changing
from grader.course.grades.points import Grade, Gradebook
from grader.course.lti.registering import connected, link_of
from grader.course.outbox.deliveries import deliveries_where, enqueue
from grader.course.people.identities import WORKS
from grader.course.publishing.results import latest_gradebook
from grader.course.store.database import Database, key_of
from grader.course.store.schema import (
    Admission,
    AssignmentState,
    Delivery,
    DeliveryState,
    Identity,
    IdentityKind,
    LtiContext,
    LtiLink,
    OutsideAccount,
    Student,
    now,
)
from grader.course.store.scope import scoped_to
from grader.course.store.state import state_of
from grader.errors import InputError
from grader.wording.plural import count

KIND = "score"
PROVISIONAL = "This grade is provisional, and may still change."
NOT_ARRIVED = (DeliveryState.WAITING, DeliveryState.FAILED, DeliveryState.DROPPED)


@dataclass(frozen=True)
class Score:
    """Without points, it empties the cell."""

    points: float | None
    maximum: float = 0
    comment: str = ""

    @classmethod
    def of(cls, grade: Grade, book: Gradebook) -> "Score":
        if grade.total is None:
            return cls(None)
        return cls(grade.total, book.maximum, f"{'' if book.final else PROVISIONAL}\n\n{grade.comment}".strip())

    @classmethod
    def in_delivery(cls, delivery: Delivery) -> "Score":
        return cls(**delivery.payload["score"])


def queue(session: Session, again: Collection[DeliveryState] = NOT_ARRIVED) -> int:
    """Queue what has changed for the session's assignment, and what is in one of the states `again`.

    The assignment must be published and locked. Return how many scores were queued.
    """
    if connected(session) is None:
        return 0
    book, cells, earlier = latest_gradebook(session), cells_of(session), deliveries_by_cell(session)
    queued = 0
    for grade, cell in ((it, cell) for it in book.grades for cell in cells.get(it.student_id, ())):
        score, last = Score.of(grade, book), earlier.pop(cell, None)
        if last is None and score.points is None:
            continue  # Whatever the cell holds was typed into the LMS.
        if last and Score.in_delivery(last) == score and last.state not in again:
            continue
        payload = {
            "cell": cell,
            "student_id": grade.student_id,
            "score": asdict(score),
            "earliest": _earliest_timestamp(last).isoformat(),
        }
        enqueue(session, KIND, payload, topic=cell)
        queued += 1
    for obsolete in earlier.values():
        if obsolete.state in again and obsolete.state is not DeliveryState.SENT:
            obsolete.state = DeliveryState.DROPPED
    return queued


def catch_up(session: Session) -> None:
    """Queue the published grades for which a link or an LTI user ID has only now arrived, in every assignment."""
    for state in session.scalars(select(AssignmentState).order_by(AssignmentState.id).with_for_update()).all():
        if state.published_at:
            with scoped_to(session, state.id):
                queue(session, again=[DeliveryState.DROPPED])


def send_again(database: Database, by: str, everything: bool = False) -> int:
    """Queue what has not arrived or, with `everything`, all the grades. Return how many those are."""
    with changing(database, by) as change:
        if obstacle := why_none_is_sent(change.session):
            raise InputError(obstacle)
        if queued := queue(change.session, list(DeliveryState) if everything else NOT_ARRIVED):
            change.record("queued grades for the LMS again", detail=f"{count(queued, 'grade')}.")
        return queued


def why_none_is_sent(session: Session) -> str | None:
    if connected(session) is None:
        return "No course in an LMS is connected to this one."
    if not state_of(session).published_at:
        return "Grades go to the LMS only while they are published."
    if _is_paused(session):
        return "The course was restored from a backup. An instructor must first allow the LMS's accounts again."
    if (link := link_of(session)) is None:
        return "This assignment has no link in the LMS yet. Add one there and open it, and the grades follow."
    if not _column_of(link):
        return (
            "The LMS takes no grades through this assignment's link. "
            "Turn on the tool's grade service there and open the link again, and the grades follow."
        )
    return None


def cells_of(session: Session) -> dict[int, dict[str, str]]:
    """Return where each student's grade goes, by `student_id`: the key of each cell, with its LTI user ID."""
    context, link = connected(session), link_of(session)
    if not (context and link and (column := _column_of(link))) or _is_paused(session):
        return {}
    removed = removed_ids(session)
    cells: dict[int, dict[str, str]] = {}
    for student_id, user_id in user_ids(session, context):
        if student_id not in removed:
            cells.setdefault(student_id, {})[key_of({"column": column, "user": user_id})] = user_id
    return cells


def user_ids(session: Session, context: LtiContext) -> list[tuple[int, str]]:
    """List each `student_id` with its LTI user ID. An instructor may have tied two users to one student."""
    known = select(Identity).filter_by(kind=IdentityKind.LTI, issuer=context.platform.issuer).where(WORKS)
    return [
        (it.student_id, it.subject) for it in session.scalars(known.order_by(Identity.id)) if it.student_id is not None
    ]


def removed_ids(session: Session) -> set[int]:
    return set(session.scalars(select(Student.id).where(Student.removed_at.is_not(None))))


def deliveries_by_cell(session: Session) -> dict[str, Delivery]:
    return {delivery.payload["cell"]: delivery for delivery in deliveries_where(session, Delivery.kind == KIND)}


def _is_paused(session: Session) -> bool:
    paused = select(OutsideAccount.id).filter_by(kind=IdentityKind.LTI, admission=Admission.PAUSED)
    return session.scalar(paused.limit(1)) is not None


def _column_of(link: LtiLink) -> str | None:
    """Name the link's column, even where the LMS has not said its address. Return None if it takes no scores."""
    may = {scope.rpartition("/")[2] for scope in link.scopes}
    if "score" not in may:
        return None
    if not link.line_item_url and link.line_items_url and may & {"lineitem", "lineitem.readonly"}:
        return f"{link.line_items_url} {link.resource_link_id}"
    return link.line_item_url


def _earliest_timestamp(last: Delivery | None) -> datetime:
    """Moodle refuses a score unless it is later than the last by a whole second, even if the clock was put back."""
    if last is None:
        return now()
    return max(now(), last.sent_at or now(), datetime.fromisoformat(last.payload["earliest"])) + timedelta(seconds=1)
