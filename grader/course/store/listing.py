"""What is known of every assignment at once, cheap enough to ask for on every request."""

from collections.abc import Callable
from typing import TypeVar

from sqlalchemy import select

from grader.config import AssignmentConfig
from grader.course.store.database import Database
from grader.course.store.schema import AssignmentState, CourseState
from grader.course.store.state import Listed, config_in_force

Value = TypeVar("Value")

_VERSIONS = select(
    AssignmentState.id, AssignmentState.name, AssignmentState.is_at_root, AssignmentState.version
).order_by(AssignmentState.id)
_TITLE = select(CourseState.title)


def of_each(database: Database, make: Callable[[Database], Value]) -> dict[Listed, Value]:
    """Return what `make` gives for each assignment, the oldest first. It runs only for those that have changed."""

    def of(view: Database, version: int) -> Value:
        return view.cache.get(make, lambda _: make(view), seen=version)

    rows = database.glance(_VERSIONS)
    return {Listed(it.id, it.name, it.is_at_root): of(database.of(it.id), it.version) for it in rows}


def configs_of(database: Database) -> dict[Listed, AssignmentConfig]:
    return of_each(database, config_in_force)


def title_of(database: Database) -> str:
    return str(database.glance(_TITLE)[0].title or "The course")
