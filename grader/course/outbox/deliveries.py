"""A delivery is written in the transaction that causes it, so it is sent if and only if its cause is stored."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from grader.course.store.database import insert_if_absent
from grader.course.store.schema import Delivery, DeliveryState, now
from grader.course.store.scope import scope_of

IS_WAITING = Delivery.state == DeliveryState.WAITING
HAS_FAILED = Delivery.state == DeliveryState.FAILED


def enqueue(
    session: Session,
    kind: str,
    payload: dict[str, Any] | None = None,
    *,
    student_id: int | None = None,
    staff_id: int | None = None,
    topic: str = "",
) -> None:
    """Add a delivery to the session's assignment, in place of any with the same kind, person and topic.

    If the older one is being sent at this moment, the newer one follows it.
    """
    named = {"kind": kind, "assignment_id": scope_of(session), "key": f"{student_id or ''}/{staff_id or ''}/{topic}"}
    if not insert_if_absent(
        session, Delivery, **named, student_id=student_id, staff_id=staff_id, payload=payload or {}
    ):
        session.execute(update(Delivery).filter_by(**named).values(**_afresh(), payload=payload or {}))


def send_again(session: Session, *which: ColumnElement[bool]) -> int:
    """Make these deliveries due now, whatever became of them, and return how many there are."""
    return len(session.scalars(update(Delivery).where(*which).values(_afresh()).returning(Delivery.id)).all())


def hurry(session: Session, *which: ColumnElement[bool]) -> int:
    """Make those of these that wait due now. Unlike `send_again`, it repeats none that is on its way."""
    due = update(Delivery).where(IS_WAITING, *which).values(next_try_at=now())
    return len(session.scalars(due.returning(Delivery.id)).all())


def try_now(session: Session, *which: ColumnElement[bool]) -> int:
    """Hurry those of these that wait, and start afresh those that have failed."""
    return hurry(session, *which) + send_again(session, HAS_FAILED, *which)


def deliveries_where(session: Session, *which: ColumnElement[bool]) -> Sequence[Delivery]:
    return session.scalars(select(Delivery).where(*which).order_by(Delivery.queued_at, Delivery.id)).all()


def stop_after_restore(session: Session) -> None:
    """What waited when a backup was made has probably been sent since, and may be out of date."""
    why = "It was waiting when the backup was made, and may have been sent since."
    session.execute(update(Delivery).where(IS_WAITING).values(state=DeliveryState.FAILED, last_error=why))
    session.execute(update(Delivery).values(lease=None, leased_until=None))


def _afresh() -> dict[str, Any]:
    return {
        "version": Delivery.version + 1,
        "state": DeliveryState.WAITING,
        "queued_at": now(),
        "next_try_at": now(),
        "tries": 0,
        "last_error": "",
        "sent_at": None,
    }
