"""Points that the TA gives by hand: report marks and overrides. No regrade touches them."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import asdict, replace

from sqlalchemy import select

from grader.config import AssignmentConfig
from grader.course.changes import Change, changing
from grader.course.grades.points import most_by_item
from grader.course.people.enrolment import get_student
from grader.course.people.membership import entrant_of, members_of
from grader.course.results.entrants import ManualMark, RubricMark
from grader.course.store.database import Database, key_of
from grader.course.store.schema import ActiveSubmission, Mark, MarkItem, now
from grader.errors import InputError
from grader.wording.quoting import one_line, shown, without_controls

MAX_REASON = 2000
MAX_COMMENT = 10_000


def stamp(submission_id: int | None, mark: ManualMark | None) -> str:
    """Sum up what a page shows. A mark is changed from there only while that is still what is `seen`."""
    return f"{submission_id} {key_of(asdict(mark) if mark else {})[:16]}"


def parse_item(text: str, config: AssignmentConfig) -> MarkItem:
    for item in (items := most_by_item(config)):
        if item.casefold() == text.strip().casefold():
            return item
    raise InputError(f"{shown(text)} cannot be marked. Choose one of {', '.join(items)}.")


def parse_points(text: str) -> float:
    typed = unicodedata.normalize("NFKC", text).strip()
    if not re.fullmatch(r"[+-]?(\d{1,6}(\.\d*|,\d{1,2})?|[.,]\d+)", typed):
        raise InputError(f"{shown(text)} is not a number of points, such as 17.5.")
    return float(typed.replace(",", "."))


def set_mark(
    database: Database, student_id: int, item: str, points: float, reason: str | None, by: str, seen: str | None = None
) -> str:
    """The report's mark may have a private note. Any other is an override, and needs a reason. Returns what changed."""
    with changing(database, by, student_id) as change:
        item = parse_item(item, change.config)
        _require_as_seen(change, student_id, item, seen)
        return record_mark(change, student_id, item, points, reason)


def mark_report(
    database: Database, student_id: int, typed: Mapping[str, str], comment: str, note: str, by: str, seen: str
) -> float:
    """Mark each line of the rubric as `typed`, and return the total. With nothing typed, the given points stand.

    A member stands for their team.
    """
    with changing(database, by, student_id) as change:
        change.only = student_id = entrant_of(change.session, student_id)
        _require_as_seen(change, student_id, "report", seen)
        config, given = change.config, _given(change, student_id, "report")
        if given is None or any(typed.values()):
            lines = tuple(_rubric_mark(name, typed.get(name, ""), most) for name, most in config.rubric.items())
            total = round(sum(line.points for line in lines), 6)
            given = ManualMark(total, "", by, "", lines if len(lines) > 1 else (), config.points.report)
        given = replace(given, reason=tidy_reason(note, None), comment=_tidy(comment))
        _store(change, student_id, "report", replace(given, submission_id=_counted_id(change, student_id)))
        return given.points


def clear_mark(database: Database, student_id: int, item: str, by: str, seen: str | None = None) -> bool:
    """Return whether there was anything to do."""
    with changing(database, by, student_id) as change:
        item = parse_item(item, change.config)
        _require_as_seen(change, student_id, item, seen)
        if mark := change.session.scalar(select(Mark).filter_by(student_id=student_id, item=item)):
            change.record(
                "cleared a mark", student_id, f"{mark.item}, which was {mark.points:g}{_said(ManualMark.of(mark))}"
            )
            change.session.delete(mark)
        return mark is not None


def tidy_reason(reason: str, needed_for: str | None) -> str:
    if len(reason) > MAX_REASON:
        raise InputError(f"A reason or private note may have {MAX_REASON} characters at most.")
    reason = one_line(reason)
    if needed_for and not reason:
        raise InputError(f"{needed_for} needs a reason, for the record.")
    return reason


