"""Sends what is due. Each delivery is sent at least once, and by one sender at a time."""

import logging
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, and_, select, update
from sqlalchemy.exc import SQLAlchemyError

from grader.course.outbox.deliveries import IS_WAITING
from grader.course.store.database import Database
from grader.course.store.schema import Delivery, DeliveryState, now
from grader.wording.quoting import printable

Courier = Callable[[Database, Delivery], None]
"""Sends one delivery, or raises a `NotSent`. It gets the view of the delivery's assignment, and no lock is held."""
Couriers = Callable[[str], Courier | None]
"""Finds the courier of a kind. Without one, that kind waits for another sender."""

LEASE = timedelta(seconds=60)
_FIRST_PAUSE, _LONGEST_PAUSE = timedelta(seconds=15), timedelta(hours=1)
_LOOK_SECONDS = 1
_STOP_SECONDS = 3
_MOST_CHARACTERS = 500
_log = logging.getLogger(__name__)


class NotSent(Exception):
    """Staff read its message, so that must hold no secret."""


class TryLater(NotSent):
    """This delivery may go through at another time."""


class Unreachable(TryLater):
    """The whole service is down, so the others of this kind and assignment wait too."""


class Refused(NotSent):
    """Trying again will not help until staff have mended something."""


class Needless(NotSent):
    """There is no longer a reason to send it."""


def due_kinds(database: Database) -> list[str]:
    return [kind for (kind,) in database.glance(select(Delivery.kind).where(_is_due(now())).distinct())]


def send_due(database: Database, kind: str, courier: Courier, stop: threading.Event | None = None) -> None:
    """Try each delivery of this kind that is due now, the longest due first."""
    began = now()
    while not (stop and stop.is_set()) and (delivery := _claim(database.everything, kind, began)):
        failure = None
        with _keeping_the_lease(database.everything, delivery):
            try:
                courier(database.of(delivery.assignment_id), delivery)
            except NotSent as error:
                failure = error
            except Exception as error:  # A fault of ours must not hold up the deliveries behind this one.
                _log.exception("Sending delivery %d failed.", delivery.id)
                failure = TryLater(f"The grader failed ({type(error).__name__}). The server's log says more.")
        if isinstance(failure, Unreachable) and not delivery.last_error:  # An outage is logged once, not at each try.
            _log.warning("Sending (%s) failed, and will be tried again: %s", kind, failure)
        _settle(database.everything, delivery, failure)


class Sender:
    """Sends in the background. Each kind has a thread of its own, so a service that hangs holds up no other."""

    def __init__(self, database: Database, couriers: Couriers) -> None:
        self._database, self._couriers = database, couriers
        self._threads: dict[str, threading.Thread] = {}
        self._stop = threading.Event()
        self._looking = threading.Thread(target=self._keep_looking, name="outbox", daemon=True)

    def __enter__(self) -> "Sender":
        self._looking.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._looking.join()
        for thread in self._threads.values():
            thread.join(_STOP_SECONDS)

    def send_once(self) -> None:
        """Try all that is due, and wait for the outcome."""
        self._look()
        for thread in self._threads.values():
            thread.join()

    def _keep_looking(self) -> None:
        while not self._stop.wait(_LOOK_SECONDS):
            with suppress(SQLAlchemyError):  # The database may be away for a while, which the server reports.
                self._look()

    def _look(self) -> None:
        for kind in due_kinds(self._database):
            if kind not in self._threads or not self._threads[kind].is_alive():
                self._threads[kind] = threading.Thread(target=self._send, args=(kind,), name=kind, daemon=True)
                self._threads[kind].start()

    def _send(self, kind: str) -> None:
        try:
            if courier := self._couriers(kind):
                send_due(self._database, kind, courier, self._stop)
        except SQLAlchemyError as error:
            _log.warning("The outbox cannot use the database (%s), and will try again.", type(error).__name__)


def _is_due(by: datetime) -> ColumnElement[bool]:
    is_free = Delivery.leased_until.is_(None) | (Delivery.leased_until < now())
    return and_(IS_WAITING, Delivery.next_try_at <= by, is_free)


def _claim(database: Database, kind: str, by: datetime) -> Delivery | None:
    due = select(Delivery).filter_by(kind=kind).where(_is_due(by)).order_by(Delivery.next_try_at, Delivery.id)
    with database.writing() as session:
        if delivery := session.scalar(due.limit(1).with_for_update(skip_locked=True)):
            delivery.lease, delivery.leased_until = secrets.token_hex(16), now() + LEASE
            delivery.tries += 1
        return delivery


@contextmanager
def _keeping_the_lease(database: Database, delivery: Delivery) -> Iterator[None]:
    """A slow service keeps its delivery for as long as this process lives."""
    done, held = threading.Event(), update(Delivery).filter_by(id=delivery.id, lease=delivery.lease)

    def renew() -> None:
        while not done.wait(LEASE.total_seconds() / 4):
            with suppress(SQLAlchemyError), database.writing() as session:
                session.execute(held.values(leased_until=now() + LEASE))

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def _settle(database: Database, sent: Delivery, failure: NotSent | None) -> None:
    with database.writing() as session:
        row = session.get_one(Delivery, sent.id, with_for_update=True)
        if row.lease != sent.lease:
            # Another sender took over. If that has sent newer content, this may have overwritten it.
            if row.version != sent.version and (row.state is DeliveryState.SENT or row.lease):
                row.state, row.version, row.sent_at = DeliveryState.WAITING, row.version + 1, None
            return
        row.lease = row.leased_until = None
        if row.version != sent.version:
            return
        row.last_error = printable(str(failure or "")[:_MOST_CHARACTERS])
        if failure is None:
            row.state, row.sent_at = DeliveryState.SENT, now()
        elif isinstance(failure, TryLater):
            row.next_try_at = now() + min(_FIRST_PAUSE * 2 ** min(row.tries - 1, 16), _LONGEST_PAUSE)
        else:
            row.state = DeliveryState.DROPPED if isinstance(failure, Needless) else DeliveryState.FAILED
        if isinstance(failure, Unreachable):
            others = select(Delivery).filter_by(kind=row.kind, assignment_id=row.assignment_id).where(_is_due(now()))
            for other in session.scalars(others.with_for_update(skip_locked=True)):
                # They come first next time, in case it is this one delivery that the service cannot take.
                other.next_try_at, other.last_error = row.next_try_at - timedelta(milliseconds=1), row.last_error
                other.tries += 1
