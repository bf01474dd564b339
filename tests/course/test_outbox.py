import threading
from datetime import timedelta

import pytest
from sqlalchemy import event, update

from grader.course.outbox import sending
from grader.course.outbox.deliveries import HAS_FAILED, deliveries_where, enqueue, hurry, send_again
from grader.course.outbox.sending import Needless, Refused, Sender, TryLater, Unreachable, send_due
from grader.course.store.database import Database
from grader.course.store.schema import Delivery, now


@pytest.fixture
def outbox(tmp_path):
    database = Database.at(tmp_path / "course.db")
    yield database
    database.close()


def add(database, value, topic="", kind="test"):
    with database.writing() as session:
        enqueue(session, kind, {"value": value}, topic=topic)


def rows(database):
    with database.reading() as session:
        return sorted(deliveries_where(session), key=lambda it: it.id)


def run(database, then=lambda: None):
    tried = []

    def courier(_, delivery):
        tried.append(delivery.payload["value"])
        then()

    send_due(database, "test", courier)
    return tried


def raising(error):
    def fail():
        raise error

    return fail


def test_a_delivery_is_sent_once_and_only_if_its_cause_was_stored(outbox):
    with pytest.raises(ZeroDivisionError), outbox.writing() as session:
        enqueue(session, "test", {"value": 0}, topic="undone")
        raise ZeroDivisionError
    add(outbox, 1)
    assert (run(outbox), run(outbox)) == ([1], [])
    assert rows(outbox)[0].sent_at
    with outbox.writing() as session:
        assert (hurry(session), send_again(session)) == (0, 1)
    assert run(outbox) == [1]


def test_a_newer_delivery_replaces_one_that_waits_and_follows_one_on_its_way(outbox):
    add(outbox, 1)
    add(outbox, 2)
    second_sender = []
    assert run(outbox, lambda: (add(outbox, 3), second_sender.extend(run(outbox)))) == [2]
    assert (second_sender, rows(outbox)[0].state) == ([], "waiting")
    assert run(outbox) == [3]


@pytest.mark.parametrize(
    ("error", "tried", "state", "why"),
    [
        (TryLater("busy"), [1, 2], "waiting", "busy"),
        (Unreachable("down\0"), [1], "waiting", "down "),
        (Refused("unknown"), [1, 2], "failed", "unknown"),
        (Needless("gone"), [1, 2], "dropped", "gone"),
        (KeyError("secret"), [1, 2], "waiting", "The grader failed (KeyError). The server's log says more."),
    ],
)
def test_each_failure_has_its_outcome(outbox, error, tried, state, why):
    add(outbox, 1, "a")
    add(outbox, 2, "b")
    assert run(outbox, raising(error)) == tried
    assert [(it.state, it.last_error) for it in rows(outbox)] == [(state, why)] * 2
    assert run(outbox) == []
    with outbox.writing() as session:
        send_again(session, HAS_FAILED)
    assert run(outbox) == ([1, 2] if state == "failed" else [])


def test_the_pauses_double_up_to_an_hour(outbox):
    add(outbox, 1)
    pauses = []
    for _ in range(10):
        before = now()
        run(outbox, raising(TryLater("busy")))
        pauses.append((rows(outbox)[0].next_try_at - before) // timedelta(seconds=15))
        with outbox.writing() as session:
            hurry(session)
    assert pauses == [1, 2, 4, 8, 16, 32, 64, 128, 240, 240]


def test_a_slow_delivery_keeps_its_lease(outbox, monkeypatch):
    monkeypatch.setattr(sending, "LEASE", timedelta(seconds=0.2))
    renewals, leases = threading.Semaphore(0), []

    def courier(_, delivery):
        assert all(renewals.acquire(timeout=30) for _ in range(3))
        leases.extend([delivery.leased_until, rows(outbox)[0].leased_until])

    add(outbox, 1)
    event.listen(outbox.engine, "commit", lambda _: renewals.release())
    send_due(outbox, "test", courier)
    assert leases[0] < leases[1]


def end_leases(database):
    with database.writing() as session:
        session.execute(update(Delivery).values(leased_until=now() - sending.LEASE))


def test_what_a_killed_sender_held_is_sent_when_its_lease_ends(outbox):
    add(outbox, 1)
    with pytest.raises(KeyboardInterrupt):
        run(outbox, raising(KeyboardInterrupt()))
    assert run(outbox) == []
    end_leases(outbox)
    assert run(outbox) == [1]


def test_the_newest_has_the_last_word_after_a_sender_was_frozen(outbox):
    arrived = []

    def courier(_, delivery):
        if delivery.payload["value"] == 1:
            end_leases(outbox)
            add(outbox, 2)
            arrived.extend(run(outbox))
        arrived.append(delivery.payload["value"])

    add(outbox, 1)
    send_due(outbox, "test", courier)
    assert arrived + run(outbox) == [2, 1, 2]


def test_a_service_that_hangs_holds_up_no_other(outbox):
    hanging, release, arrived = threading.Event(), threading.Event(), threading.Event()
    couriers = {"slow": lambda *_: (hanging.set(), release.wait(60)), "quick": lambda *_: arrived.set()}
    add(outbox, 0, kind="unknown")
    add(outbox, 1, kind="slow")
    with Sender(outbox, couriers.get):
        assert hanging.wait(30)
        add(outbox, 2, kind="quick")
        assert arrived.wait(30)
        release.set()
    assert [it.state for it in rows(outbox)] == ["waiting", "sent", "sent"]
