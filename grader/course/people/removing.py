"""Takes someone out of the course, and puts them back. Meanwhile their work and marks are kept, and do not count."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.changes import CourseChange, changing_course
from grader.course.people import links, sign_ins
from grader.course.people.enrolment import IS_REMOVED, get_person
from grader.course.people.identities import belongs_to
from grader.course.store.database import Database
from grader.course.store.schema import Student, now
from grader.errors import InputError


def remove(database: Database, student_id: int, actor: str) -> str:
    """Returns what to tell the TA."""
    with changing_course(database, actor, student_id) as change:
        student = get_person(change.session, student_id)
        if student.removed_at:
            raise InputError(f"{student.label} is already removed.")
        student.removed_at, student.was_on_roster, student.on_roster = now(), student.on_roster, False
        sign_ins.end_sessions(change.session, belongs_to(student))
        change.record(f"removed from {_place_of(student)}", student_id)
        told = (
            f"Removed {student.label} from {_place_of(student)}, the boards and the grades. They cannot sign in. "
            "Their work and marks are kept."
        )
        if any(state.published_at for state in change.states):
            told += " What was published stands until you publish again."
        return told


def restore(database: Database, student_id: int, actor: str) -> str:
    with changing_course(database, actor, student_id) as change:
        student = get_person(change.session, student_id)
        if not student.removed_at:
            raise InputError(f"{student.label} was not removed.")
        put_back(change, student)
        told = f"{student.label} is back on the roster."
        if not student.on_roster:
            told = f"{student.label} is back in the course. As before, they are not on the roster."
        if links.working(change.session, student_id):
            told += " Their link works again."
        return told


def put_back(change: CourseChange, student: Student) -> None:
    change.record("put back on the roster" if student.was_on_roster else "put back in the course", student.id)
    student.removed_at, student.on_roster, student.was_on_roster = None, student.was_on_roster, False


def removed_students(session: Session) -> list[Student]:
    return list(session.scalars(select(Student).where(IS_REMOVED).order_by(Student.folded_name)))


def _place_of(removed: Student) -> str:
    return "the roster" if removed.was_on_roster else "the course"
