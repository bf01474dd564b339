"""Finding and adding students, and recording their zips."""

import re
from collections.abc import Iterable
from itertools import count

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from grader.course.people.membership import folded_team_name, team_ids
from grader.course.people.pseudonyms import draw_pseudonym
from grader.course.store.database import insert_if_absent
from grader.course.store.schema import (
    WHOLE_COURSE,
    Alias,
    Extension,
    Mark,
    Student,
    Submission,
    SubmissionSource,
    TeamMember,
    label_of,
)
from grader.course.store.scope import EVERYWHERE, scope_of
from grader.errors import InputError, Message
from grader.wording.quoting import shown

_NAME_PART = re.compile(r"[\u2e80-\ud7ff]|[^\W\d_\u2e80-\ud7ff]{2,}")
"""A word, or one character of a Chinese, Japanese or Korean name."""
_STUDENTS_LOCK = 1
IS_REMOVED = Student.removed_at.is_not(None)


def lock_students(session: Session) -> None:
    """Wait for other assignments' changes that add or relabel students, and hold up later ones until this one ends.

    Labels and pseudonyms are unique across the course. SQLite has one writer at a time, and needs no lock.
    """
    if session.get_bind().dialect.name == "postgresql":
        session.execute(select(func.pg_advisory_xact_lock(_STUDENTS_LOCK)))


def find_student(session: Session, name: str, qualifier: str = "") -> Student | None:
    """A label that the TA merged away still leads to its student."""
    label = label_of(name, qualifier).casefold()
    student = session.scalar(select(Student).filter_by(folded_name=label, is_reference=False))
    return student or session.scalar(select(Student).join(Alias).where(Alias.folded_name == label))


def enrol(session: Session, name: str, qualifier: str = "", is_reference: bool = False) -> Student:
    """Finds or adds a student. IDs that differ only in letter case are one student."""
    if not is_reference and (known := find_student(session, name, qualifier)):
        return known
    identity = {"folded_name": label_of(name, qualifier).casefold(), "is_reference": is_reference}
    identity["assignment_id"] = scope_of(session) if qualifier or is_reference else WHOLE_COURSE
    clashes = count()
    lock_students(session)
    while (student := session.scalar(select(Student).filter_by(**identity))) is None:
        insert_if_absent(
            session, Student, name=name, qualifier=qualifier, pseudonym=draw_pseudonym(next(clashes)), **identity
        )
    return student


def add_team(session: Session, name: str) -> Student:
    """A team draws a pseudonym of its own, so nothing on the board leads to its members."""
    lock_students(session)
    taken = set(session.scalars(select(Student.pseudonym), execution_options=EVERYWHERE))
    team = Student(name=name, qualifier="", folded_name=folded_team_name(name), is_reference=False, is_team=True)
    team.pseudonym = next(it for it in map(draw_pseudonym, count()) if it not in taken)
    session.add(team)
    session.flush()
    return team


def relabel(session: Session, student: Student, name: str, qualifier: str) -> None:
    """A plain ID is the whole course's. With a qualifier, only the session's assignment knows the student."""
    student.rename(name, qualifier)
    student.assignment_id = scope_of(session) if qualifier else WHOLE_COURSE


def is_known_elsewhere(session: Session, student: Student) -> bool:
    """Return whether another assignment holds anything of the student, who must then keep their label."""
    here = scope_of(session)
    theirs = (
        select(table.student_id).where(table.student_id == student.id, table.assignment_id != here).limit(1)
        for table in (Submission, Mark, Extension, TeamMember)
    )
    return any(session.scalar(query, execution_options=EVERYWHERE) for query in theirs)


def students_by_label(session: Session) -> dict[str, Student]:
    """Return what `find_student` finds, for a whole class at once."""
    merged = dict(session.execute(select(Alias.folded_name, Student).join(Student)).all())
    return merged | {it.folded_name: it for it in session.scalars(select(Student).filter_by(is_reference=False))}


def enrol_all(session: Session, names: Iterable[str]) -> dict[str, Student]:
    """Enrol many lower-case IDs within a change, and return everyone by label."""
    taken = set(session.scalars(select(Student.pseudonym), execution_options=EVERYWHERE))
    students = students_by_label(session)
    for name in (name for name in names if name not in students):
        taken.add(pseudonym := next(it for it in map(draw_pseudonym, count()) if it not in taken))
        students[name] = Student(name=name, qualifier="", folded_name=name, is_reference=False, pseudonym=pseudonym)
        students[name].assignment_id = WHOLE_COURSE
        session.add(students[name])
    session.flush()
    return students


def submit(
    session: Session,
    student: Student,
    file_name: str,
    digest: str | None,
    refusal: str | None = None,
    other_ids: str = "",
) -> Submission:
    """Records the TA's zip, or why it was not read. A zip is recorded once, however it came."""
    own = select(Submission).filter_by(student_id=student.id, archive=digest, refusal=refusal)
    submission = session.scalar(own.where(Submission.source != SubmissionSource.DRY_RUN).order_by(Submission.id))
    if submission is None:
        submission = Submission(
            student=student, file_name=file_name, archive=digest, refusal=refusal, other_ids=other_ids
        )
        session.add(submission)
        submission.team_ids = team_ids(session, student)
        session.flush()
    return submission


def student_named(session: Session, name: str) -> Student:
    """Find a student by ID, pseudonym, full name or email address, or a team by name. The reference is never found."""
    wanted = " ".join(name.split()).casefold()
    if student := find_student(session, wanted) or find_student(session, folded_team_name(wanted)):
        return student
    everyone = select(Student).filter_by(is_reference=False, merged_into=None).order_by(Student.folded_name)
    found = [
        student
        for student in session.scalars(everyone)
        if wanted in (text.casefold() for text in (student.pseudonym, student.full_name, student.email) if text)
    ]
    if len(found) > 1:
        raise InputError(f"{shown(name)} fits {' and '.join(student.label for student in found)}. Give the ID.")
    if not found:
        raise InputError(Message.of("unknown-student", name=shown(name)))
    return found[0]


def get_student(session: Session, student_id: int) -> Student:
    student = session.get(Student, student_id)
    if student is None or student.is_reference or student.merged_into:
        raise InputError("There is no such student.")
    return student


def get_person(session: Session, student_id: int) -> Student:
    if (student := get_student(session, student_id)).is_team:
        raise InputError(f"{student.label} is a team. Name one of its members.")
    return student


def may_be_a_group(lms: str, its_name: str, full_name: str) -> bool:
    """In Moodle a group's number may equal a participant's. Then no part of its name is theirs."""
    ours, theirs = (set(_NAME_PART.findall(name.casefold())) for name in (full_name, its_name))
    return lms == "moodle" and bool(ours) and not ours & theirs
