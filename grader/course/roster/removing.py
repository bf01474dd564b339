"""Takes a student off the roster, and puts them back. Meanwhile their work and marks are kept, and do not count."""

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from grader.course.changes import Change, changing
from grader.course.roster.enrolment import IS_REMOVED, REMOVED, get_student, is_removed
from grader.course.store.database import Database
from grader.course.store.schema import Event, Link, Student, now
from grader.errors import InputError


def remove(database: Database, student_id: int, actor: str) -> str:
    """Returns what to tell the TA."""
    with changing(database, actor, student_id) as change:
        session, student, at = change.session, get_student(change.session, student_id), now()
        if not student.on_roster:
            raise InputError(f"{student.label} is not on the roster.")
        student.on_roster = False
        # One moment for both, by which the undoing knows which link to bring back.
        session.execute(update(Link).filter_by(student_id=student_id, revoked_at=None).values(revoked_at=at))
        session.add(Event(at=at, actor=actor, action=REMOVED, student_id=student_id))
        told = f"Removed {student.label} from the roster, the boards and the grades. They cannot sign in."
        draft = " What was published stands until you publish again."
        return f"{told} Their work and marks are kept." + draft * bool(change.settings.published_at)


def restore(database: Database, student_id: int, actor: str) -> str:
    with changing(database, actor, student_id) as change:
        student = get_student(change.session, student_id)
        if not is_removed(change.session, student_id):
            raise InputError(f"{student.label} {'is on' if student.on_roster else 'was never on'} the roster.")
        return f"{student.label} is back on the roster." + " Their link works again." * put_back(change, student)


def put_back(change: Change, student: Student) -> bool:
    """Whether their link works again. One that was revoked before the removal stays so."""
    session = change.session
    removals = select(Event.at).filter_by(student_id=student.id, action=REMOVED).order_by(Event.id.desc())
    link = session.scalar(select(Link).filter_by(student_id=student.id).order_by(Link.created_at.desc()))
    student.on_roster = True
    change.record("put back on the roster", student.id)
    if link is None or link.revoked_at != session.scalar(removals):
        return False
    link.revoked_at = None
    return True


def removed_students(session: Session) -> list[Student]:
    return list(session.scalars(select(Student).where(IS_REMOVED).order_by(Student.folded_name)))
