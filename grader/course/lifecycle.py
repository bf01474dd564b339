"""The TA's steps through a course: close, publish, reopen, regrade, and change the hidden days."""

import secrets
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from sqlalchemy import select, update

from grader.course.folder import Course
from grader.course.store import audit
from grader.course.store.database import Database
from grader.course.store.tables import Entry, Job, Settings, Student, Submission, now
from grader.course.upkeep import is_outstanding, lock_course, outstanding, settle
from grader.course.verdicts import has_job
from grader.errors import InputError
from grader.prices import take_hidden
from grader.prices.days import HiddenDays


@dataclass(frozen=True)
class Phase:
    name: Literal["open", "closed", "published"]
    left: int
    """Submissions that the final board still waits for. 0 while the course is open."""
    rescoring: bool
    """Whether a board still shows earlier days or rules, until the new one is whole."""
    stalled: str | None
    """Why nothing is being graded. For the TA."""


@dataclass(frozen=True)
class NewDays:
    days: HiddenDays
    notes: tuple[str, ...]
    kept: Path
    """The folder that holds the old days."""


def phase(database: Database) -> Phase:
    with database.reading() as session:
        settings = session.get_one(Settings, 1)
        return Phase(
            "published" if settings.published_at else "closed" if settings.closed_at else "open",
            outstanding(session, settings) if settings.closed_at else 0,
            bool({settings.board_edition_key, settings.final_edition_key} - {settings.edition_key, None}),
            settings.stalled,
        )


def close(database: Database, actor: str) -> None:
    """Ends uploads and picks, and queues every counted submission for the private days."""
    with database.writing() as session:
        settings = lock_course(session)
        if not settings.closed_at:
            settings.closed_at = now()
            audit.record(session, actor, "closed the course")
        settle(session)


def reopen(database: Database, actor: str) -> None:
    """Also takes down the final board."""
    with database.writing() as session:
        settings = lock_course(session)
        if not settings.closed_at:
            raise InputError("The course is open already.")
        detail = "The final board had been published." if settings.published_at else ""
        settings.closed_at = settings.published_at = settings.final_edition_key = None
        audit.record(session, actor, "reopened the course", detail=detail)
        session.execute(update(Job).values(with_private=False).where(Job.state != "done"))
        settle(session)


def publish(database: Database, actor: str) -> None:
    with database.writing() as session:
        settings = lock_course(session)
        if not settings.closed_at:
            raise InputError("The course is still open. Close it first.")
        if settings.published_at:
            return
        settle(session)
        if left := outstanding(session, settings):
            stuck = select(Student).join(Submission).where(is_outstanding(settings))
            stuck = stuck.where(has_job(Job.edition_key == settings.edition_key, Job.state == "error"))
            labels = ", ".join(sorted({student.label for student in session.scalars(stuck)}))
            way_out = (
                f" The grader fails on a zip of {labels}. If that lasts, run `grader grade` on the zip that should "
                "count, alone, or exclude the one that counts if it is the one that fails."
            )
            raise InputError(
                f"Not every submission has its private verdict yet: {left} left. "
                "A running server scores them, and so does `grader close`." + (way_out if labels else "")
            )
        settings.published_at, settings.final_edition_key = now(), settings.edition_key
        audit.record(session, actor, "published the final board")


def regrade(database: Database, actor: str, student_id: int | None = None) -> int:
    """Queues counted submissions to be trained and scored afresh, and returns how many."""
    with database.writing() as session:
        settings = lock_course(session)
        settle(session)
        entries = select(Entry.submission_id)
        if student_id is not None:
            entries = entries.filter_by(student_id=student_id)
        jobs = session.scalars(
            update(Job)
            .where(Job.edition_key == settings.edition_key, Job.submission_id.in_(entries))
            .values(rerun=secrets.token_hex(8), state="queued", lease=None, available_at=now(), faults=0, takeovers=0)
            .returning(Job.id)
        ).all()
        if not jobs:
            raise InputError("There is no submission to regrade.")
        audit.record(session, actor, "asked for a regrade", student_id, "" if student_id else "Everyone.")
        return len(jobs)


def replace_hidden(
    course: Course, prices: Path, actor: str, public_days: int | None = None, private_days: int | None = None
) -> NewDays:
    """By default, as many days of each part as now."""
    before = course.hidden_in_force()
    private_days = len(before.private) if private_days is None else private_days
    days, notes = take_hidden(course.training(), prices, public_days or len(before.public), private_days)
    return _put_in_force(course, days, notes, actor, "replaced the hidden days")


def add_hidden(course: Course, prices: Path, actor: str, private_days: int = 1) -> NewDays:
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
    return _put_in_force(course, days, notes, actor, "added hidden days")


def _put_in_force(course: Course, days: HiddenDays, notes: tuple[str, ...], actor: str, action: str) -> NewDays:
    kept = course.replace_hidden(days)
    with course.database.writing() as session:
        audit.record(session, actor, action, detail=f"Now {len(days.public)} public and {len(days.private)} private.")
    return NewDays(days, notes, kept)
