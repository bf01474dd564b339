"""Records who handed in what, and which submission counts."""

from datetime import datetime
from itertools import count

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.pseudonyms import draw_pseudonym
from grader.course.store.database import insert_if_absent
from grader.course.store.tables import Alias, Entry, Student, Submission, label_of, now


def find_student(session: Session, name: str, mark: str = "") -> Student | None:
    """A label that the TA merged away still leads to its student."""
    label = label_of(name, mark).casefold()
    student = session.scalar(select(Student).filter_by(folded_name=label, is_reference=False))
    return student or session.scalar(select(Student).join(Alias).where(Alias.folded_name == label))


def enrol(session: Session, name: str, mark: str = "", is_reference: bool = False) -> Student:
    """Finds or adds a student. IDs that differ only in letter case are one student."""
    if not is_reference and (known := find_student(session, name, mark)):
        return known
    identity = {"folded_name": label_of(name, mark).casefold(), "is_reference": is_reference}
    clashes = count()
    while (student := session.scalar(select(Student).filter_by(**identity))) is None:
        insert_if_absent(session, Student, name=name, mark=mark, pseudonym=draw_pseudonym(next(clashes)), **identity)
    return student


def submit(
    session: Session,
    student: Student,
    file_name: str,
    digest: str | None,
    refusal: str | None = None,
    other_ids: str = "",
) -> Submission:
    """Records a stored zip that came through no LMS, or why it was not read. The same zip is recorded once."""
    session.refresh(student, with_for_update=True)
    identity = {"student_id": student.id, "archive": digest, "refusal": refusal, "other_ids": other_ids}
    submission = session.scalar(
        select(Submission).filter_by(source="staff", **identity).where(~Submission.attempt.has())
    )
    if submission is None:
        submission = Submission(file_name=file_name, **identity)
        session.add(submission)
        session.flush()
    return submission


def counted(session: Session, student: Student) -> Submission | None:
    return session.scalar(select(Submission).join(Entry).where(Entry.student_id == student.id))


def make_count(session: Session, submission: Submission, picked: bool = False) -> bool:
    """The TA's filing, which outranks the student's earlier uploads. Whether it took another's place."""
    replaced = set_entry(session, submission)
    if replaced or submission.offered_at is None:
        submission.offered_at = now()
    if picked:
        session.get_one(Entry, submission.student_id).picked_at = now()
    return replaced


def set_entry(session: Session, submission: Submission) -> bool:
    """Whether it took the place of another submission."""
    entry = session.get(Entry, submission.student_id)
    if entry is None:
        insert_if_absent(session, Entry, student_id=submission.student_id, submission_id=submission.id)
        entry = session.get_one(Entry, submission.student_id)
    replaced = entry.submission_id != submission.id
    if replaced:
        entry.submission_id, entry.picked_at = submission.id, None
    return replaced


def last_acted(session: Session, student_id: int) -> datetime | None:
    """When the student last uploaded or picked on the web."""
    own = select(Submission).filter_by(student_id=student_id).where(Submission.source != "dry-run")
    items = session.scalars(own).all()
    moments = [item.picked_at for item in items] + [item.offered_at for item in items if item.source == "upload"]
    return max(filter(None, moments), default=None)
