"""The core of every worker: threads that take jobs until none is left, while the calling thread renews their leases."""

import threading
import time
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from datetime import timedelta

from sqlalchemy.exc import NoResultFound

from grader.config import AssignmentConfig
from grader.course.jobs import queue
from grader.course.jobs.backends import Ready, StillOpening, installation_of
from grader.course.jobs.capacity import Slots
from grader.course.jobs.grading import Grading
from grader.course.store.database import Database
from grader.course.store.state import config_in_force
from grader.errors import Fault
from grader.sandbox.interface import Backend

_POLL_SECONDS = 0.25
_OPENING_REST = timedelta(seconds=3)

OnProgress = Callable[[int, list[str]], None]
"""Takes the number of unfinished jobs, and a line for each that is running here."""


class Interrupted(Exception):
    """A callback of `work_on` raises it, so that the running jobs are given back."""


class _JobRun:
    """One try at one job."""

    def __init__(self, database: Database, lease: queue.Lease, ready: Ready, slots: Slots) -> None:
        self.lease, self.ready = lease, ready
        self.doing = "starting"
        self._database, self._slots = database.of(lease.assignment_id), slots
        self._aborted = threading.Event()
        self._grading: Grading | None = None

    def run(self) -> bool:
        """Return whether it ended in a fault."""
        try:
            return self._grade()
        except NoResultFound:  # Its assignment was deleted meanwhile.
            return False

    def _grade(self) -> bool:
        try:
            self._grading = Grading(self._database, self.lease, self.ready.backend, self._note_stage)
            if self._aborted.is_set():
                raise queue.LeaseLost
            if installation_of(self.ready.config.training) != installation_of(self._grading.training):
                raise Fault("The assignment's runtime or packages were changed after this worker had started.")
            self._grading.run()
        except StillOpening:
            queue.give_back(self._database, self.lease, _OPENING_REST)
        except Exception as error:
            if self._aborted.is_set() or isinstance(error, queue.LeaseLost):
                queue.give_back(self._database, self.lease)
            else:
                fault = str(error) if isinstance(error, Fault) else traceback.format_exc()
                queue.fail(self._database, self.lease, fault)
                return True
        else:
            queue.finish(self._database, self.lease)
        return False

    def abort(self) -> None:
        self._aborted.set()
        if self._grading:
            with suppress(Fault):
                self._grading.abort()

    def free_slot(self) -> None:
        with self._slots.lock:
            self._slots.running.remove(self.ready.config)

    def _note_stage(self, student: str, stage: str) -> None:
        self.doing = f"{student}: {stage}"


def work_off(
    database: Database,
    backend: Backend,
    jobs: int,
    on_progress: OnProgress,
    opened_for: AssignmentConfig | None = None,
    after_fault: Callable[[Ready], None] = lambda _: None,
) -> None:
    """Grade the database's own assignment alone, as `work_on` does."""
    assert database.scope
    ready = {database.scope: Ready(opened_for or config_in_force(database), backend)}
    work_on(database, lambda: ready, Slots(jobs), on_progress, after_fault)


def work_on(
    database: Database,
    ready_now: Callable[[], Mapping[int, Ready]],
    slots: Slots,
    on_progress: OnProgress,
    after_fault: Callable[[Ready], None],
    is_one_of_many: bool = False,
) -> None:
    """Returns when the assignments that are ready have no job left, here or with another grader.

    An interruption gives the running jobs back. So does an assignment that is no longer ready, for its own.
    `after_fault` runs before the next claim, so that an engine that is down does not use up the whole queue's tries.
    A call that `is_one_of_many` runs one job at a time, and returns as soon as there is nothing to claim.
    """
    running: dict[Future[bool], _JobRun] = {}
    renewed = time.monotonic()
    threads = 1 if is_one_of_many else slots.most
    with ThreadPoolExecutor(threads) as pool:
        try:
            while (left := queue.unfinished(database, ready := ready_now())) or running:
                _abort_the_outdated(list(running.values()), ready)
                while len(running) < threads and (attempt := _claim(database, ready, slots)):
                    running[pool.submit(attempt.run)] = attempt
                on_progress(left, [attempt.doing for attempt in running.values()])
                if not running:
                    if is_one_of_many:
                        break
                    time.sleep(_POLL_SECONDS)
                for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                    attempt = running.pop(future)
                    attempt.free_slot()
                    if future.result():
                        after_fault(attempt.ready)
                if time.monotonic() - renewed > queue.LEASE.total_seconds() / 6:
                    renewed = time.monotonic()
                    _renew(database, list(running.values()))
        finally:
            for attempt in running.values():
                attempt.abort()
                attempt.free_slot()
    on_progress(0, [])


def _claim(database: Database, ready: Mapping[int, Ready], slots: Slots) -> _JobRun | None:
    with slots.lock:
        lease = queue.claim(database, ready, lambda it: slots.has_room(ready[it].config), lambda it: ready[it].share)
        if lease is None:
            return None
        slots.running.append(ready[lease.assignment_id].config)
    return _JobRun(database, lease, ready[lease.assignment_id], slots)


def _abort_the_outdated(attempts: list[_JobRun], ready: Mapping[int, Ready]) -> None:
    for attempt in attempts:
        current = ready.get(attempt.lease.assignment_id)
        if current is None or current.config.training != attempt.ready.config.training:
            attempt.abort()


def _renew(database: Database, attempts: list[_JobRun]) -> None:
    lost = queue.renew(database, [attempt.lease for attempt in attempts])
    for attempt in attempts:
        if attempt.lease in lost:
            attempt.abort()
