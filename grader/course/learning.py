"""How a course measures learning: on its own days if the grader planted their pattern, and else by the check."""

from typing import Any

from grader.course.store.schema import Edition, Settings


def pattern_of(settings: Settings, edition: Edition) -> dict[str, Any] | None:
    stored = settings.pattern
    return stored if stored and stored["days"] == [edition.public_days, edition.private_days] else None


def has_learning_check(settings: Settings) -> bool:
    return settings.rules.points.learning_share > 0 and pattern_of(settings, settings.edition) is None
