"""Jobs live in the database. A worker holds a lease that it renews; a job whose lease ran out goes to the next."""

import secrets
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, and_, case, func, select, update
from sqlalchemy.orm import Session, aliased

from grader.course.store.database import Database
from grader.course.store.tables import Entry, Job, Settings, Student, Submission, now
from grader.course.upkeep import lock_course
from grader.course.verdicts import has_final_verdict, has_public_verdict

LEASE = timedelta(seconds=30)
RETRY_DELAY = timedelta(seconds=2)
TRIES = 3
TAKEOVERS = 10
"""Deaths of a worker in one step. Most are no fault of the job, such as a kill of the whole grader."""
FIRST_REST = timedelta(minutes=5)
LONGEST_REST = timedelta(hours=6)


@dataclass(frozen=True)
class Lease:
    job_id: int
    token: str


class LeaseLost(Exception):
    """The job is no longer this worker's, so nothing more may be stored for it."""


def restart_errors(database: Database) -> None:
    """At the TA's wish: at once, and with all their tries."""
    with database.writing() as session:
        in_error = update(Job).where(_wanted(), Job.state == "error")
        session.execute(in_error.values(state="queued", faults=0, takeovers=0, available_at=now()))


def retry_rested_errors(database: Database) -> None:
    """One more try each."""
    with database.writing() as session:
        rested = update(Job).where(_wanted(), Job.state == "error", Job.available_at <= now())
        session.execute(rested.values(state="queued"))


def uncounted_errors(database: Database) -> list[tuple[str, str]]:
    """The student and the fault of each upload or dry run in error that the class's report leaves out."""
    in_error = select(Job).where(_wanted(), ~_counts(), Job.state == "error").order_by(Job.id)
    with database.reading() as session:
        return [(job.submission.student.label, job.last_fault or "") for job in session.scalars(in_error)]


def unfinished(database: Database) -> int:
    with database.reading() as session:
        return session.scalars(select(func.count(Job.id)).where(_open())).one()


def claim(database: Database) -> Lease | None:
    """Students take turns, one job each. Work that nobody awaits comes last, and old uploads last of all."""
    with database.writing() as session:
        due = (
            select(Job, Student, _awaited())
            .join(Submission, Submission.id == Job.submission_id)
            .join(Student)
            .where(_open(), Job.available_at <= now(), _students_turn(session))
            .order_by(_awaited().desc(), (_awaited() | _counts()).desc(), Student.served_at.nulls_first(), Job.id)
            .limit(1)
            .with_for_update(skip_locked=True, key_share=True, of=(Job, Student))
        )
        while row := session.execute(due).first():
            job, student, awaited = row
            is_takeover = job.state == "running"
            job.takeovers += is_takeover
            if is_takeover and job.takeovers >= TAKEOVERS:
                job.state, job.lease, job.available_at = "error", None, now() + _rest(job.faults, job.takeovers)
                job.last_fault = f"The worker died {job.takeovers} times on this job, perhaps for lack of memory."
                continue
            job.state, job.lease, job.available_at = "running", secrets.token_hex(16), now() + LEASE
            job.stage = "starting"
            if awaited:
                student.served_at = now()
            return Lease(job.id, job.lease)
        return None


def position(session: Session, job: Job) -> int | None:
    """1 for the next to start. Private work has no part in it."""
    waiting = session.execute(
        select(Job.id, Student.id)
        .join(Submission, Submission.id == Job.submission_id)
        .join(Student)
        .where(_open(), _awaited(), (Job.state == "queued") | (Job.available_at <= now()))
        .order_by(Student.served_at.nulls_first(), Job.id)
    )
    turns: Counter[int] = Counter()
    rounds = {}
    for job_id, student_id in waiting:
        turns[student_id] += 1
        rounds[job_id] = turns[student_id]
    return sorted(rounds, key=rounds.__getitem__).index(job.id) + 1 if job.id in rounds else None


def renew(database: Database, leases: Collection[Lease]) -> set[Lease]:
    """Returns the leases that were lost."""
    with database.writing() as session:
        return {lease for lease in leases if not _change(session, lease, available_at=now() + LEASE)}


def record(session: Session, lease: Lease, **columns: Any) -> None:
    if not _change(session, lease, **columns):
        raise LeaseLost


def record_progress(session: Session, lease: Lease) -> None:
    """A job that was in error has all its tries again."""
    record(session, lease, takeovers=0, faults=case((Job.faults >= TRIES, 0), else_=Job.faults))


def finish(database: Database, lease: Lease) -> None:
    """A job goes back to the queue if the course closed after it had looked."""
    with database.writing() as session:
        lock_course(session)
        owes = session.scalar(select(Job.with_private & ~has_final_verdict()).where(Job.id == lease.job_id))
        _change(session, lease, state="queued" if owes else "done", lease=None, available_at=now(), last_fault=None)


def give_back(database: Database, lease: Lease) -> None:
    """For an interruption, which does not count as a try."""
    with database.writing() as session:
        _change(session, lease, state="queued", lease=None, available_at=now())


def fail(database: Database, lease: Lease, fault: str) -> None:
    with database.writing() as session:
        job = session.get_one(Job, lease.job_id)
        faults = job.faults + 1
        state, rest = ("queued", RETRY_DELAY * faults) if faults < TRIES else ("error", _rest(faults, job.takeovers))
        _change(session, lease, state=state, lease=None, available_at=now() + rest, faults=faults, last_fault=fault)


def _rest(faults: int, takeovers: int) -> timedelta:
    """Of a job in error. It doubles with each further try that fails."""
    further = max(0, faults - TRIES) + max(0, takeovers - TAKEOVERS)
    return min(FIRST_REST * (1 << min(further, 20)), LONGEST_REST)


def _change(session: Session, held: Lease, /, **columns: Any) -> bool:
    statement = update(Job).where(Job.id == held.job_id, Job.lease == held.token).values(columns).returning(Job.id)
    return session.scalar(statement) is not None


# Building a condition takes longer than running it, and a worker asks several times a second.
@cache
def _wanted() -> ColumnElement[bool]:
    """Jobs of a replaced zip or an old edition are left as they are, until that zip or edition is current again."""
    own = aliased(Submission)
    from_the_web = select(own.id).where(own.id == Job.submission_id, own.source != "staff").correlate(Job).exists()
    return Job.edition_key.in_(select(Settings.edition_key)) & (_counts() | from_the_web)


def _counts() -> ColumnElement[bool]:
    return Job.submission_id.in_(select(Entry.submission_id))


@cache
def _awaited() -> ColumnElement[bool]:
    """A student or the board waits for its public verdict. Not so for an old upload that is only being rescored."""
    earlier = aliased(Job)
    was_done = select(earlier.id).where(earlier.submission_id == Job.submission_id, earlier.state == "done")
    return ~has_public_verdict() & (_counts() | ~was_done.correlate(Job).exists())


def _students_turn(session: Session) -> ColumnElement[bool]:
    """A student's private days never hold up their upload, or the wait could tell them of the private prices."""
    running = select(Submission.student_id).join(Job).where(Job.state == "running", Job.available_at > now())
    busy = session.scalars(running).all()
    busy_in_public = session.scalars(running.where(_awaited() | ~Job.with_private)).all()
    return Student.id.not_in(busy_in_public) & (_awaited() | Student.id.not_in(busy))


def _open() -> ColumnElement[bool]:
    return and_(Job.state.in_(("queued", "running")), _wanted())
