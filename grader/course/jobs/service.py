"""What runs beside the web server: the embedded worker, and the watch on the course's files."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from sqlalchemy.exc import DBAPIError

from grader import sandbox
from grader.assignment import Assignment
from grader.course.editions import assignment_in_force
from grader.course.folder import Course
from grader.course.jobs import queue
from grader.course.jobs.capacity import jobs_at_once
from grader.course.jobs.worker import await_backend, work_off
from grader.course.store.database import Database
from grader.course.upkeep import lock_course
from grader.errors import InputError

ERROR_REST = timedelta(minutes=5)
IDLE_SECONDS = 0.5
STALLED_SECONDS = 30.0
_CHORE_SECONDS = 15


class _Interrupted(Exception):
    pass


class EmbeddedWorker:
    """Grades until it is stopped. No failure ends it: it says why it cannot grade, and tries again."""

    def __init__(self, database: Database, jobs: int | None, say: Callable[[str], None]) -> None:
        self._database, self._jobs, self._say = database, jobs, say
        self._stopping = threading.Event()
        self._grading = threading.Lock()
        self._next_chores = 0.0
        self._stalled: str | None = None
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
            except _Interrupted:
                continue
            except Exception as error:
                is_proven = False
                self._note_stalled(str(error.orig if isinstance(error, DBAPIError) else error) or repr(error))
                self._stopping.wait(STALLED_SECONDS)

    def _work(self) -> None:
        assignment = self._assignment()
        runtime = assignment.training.runtime
        backend = sandbox.open_backend(runtime, say=self._say)

        def between_polls(*_: object) -> None:
            now = self._assignment()
            if self._stopping.is_set() or (now.training, now.limits) != (assignment.training, assignment.limits):
                raise _Interrupted
            self._chores()

        with self._grading:
            between_polls()
            self._note_stalled(None)
            jobs = self._jobs or jobs_at_once(assignment)
            work_off(self._database, backend, jobs, between_polls, runtime, partial(await_backend, backend))

    def _chores(self) -> None:
        if time.monotonic() >= self._next_chores:
            self._next_chores = time.monotonic() + min(_CHORE_SECONDS, ERROR_REST.total_seconds())
            queue.retry_errors(self._database, ERROR_REST)

    def _assignment(self) -> Assignment:
        with self._database.reading() as session:
            return assignment_in_force(session)

    def _note_stalled(self, reason: str | None) -> None:
        if reason != self._stalled:
            news = f"Uploads are kept, but nothing is being graded. {reason}" if reason else "Grading has resumed."
            with suppress(OSError):  # The log may lie on the disk that is full.
                self._say(news)
        self._stalled = reason
        with suppress(DBAPIError):  # The database may be the very reason.
            note_stalled(self._database, reason)


def note_stalled(database: Database, reason: str | None) -> None:
    with database.writing() as session:
        lock_course(session).stalled = reason


class FolderWatch:
    """Carries edits into the database. Files that cannot serve change nothing."""

    def __init__(self, course: Course, say: Callable[[str], None]) -> None:
        self._course, self._say = course, say
        self._seen = self._synced = course.last_edit()
        course.sync()

    def look(self) -> None:
        """An edit is taken at the second look, so that a file is not read while it is being saved."""
        before, self._seen = self._seen, self._course.last_edit()
        if self._seen != before or self._seen == self._synced:
            return
        try:
            self._course.sync()
        except DBAPIError as error:
            self._say(f"The edit could not be stored yet: {error.orig}.")
            return
        except (InputError, OSError) as error:
            self._say(f"The earlier settings stay in force. {error}")
        else:
            self._say("The edit of the course's files is now in force.")
        self._synced = self._seen
