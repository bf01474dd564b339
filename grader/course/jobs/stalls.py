"""Tells the TA why a worker cannot grade an assignment, and when it can again."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from sqlalchemy.exc import DBAPIError

from grader.course.store.database import Database
from grader.course.store.state import assignments_of, note_troubles


class StallNotice:
    """`heading` goes before the reason. Each change is said once."""

    def __init__(self, database: Database, say: Callable[[str], None], heading: str) -> None:
        self._database, self._say, self._heading = database, say, heading
        self._said: dict[int | None, str | None] = {}

    def stall_all(self, error: Exception) -> None:
        """Report a failure of the worker itself."""
        self._tell(None, "", reason := self._reason(error))
        with suppress(DBAPIError):  # The database may be the very reason.
            note_troubles(self._database, "stalled", {it.id: reason for it in assignments_of(self._database)})

    def stall_only(self, errors: Mapping[int, Exception]) -> None:
        """Any worker that can grade an assignment clears its note, since the assignment is then not stalled."""
        reasons = {assignment_id: self._reason(error) for assignment_id, error in errors.items()}
        note_troubles(self._database, "stalled", reasons)
        self._tell(None, "", None)
        assignments = assignments_of(self._database)
        for it in assignments:
            self._tell(it.id, f"{it.name}: " if len(assignments) > 1 else "", reasons.get(it.id))

    def _reason(self, error: Exception) -> str:
        return self._heading + (str(error.orig if isinstance(error, DBAPIError) else error) or repr(error))

    def _tell(self, assignment_id: int | None, label: str, reason: str | None) -> None:
        if reason != self._said.get(assignment_id):
            self._said[assignment_id] = reason
            with suppress(OSError):  # The log may lie on the disk that is full.
                self._say(label + (reason or "Grading has resumed."))