def _require_as_seen(change: Change, student_id: int, item: MarkItem, seen: str | None) -> None:
    get_student(change.session, student_id)
    if seen is None:
        return
    mark, counted = _given(change, student_id, item), _counted_id(change, student_id)
    again = "Yours is not saved."
    if seen.partition(" ")[0] != str(counted):
        raise InputError(f"Another submission counts than your page showed. {again}")
    if seen == stamp(counted, mark):
        return
    if mark is None:
        raise InputError(f"Meanwhile the mark was removed. {again}")
    raise InputError(f"Meanwhile {mark.by} gave {mark.points:g}. {again}")


def record_mark(change: Change, student_id: int, item: MarkItem, points: float, reason: str | None) -> str:
    """Store a plain total. The comment stays, as do rubric marks that add up to it, and the note if none is given."""
    most = most_by_item(change.config)[item]
    if not 0 <= points <= most:
        raise InputError(f"The mark for {item} must be from 0 to {most:g}, not {points:g}. [points] sets the most.")
    old, out_of = _given(change, student_id, item), most if item == "report" else None
    reason = old.reason if old and reason is None else reason or ""
    reason = tidy_reason(reason, needed_for=None if item == "report" else "An override")
    counted = _counted_id(change, student_id)
    if old and (old.points, old.out_of) == (points, out_of):
        # The same points confirm a mark that was given for another zip, or an override that was set before any.
        confirmed = counted if counted and (old.submission_id or item != "report") else old.submission_id
        return _store(change, student_id, item, replace(old, reason=reason, submission_id=confirmed))
    new = ManualMark(points, reason, change.by, old.comment if old else "", (), out_of, counted)
    return _store(change, student_id, item, new)


def _store(change: Change, student_id: int, item: MarkItem, new: ManualMark) -> str:
    old, detail = _given(change, student_id, item), f"{item}: {new.points:g}"
    if old and old == replace(new, by=old.by):
        return detail
    detail += f", was {old.points:g} by {old.by}" if old else ""
    if old and old.submission_id not in (None, new.submission_id):
        detail += " for another zip"
    if old and old.rubric and not new.rubric:
        detail += ", whose rubric marks are dropped"
    for member in members_of(change.session, student_id):
        if own := _given(change, member.id, item):
            detail += f", and {member.label} keeps their own {own.points:g}"
    columns = {name: value for name, value in asdict(new).items() if name != "by"} | {"actor": change.by, "at": now()}
    change.session.merge(Mark(student_id=student_id, item=item, assignment_id=change.state.id, **columns))
    action = "marked the report" if item == "report" else "overrode points"
    change.record(action, student_id, detail + (f". {new.reason}" if new.reason else "") + _said(new))
    return detail


def _said(mark: ManualMark) -> str:
    """The record keeps what a later mark replaces."""
    said = {"Rubric": ", ".join(map(str, mark.rubric)), "For the student": mark.comment}
    return "".join(f" · {name}: {text}" for name, text in said.items() if text)


def _rubric_mark(name: str, typed: str, most: float) -> RubricMark:
    if not typed:
        raise InputError(f"{name} has no points. Give from 0 to {most:g}.")
    try:
        points = parse_points(typed)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error
    if not 0 <= points <= most:
        raise InputError(f"{name} takes from 0 to {most:g} points, not {points:g}.")
    return RubricMark(name, abs(points), most)


def _tidy(comment: str) -> str:
    comment = without_controls(comment)
    if len(comment) > MAX_COMMENT:
        raise InputError(f"The comment has {len(comment)} characters, and may have {MAX_COMMENT}.")
    return comment


def _given(change: Change, student_id: int, item: MarkItem) -> ManualMark | None:
    mark = change.session.scalar(select(Mark).filter_by(student_id=student_id, item=item))
    return ManualMark.of(mark) if mark else None


def _counted_id(change: Change, student_id: int) -> int | None:
    active = change.session.scalar(
        select(ActiveSubmission).filter_by(student_id=entrant_of(change.session, student_id))
    )
    return active.submission_id if active else None
