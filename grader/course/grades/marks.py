"""Points that the TA gives by hand: report marks and overrides. No regrade touches them."""

import re
import unicodedata
from dataclasses import dataclass

from grader.assignment import Assignment
from grader.course.changes import Change, changing
from grader.course.grades.points import most_by_item
from grader.course.roster.enrolment import get_student
from grader.course.store.database import Database
from grader.course.store.schema import Entry, Mark, MarkItem, now
from grader.errors import InputError
from grader.files.sheet_reading import shown

MAX_REASON = 2000


@dataclass(frozen=True)
class Seen:
    """What a page showed. A mark is changed from there only while that still holds."""

    submission_id: int | None
    points: float | None
    reason: str


def parse_item(text: str, rules: Assignment) -> MarkItem:
    for item in (items := most_by_item(rules)):
        if item.casefold() == text.strip().casefold():
            return item
    raise InputError(f"{shown(text)} cannot be marked. Choose one of {', '.join(items)}.")


def parse_points(text: str) -> float:
    typed = unicodedata.normalize("NFKC", text).strip()
    if not re.fullmatch(r"[+-]?(\d{1,6}(\.\d*|,\d{1,2})?|[.,]\d+)", typed):
        raise InputError(f"{shown(text)} is not a number of points, such as 17.5.")
    return float(typed.replace(",", "."))


def set_mark(
    database: Database, student_id: int, item: str, points: float, reason: str, by: str, seen: Seen | None = None
) -> str:
    """The report's mark may have a comment. Any other is an override, and needs a reason. Returns what changed."""
    with changing(database, by, student_id) as change:
        item = parse_item(item, change.settings.rules)
        _require_as_seen(change, student_id, item, seen)
        return record_mark(change, student_id, item, points, reason)


def clear_mark(database: Database, student_id: int, item: str, by: str, seen: Seen | None = None) -> bool:
    """Whether there was one."""
    with changing(database, by, student_id) as change:
        item = parse_item(item, change.settings.rules)
        _require_as_seen(change, student_id, item, seen)
        if mark := change.session.get(Mark, (student_id, item)):
            change.record("cleared a mark", student_id, f"{mark.item}, which was {mark.points:g}")
            change.session.delete(mark)
        return mark is not None


def tidy_reason(reason: str, needed_for: str | None) -> str:
    if len(reason) > MAX_REASON:
        raise InputError(f"A reason or comment may have {MAX_REASON} characters at most.")
    reason = " ".join("".join(char if char.isprintable() else " " for char in reason).split())
    if needed_for and not reason:
        raise InputError(f"{needed_for} needs a reason, for the record.")
    return reason


def _require_as_seen(change: Change, student_id: int, item: MarkItem, seen: Seen | None) -> None:
    get_student(change.session, student_id)
    if seen is None:
        return
    mark, again = change.session.get(Mark, (student_id, item)), "Nothing was saved. Look again, then save yours."
    if _counted_id(change, student_id) != seen.submission_id:
        raise InputError(f"Another submission counts than your page showed. {again}")
    if mark and (mark.points, mark.reason) != (seen.points, seen.reason):
        raise InputError(
            f"Meanwhile {mark.actor} gave {mark.points:g}{f' ({mark.reason})' * bool(mark.reason)}. {again}"
        )
    if mark is None and seen.points is not None:
        raise InputError(f"Meanwhile the mark of {seen.points:g} was removed. {again}")


def record_mark(change: Change, student_id: int, item: MarkItem, points: float, reason: str) -> str:
    most = most_by_item(change.settings.rules)[item]
    if not 0 <= points <= most:
        raise InputError(f"The mark for {item} must be from 0 to {most:g}, not {points:g}. [points] sets the most.")
    reason = tidy_reason(reason, needed_for=None if item == "report" else "An override")
    old, detail = change.session.get(Mark, (student_id, item)), f"{item}: {points:g}"
    if old and (old.points, old.reason) == (points, reason):
        return detail
    detail += f", was {old.points:g} by {old.actor}" if old else ""
    given = {"points": points, "reason": reason, "actor": change.by, "at": now()}
    change.session.merge(Mark(student_id=student_id, item=item, submission_id=_counted_id(change, student_id), **given))
    action = "marked the report" if item == "report" else "overrode points"
    change.record(action, student_id, detail + (f". {reason}" if reason else ""))
    return detail


def _counted_id(change: Change, student_id: int) -> int | None:
    entry = change.session.get(Entry, student_id)
    return entry.submission_id if entry else None
