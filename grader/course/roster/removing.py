"""Takes a student off the roster, and puts them back. Their work and marks stay."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from grader.course.changes import Change, changing
from grader.course.counting.offers import history_of
from grader.course.roster.enrolment import get_student
from grader.course.store.database import Database
from grader.course.store.schema import Event, Link, Student, now
from grader.errors import InputError

_REMOVED = "removed from the roster"


def remove(database: Database, student_id: int, actor: str) -> str:
    """Returns what to tell the TA."""
    with changing(database, actor, student_id) as change:
        session, student, at = change.session, get_student(change.session, student_id), now()
        if not student.on_roster:
            raise InputError(f"{student.label} is not on the roster.")
        student.on_roster = False
        # One moment for both, by which the undoing knows which link to bring back.
        session.execute(update(Link).filter_by(student_id=student_id, revoked_at=None).values(revoked_at=at))
        session.add(Event(at=at, actor=actor, action=_REMOVED, student_id=student_id))
        kept = " What they handed in is kept, and is ranked unless you exclude it."
        told = f"Removed {student.label} from the roster. They cannot sign in."
        return told + kept * bool(history_of(session, student_id).offers)


def restore(database: Database, student_id: int, actor: str) -> str:
    with changing(database, actor, student_id) as change:
        student = get_student(change.session, student_id)
        if student not in removed_students(change.session):
            raise InputError(f"{student.label} {'is on' if student.on_roster else 'was never on'} the roster.")
        return f"{student.label} is back on the roster." + " Their link works again." * put_back(change, student)


def put_back(change: Change, student: Student) -> bool:
    """Whether their link works again. It does unless they were given another meanwhile."""
    session = change.session
    removals = select(Event.at).filter_by(student_id=student.id, action=_REMOVED).order_by(Event.id.desc())
    link = session.scalar(select(Link).filter_by(student_id=student.id).order_by(Link.created_at.desc()))
    student.on_roster = True
    change.record("put back on the roster", student.id)
    if link is None or link.revoked_at != session.scalar(removals):
        return False
    link.revoked_at = None
    return True


def removed_students(session: Session) -> list[Student]:
    was_removed = Student.id.in_(select(Event.student_id).filter_by(action=_REMOVED))
    return list(session.scalars(select(Student).where(~Student.on_roster, was_removed).order_by(Student.folded_name)))
