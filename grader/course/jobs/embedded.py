"""The worker that runs inside the web server."""

import threading
import time
from collections.abc import Callable
from functools import partial

from grader import sandbox
from grader.course.editions import current_assignment
from grader.course.jobs import queue
from grader.course.jobs.capacity import jobs_at_once
from grader.course.jobs.stalls import StallNotice
from grader.course.jobs.worker import Interrupted, await_backend, work_off
from grader.course.store.database import Database

IDLE_SECONDS = 0.5
STALLED_SECONDS = 30.0
_CHORE_SECONDS = 15


class EmbeddedWorker:
    """Grades until it is stopped. No failure ends it: it says why it cannot grade, and tries again."""

    def __init__(self, database: Database, jobs: int | None, say: Callable[[str], None]) -> None:
        self._database, self._jobs, self._say = database, jobs, say
        self._stopping = threading.Event()
        self._grading = threading.Lock()
        self._next_chores = 0.0
        self._stall = StallNotice(database, say, "Uploads are kept, but the server cannot grade them. ")
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> "EmbeddedWorker":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Waits for running jobs to be given back, but not for a runtime that is being installed."""
        self._stopping.set()
        with self._grading:
            self._thread.join(2 * IDLE_SECONDS)

    def _run(self) -> None:
        is_proven = False
        while not self._stopping.is_set():
            try:
                self._chores()
                if not is_proven or queue.unfinished(self._database):
                    self._work()
                    is_proven = True
                self._stopping.wait(IDLE_SECONDS)
            except Interrupted:
                continue
            except Exception as error:
                is_proven = False
                self._stall.update(error)
                self._stopping.wait(STALLED_SECONDS)

    def _work(self) -> None:
        assignment = current_assignment(self._database)
        runtime = assignment.training.runtime
        backend = sandbox.open_backend(runtime, say=self._say)

        def between_polls(*_: object) -> None:
            now = current_assignment(self._database)
            if self._stopping.is_set() or (now.training, now.limits) != (assignment.training, assignment.limits):
                raise Interrupted
            self._chores()

        with self._grading:
            between_polls()
            self._stall.update(None)
            jobs = self._jobs or jobs_at_once(assignment)
            work_off(self._database, backend, jobs, between_polls, runtime, partial(await_backend, backend))

    def _chores(self) -> None:
        if time.monotonic() >= self._next_chores:
            self._next_chores = time.monotonic() + min(_CHORE_SECONDS, queue.FIRST_REST.total_seconds())
            queue.retry_rested_errors(self._database)
