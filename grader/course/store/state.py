"""The one way to the assignments' own rows, and to the troubles that they note for staff."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.config import AssignmentConfig
from grader.course.store.database import Database
from grader.course.store.schema import AssignmentState
from grader.course.store.scope import scope_of

Trouble = Literal["stalled", "installing", "refused_edit"]
"""A worker cannot grade, or is still installing the runtime, or the assignment's files cannot be put in force."""
RESERVED_NAMES = {"me", "staff", "static", "course", "sign-in", "sign-out", "lti", "oidc"}
RESERVED_NAMES |= {"hidden_data", "submissions", "own_starter", "own_reference", "student", "name", "email"}
"""The site's own addresses, the folders of an assignment that lies in the course's, and the gradebook's columns."""
_LISTED = select(AssignmentState.id, AssignmentState.name, AssignmentState.is_at_root).order_by(AssignmentState.id)


class Listed(NamedTuple):
    id: int
    name: str
    is_at_root: bool


def name_at_root(hand_in: str) -> str:
    """An assignment in the course's own folder is named after its hand-in, unless the course uses that name."""
    return f"{hand_in}-1" if hand_in.lower() in RESERVED_NAMES else hand_in


def assignments_of(database: Database) -> list[Listed]:
    """List the course's assignments, the oldest first."""
    return [Listed._make(row) for row in database.glance(_LISTED)]


def state_of(session: Session, lock: bool = False) -> AssignmentState:
    """With `lock`, other changes wait until this transaction ends."""
    return session.get_one(AssignmentState, scope_of(session), with_for_update=lock or None)


def config_in_force(database: Database) -> AssignmentConfig:
    with database.reading() as session:
        return state_of(session).config


def trouble(database: Database, which: Trouble) -> str | None:
    """Return the reason for the trouble, or None while all is well."""
    with database.reading() as session:
        reason: str | None = getattr(state_of(session), which)
        return reason


def note_trouble(database: Database, which: Trouble, reason: str | None) -> None:
    """A trouble changes no result, so it does not raise the version."""
    if trouble(database, which) != reason:
        with database.writing() as session:
            setattr(state_of(session), which, reason)


def note_troubles(database: Database, which: Trouble, reasons: Mapping[int, str]) -> None:
    """Note the trouble for the assignments with these ids, and clear it for the rest."""
    for assignment_id, noted in database.glance(select(AssignmentState.id, getattr(AssignmentState, which))):
        if noted != reasons.get(assignment_id):
            note_trouble(database.of(assignment_id), which, reasons.get(assignment_id))
