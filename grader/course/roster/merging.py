"""Makes one student of two, and moves an LMS account's work between students."""

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from grader.course.lateness import days_late
from grader.course.roster.students import get_student
from grader.course.store import audit
from grader.course.store.database import Database
from grader.course.store.tables import Account, Alias, Attempt, Entry, Event, Link, ManualMark, Student, Submission
from grader.course.submissions import counted, enrol, make_count
from grader.course.upkeep import lock_course, settle
from grader.errors import InputError


def merge(database: Database, from_id: int, into_id: int, actor: str) -> None:
    """For a mistyped ID. All the work and marks move, and what arrives under the old ID from now on follows them."""
    with database.writing() as session:
        lock_course(session)
        source, target = get_student(session, from_id), get_student(session, into_id)
        if source is target:
            raise InputError(f"{source.label} cannot be merged with themselves.")
        if source.on_roster and not target.on_roster:
            raise InputError(
                f"{source.label} is on the roster and {target.label} is not. Merge them the other way round."
            )
        old_name = source.folded_name
        absorb(session, source, target, actor)
        session.add(Alias(folded_name=old_name, student_id=target.id))
        settle(session, target.id)


def absorb(session: Session, source: Student, target: Student, actor: str) -> None:
    marks = {mark.item: mark.points for mark in session.scalars(select(ManualMark).filter_by(student_id=target.id))}
    for mark in session.scalars(select(ManualMark).filter_by(student_id=source.id)).all():
        if marks.get(mark.item, mark.points) != mark.points:
            raise InputError(
                f"{source.label} and {target.label} are one student, but have different marks for {mark.item}: "
                f"{mark.points:g} and {marks[mark.item]:g}. Clear one of them first."
            )
        if mark.item in marks:
            session.delete(mark)
    rival = counted(session, source)
    session.execute(delete(Entry).filter_by(student_id=source.id))
    session.execute(delete(Link).filter_by(student_id=source.id))  # Its holder may not be this student.
    for table in (Submission, Account, ManualMark, Event, Alias):
        session.execute(update(table).filter_by(student_id=source.id).values(student_id=target.id))
    target.extension_until = max(filter(None, (target.extension_until, source.extension_until)), default=None)
    target.lms_ids = source.lms_ids | target.lms_ids
    target.full_name, target.email = target.full_name or source.full_name, target.email or source.email
    audit.record(session, actor, "merged two students", target.id, f"{source.label} into {target.label}")
    session.execute(delete(Student).filter_by(id=source.id))
    session.expire_all()
    if rival:
        _count_the_better(session, target, rival)


def set_aside(session: Session, account: Account) -> Student:
    """Lists an account's work under a label of its own, so that the plain ID is free for its rightful holder."""
    student, mark = account.student, f"{account.lms}-{account.user_id}"
    work = session.scalars(select(Submission).filter_by(student_id=student.id).order_by(Submission.id)).all()
    theirs = [item for item in work if item.attempt and item.attempt.account_id == account.id]
    has_link = session.scalar(select(Link.token_hash).filter_by(student_id=student.id)) is not None
    if not student.on_roster and not has_link and len(student.accounts) == 1 and theirs == work:
        student.rename(student.name, mark)
        session.flush()
        return student
    apart, current = enrol(session, student.name, mark), counted(session, student)
    account.student = apart
    for item in theirs:
        item.student = apart
    if current in theirs:
        session.execute(delete(Entry).filter_by(student_id=student.id))
        for item in work:
            if item not in theirs and item.source != "dry-run":
                _count_the_better(session, student, item)
    session.flush()
    latest = select(Submission).join(Attempt).where(Attempt.account_id == account.id)
    if item_of_theirs := session.scalar(latest.order_by(Attempt.order.desc(), Submission.id.desc())):
        make_count(session, item_of_theirs)
    return apart


def _count_the_better(session: Session, student: Student, rival: Submission) -> None:
    """One that was picked stays. Otherwise one that is on time, and then the later."""
    current = counted(session, student)
    if current and session.get_one(Entry, student.id).picked_at:
        return
    choices = [current, rival] if current else [rival]
    make_count(session, max(choices, key=lambda item: (not days_late(session, item), item.received_at, item.id)))
