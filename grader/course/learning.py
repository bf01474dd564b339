"""How a course measures learning: on its own days if the grader planted their pattern, and else by the check."""

import secrets
from typing import Any

from sqlalchemy.orm import Session

from grader.course.store.database import insert_if_absent
from grader.course.store.schema import Edition, Secret, Settings


def pattern_of(settings: Settings, edition: Edition) -> dict[str, Any] | None:
    stored = settings.pattern
    return stored if stored and stored["days"] == [edition.public_days, edition.private_days] else None


def has_learning_check(settings: Settings) -> bool:
    return settings.rules.points.learning_share > 0 and pattern_of(settings, settings.edition) is None


def learning_secret(session: Session) -> str:
    """One for the whole course, drawn when it is first needed."""
    insert_if_absent(session, Secret, name="learning", value=secrets.token_hex(32))
    return session.get_one(Secret, "learning").value
