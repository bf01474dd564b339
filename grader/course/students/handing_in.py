"""What a signed-in student may do: upload, ask for a dry run, and pick the submission that counts."""

import hashlib
import os
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import IO

from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from grader.course.counting import Candidates
from grader.course.editions import assignment_in_force
from grader.course.lateness import days_late, deadline_of
from grader.course.store import audit
from grader.course.store.database import Database, put_file
from grader.course.store.tables import Blob, Job, Settings, Student, Submission, now
from grader.course.submissions import last_acted
from grader.course.upkeep import lock_course, settle
from grader.course.verdicts import has_job, has_public_verdict
from grader.errors import InputError
from grader.intake.archive import MB

__all__ = ["Allowance", "Refused", "allowance", "days_late", "hand_in", "pick"]

_LONGEST_NAME = 200
_ROOM_IN_QUOTAS = 2
_CLOSED = "The course is closed."


class Refused(InputError):
    """Nothing was stored. The message is for the student."""


@dataclass(frozen=True)
class Allowance:
    uploads_left: int
    uploads_a_day: int
    dry_runs_left: int
    dry_runs_a_day: int
    bytes_left: int
    """An upload that fails gives its place back, but not the room that it takes."""
    deadline: datetime | None
    """The student's own."""
    late_until: datetime | None
    is_open: bool
    is_late: bool
    why_shut: str | None


def allowance(database: Database, student_id: int) -> Allowance:
    with database.reading() as session:
        return allowance_at(session, student_id, now())


def allowance_at(session: Session, student_id: int, moment: datetime) -> Allowance:
    settings, rules = session.get_one(Settings, 1), assignment_in_force(session)
    schedule = rules.schedule
    midnight = datetime.combine(schedule.to_local(moment).date(), time())
    start, end = schedule.to_utc(midnight), schedule.to_utc(midnight + timedelta(days=1))
    today = select(func.count(Submission.id)).filter_by(student_id=student_id)
    today = today.where(Submission.received_at >= start, Submission.received_at < end)
    given_up = has_job(Job.edition_key == settings.edition_key, Job.state == "error")
    unanswered = ~has_job(has_public_verdict())
    uploads = today.where(Submission.source == "upload", unanswered | has_job(Job.public_walk_key.is_not(None)))
    dry_runs = today.where(Submission.source == "dry-run")
    stored = today.with_only_columns(func.sum(func.length(Blob.content))).where(
        Submission.source == "upload", Blob.digest == Submission.archive
    )

    def left(taken: Select[int], a_day: int) -> int:
        # Code can force a fault of ours and be scored on a later try, so faults give back one quota at most.
        given_back = min(a_day, session.scalars(taken.where(unanswered, given_up)).one())
        return max(0, a_day + given_back - session.scalars(taken).one())

    deadline = deadline_of(schedule, session.get_one(Student, student_id))
    late_until = deadline + timedelta(days=schedule.late_days) if deadline else None
    why_shut = _CLOSED if settings.closed_at else None
    if late_until and moment > late_until and not why_shut:
        why_shut = f"The deadline has passed: uploads ended on {schedule.to_local(late_until):%Y-%m-%d at %H:%M}."
    return Allowance(
        uploads_left=left(uploads, schedule.uploads_a_day),
        uploads_a_day=schedule.uploads_a_day,
        dry_runs_left=left(dry_runs, schedule.dry_runs_a_day),
        dry_runs_a_day=schedule.dry_runs_a_day,
        bytes_left=_ROOM_IN_QUOTAS * schedule.uploads_a_day * rules.limits.zip_mb * MB - (session.scalar(stored) or 0),
        deadline=deadline,
        late_until=late_until,
        is_open=why_shut is None,
        is_late=deadline is not None and moment > deadline,
        why_shut=why_shut,
    )


