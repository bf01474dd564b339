"""Replacing the hidden days, and adding some."""

from dataclasses import dataclass, replace
from pathlib import Path

from grader.course.edits import dates_of, same_days
from grader.course.folder import Course
from grader.errors import InputError
from grader.prices import take_hidden
from grader.prices.days import HiddenDays
from grader.wording.plural import listed


@dataclass(frozen=True)
class NewDays:
    days: HiddenDays
    notes: tuple[str, ...]
    kept: Path | None
    """The folder that holds the old days. None where they are the same."""

    def __str__(self) -> str:
        if self.kept is None:
            return f"Nothing was changed: the course already has these days ({dates_of(self.days)})."
        return f"The hidden days are now: {dates_of(self.days)}. The old ones are in hidden_data/{self.kept.name}."


def replace_hidden(
    course: Course,
    prices: Path,
    by: str,
    public_days: int | None = None,
    private_days: int | None = None,
    reveal: bool = False,
) -> NewDays:
    """By default, as many days of each part as now."""
    before = course.hidden_in_force()
    private_days = len(before.private) if private_days is None else private_days
    days, notes = take_hidden(course.training(), prices, public_days or len(before.public), private_days)
    private = {day.start.date() for day in before.private}
    if (revealed := private & {day.start.date() for day in (*days.context, *days.public)}) and not reveal:
        raise InputError(
            f"Nothing was changed, because a private day would turn public: {listed(map(str, revealed))}. "
            "If you mean that, ask for it (--reveal)."
        )
    return NewDays(days, notes, None if same_days(days, before) else course.replace_hidden(days, by))


def add_hidden(course: Course, prices: Path, by: str, private_days: int = 1) -> NewDays:
    """Appends days that follow the present ones to the private days. The public scores stay as they are."""
    before, training = course.hidden_in_force(), course.training()
    if private_days < 1:
        raise InputError("Add at least one private day.")
    known = replace(training, days=(*training.days, *before.context, *before.public, *before.private))
    added, notes = take_hidden(known, prices, private_days, 0)
    if added.context:
        raise InputError(
            f"The new days do not follow on from the last hidden day, {known.days[-1].start:%Y-%m-%d}. "
            "Give prices that start on the next trading day, or replace the hidden days."
        )
    days = replace(before, private=(*before.private, *added.public))
    return NewDays(days, notes, course.replace_hidden(days, by))
