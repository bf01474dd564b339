"""The TA's own decisions: report marks, overrides, releases and exclusions. No regrade touches them."""

import re
import unicodedata
from dataclasses import dataclass
from typing import get_args

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.assignment import Points
from grader.course.editions import assignment_in_force
from grader.course.ranks.review import Review
from grader.course.roster import find_student, get_student
from grader.course.roster.mark_sheet import read_marks
from grader.course.store import audit
from grader.course.store.database import Database
from grader.course.store.tables import Exclusion, Job, ManualMark, MarkItem, Settings, Submission, now
from grader.course.submissions import counted
from grader.errors import InputError
from grader.homework import KINDS, PARTS, Kind
from grader.tabular import shown

ITEMS: tuple[MarkItem, ...] = get_args(MarkItem)
MAX_REASON = 2000


def parse_item(text: str) -> MarkItem:
    for item in ITEMS:
        if item.casefold() == text.strip().casefold():
            return item
    raise InputError(f"{shown(text)} cannot be marked. Choose one of {', '.join(ITEMS)}.")


def parse_points(text: str) -> float:
    typed = unicodedata.normalize("NFKC", text).strip()
    if not re.fullmatch(r"[+-]?(\d{1,6}(\.\d*|,\d{1,2})?|[.,]\d+)", typed):
        raise InputError(f"{shown(text)} is not a number of points, such as 17.5.")
    return float(typed.replace(",", "."))


def most_points(session: Session) -> dict[MarkItem, float]:
    return most_by_item(assignment_in_force(session).points)


def most_by_item(rule: Points) -> dict[MarkItem, float]:
    return {"report": rule.report, "MLP": rule.mlp, "LSTM": rule.lstm, "total": rule.report + rule.mlp + rule.lstm}


def set_mark(database: Database, student_id: int, item: str, points: float, reason: str, actor: str) -> None:
    """The report's mark may have a comment. Any other is an override, and needs a reason."""
    with database.writing() as session:
        _set(session, student_id, parse_item(item), points, reason, actor)


def clear_mark(database: Database, student_id: int, item: str, actor: str) -> bool:
    """Whether there was one."""
    with database.writing() as session:
        mark = session.scalar(select(ManualMark).filter_by(student_id=student_id, item=parse_item(item)))
        if mark:
            audit.record(session, actor, "cleared a mark", student_id, f"{mark.item}, which was {mark.points:g}")
            session.delete(mark)
        return mark is not None


@dataclass(frozen=True)
class MarksReport:
    marked: int
    blank: list[str]
    """Rows without a mark, which change nothing."""


def import_marks(
    database: Database,
    content: bytes,
    file_name: str,
    actor: str,
    id_column: str | None = None,
    column: str | None = None,
) -> MarksReport:
    """Report marks from a table. With one bad row, none is taken."""
    marked: dict[int, tuple[int, float]] = {}
    blank = []
    with database.writing() as session:
        for row in read_marks(content, file_name, id_column, column):
            if not row.points:
                blank.append(row.id)
                continue
            try:
                student, points = find_student(session, row.id), parse_points(row.points)
                first, earlier = marked.setdefault(student.id, (row.row, points))
                if earlier != points:
                    raise InputError(f"{student.label} has another mark in row {first}.")
                _set(session, student.id, "report", points, row.comment, actor)
            except InputError as error:
                raise InputError(f"{file_name}, row {row.row}: {error} No mark was changed.") from error
    return MarksReport(len(marked), blank)


def exclude(database: Database, student_id: int, kind: Kind | None, reason: str, actor: str) -> None:
    """Takes one model of the submission that counts out of every ranking, or with None both."""
    if kind not in (None, *KINDS):
        raise InputError(f"Exclude {' or '.join(KINDS)}, or both.")
    reason = _tidy(reason, needed_for="An exclusion")
    with database.writing() as session:
        submission, kinds = _counted(session, student_id), [kind] if kind else KINDS
        for each in kinds:
            session.merge(Exclusion(submission_id=submission.id, kind=each, reason=reason))
        audit.record(session, actor, "excluded a score", student_id, f"{' and '.join(kinds)}: {reason}")


def release(database: Database, student_id: int, actor: str) -> list[str]:
    """Lets the counted zip's held and excluded scores rank. Returns which, like `MLP score on the public days`."""
    with database.writing() as session:
        submission, settings = _counted(session, student_id), session.get_one(Settings, 1)
        released = []
        # Students may still be looking at the board of an earlier edition.
        editions = filter(None, (settings.edition_key, settings.board_edition_key, settings.final_edition_key))
        for job in session.scalars(
            select(Job).filter_by(submission_id=submission.id).where(Job.edition_key.in_(editions))
        ).all():
            for part, walk in zip(PARTS, (job.public_walk, job.private_walk), strict=True):
                review = Review(session, settings, part, job.edition, student_id)
                for score in walk.scores if walk else ():
                    if review.holds(submission.id, score.kind, score.mse, score.last_price_mse):
                        review.release(session, submission.id, score.kind)
                        released.append(f"{score.kind} score on the {part} days")
        for exclusion in session.scalars(select(Exclusion).filter_by(submission_id=submission.id)).all():
            released.append(f"excluded {exclusion.kind} score")
            session.delete(exclusion)
        released = list(dict.fromkeys(released))
        if released:
            audit.record(session, actor, "released a score", student_id, ", ".join(released))
        return released


def _set(session: Session, student_id: int, item: MarkItem, points: float, reason: str, actor: str) -> None:
    get_student(session, student_id)
    most = most_points(session)[item]
    if not 0 <= points <= most:
        raise InputError(f"The mark for {item} must be from 0 to {most:g}, not {points:g}. [points] sets the most.")
    reason = _tidy(reason, needed_for=None if item == "report" else "An override")
    old = session.scalar(select(ManualMark).filter_by(student_id=student_id, item=item))
    if old and (old.points, old.reason) == (points, reason):
        return
    detail = f"{item}: {points:g}" + (f", was {old.points:g}" if old else "") + (f". {reason}" if reason else "")
    session.merge(ManualMark(student_id=student_id, item=item, points=points, reason=reason, actor=actor, at=now()))
    audit.record(session, actor, "marked the report" if item == "report" else "overrode points", student_id, detail)


def _counted(session: Session, student_id: int) -> Submission:
    student = get_student(session, student_id)
    submission = counted(session, student)
    if submission is None:
        raise InputError(f"{student.label} has not handed in.")
    return submission


def _tidy(reason: str, needed_for: str | None) -> str:
    if len(reason) > MAX_REASON:
        raise InputError(f"A reason or comment may have {MAX_REASON} characters at most.")
    reason = " ".join("".join(char if char.isprintable() else " " for char in reason).split())
    if needed_for and not reason:
        raise InputError(f"{needed_for} needs a reason, for the record.")
    return reason