def hand_in(
    database: Database,
    student_id: int,
    file_name: str,
    archive: IO[bytes],
    dry_run: bool = False,
    arrived_at: datetime | None = None,
) -> int:
    """The submission's id. It is this student's, whatever ID the zip holds. The zip is stored, and not opened."""
    moment = arrived_at or now()
    digest, size = hashlib.file_digest(archive, "sha256").hexdigest(), archive.seek(0, os.SEEK_END)  # type: ignore[call-overload]
    with database.writing() as session:
        lock_course(session)
        submission = _admit(session, student_id, digest, size, dry_run, moment)
        if submission is None:
            put_file(session, digest, archive, size)
            name = session.get_one(Student, student_id).name
            submission = Submission(
                student_id=student_id,
                file_name="".join(filter(str.isprintable, file_name))[-_LONGEST_NAME:] or f"hw4_{name}.zip",
                archive=digest,
                source="dry-run" if dry_run else "upload",
                needs_preview=True,
                received_at=moment,
            )
        # The order of uploads is that of their arrival, even if the clock was set back between them.
        earlier = last_acted(session, student_id) or datetime.min
        submission.offered_at = None if dry_run else max(moment, earlier + timedelta(microseconds=1))
        session.add(submission)
        session.flush()
        settle(session, student_id)
        return submission.id


def pick(database: Database, student_id: int, submission_id: int) -> None:
    """It counts until the student picks again, whatever they upload."""
    with database.writing() as session:
        lock_course(session)
        candidates = Candidates(session, student_id)
        submission = next((item for item in candidates.all if item.id == submission_id), None)
        if submission is None:
            raise Refused("Only one of your own submissions can count, and never a dry run.")
        if reason := why_not_pick(candidates, submission, allowance_at(session, student_id, now())):
            raise Refused(reason)
        submission.picked_at = now()
        audit.record(session, submission.student.label, "picked", student_id, f"submission {submission.id}")
        settle(session, student_id)


def why_not_pick(candidates: Candidates, submission: Submission, allowed: Allowance) -> str | None:
    if allowed.why_shut:
        return f"{allowed.why_shut} The submission that counts can no longer be changed."
    if candidates.has_failed(submission):
        return "No model of that submission has a score, so it cannot be picked."
    return _why_fixed(candidates, submission) if allowed.is_late else None


def _why_fixed(candidates: Candidates, submission: Submission) -> str | None:
    """After the deadline, a free choice among on-time submissions would be a late change with no penalty."""
    if candidates.days_late[submission.id] or submission is candidates.choice(on_time_only=True):
        return None
    return "That zip was handed in on time, but your choice among on-time submissions ended at the deadline."


def _admit(
    session: Session, student_id: int, digest: str, size: int, dry_run: bool, moment: datetime
) -> Submission | None:
    """Raises `Refused`, or returns the earlier upload of this very zip if there is one."""
    allowed, most_mb = allowance_at(session, student_id, moment), assignment_in_force(session).limits.zip_mb
    if not size:
        raise Refused("The file is empty. Choose your zip and try again.")
    if size > most_mb * MB:
        raise Refused(f"The zip is larger than {most_mb} MB. Leave out data files and saved models.")
    if allowed.why_shut:
        raise Refused(f"{allowed.why_shut} Ask the TA if you need more time.")
    renewal = f"The count starts again at midnight, {assignment_in_force(session).schedule.time_zone} time."
    if dry_run:
        if not allowed.dry_runs_left:
            raise Refused(f"You have used today's dry runs ({allowed.dry_runs_a_day} a day). {renewal}")
        return None
    candidates = Candidates(session, student_id)
    twins = [item for item in candidates.all if item.archive == digest]
    if allowed.is_late and twins and all(reasons := [_why_fixed(candidates, item) for item in twins]):
        raise Refused(reasons[0])
    earlier = next((item for item in twins if item.source == "upload"), None)
    if earlier is None and not allowed.uploads_left:
        raise Refused(f"You have used today's uploads ({allowed.uploads_a_day} a day). {renewal}")
    if earlier is None and size > allowed.bytes_left:
        raise Refused(f"Today's zips take as much room as one student may use in a day. Send a smaller one. {renewal}")
    return earlier
