"""Files the zips that came through no LMS: whose each is, and which counts."""

from collections import defaultdict
from pathlib import Path

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from grader.course.filing.arrivals import Loose, Receipt
from grader.course.store.tables import Entry, Settings, Student, Submission, now
from grader.course.submissions import counted, enrol, find_student, last_acted, make_count, submit


def file_loose(session: Session, arrivals: list[Loose], named: set[Path], receipt: Receipt) -> None:
    by_student: dict[int, list[tuple[Loose, Submission]]] = defaultdict(list)
    # Those whose IDs agree go first, so that they keep the plain ID.
    for item in sorted(arrivals, key=lambda item: bool(item.identity.others)):
        student = _owner(session, item, item.path.resolve() in named, receipt)
        others = " ".join(item.identity.others)
        submission = submit(session, student, item.file_name, item.digest, item.refusal, others)
        if counted(session, student) is None:
            make_count(session, submission)
            receipt.students.add(student.id)
        by_student[student.id].append((item, submission))
        if item.identity.conflict:
            receipt.notices.append(
                f"{item.path} is listed as {student.label}: check whose it is. {item.identity.conflict}"
            )
    for student_id, rivals in by_student.items():
        if notice := _choose(session, rivals, named, is_new=student_id in receipt.students):
            receipt.notices.append(notice)
    receipt.students.update(by_student)


def _owner(session: Session, item: Loose, is_named: bool, receipt: Receipt) -> Student:
    """Zips take one another's place only where they name the same people."""
    others = " ".join(item.identity.others)
    if others and (apart := find_student(session, item.student, _mark(others))):
        return apart
    student = enrol(session, item.student)
    current = counted(session, student)
    if current is None or (not current.attempt and current.other_ids == others):
        return student
    if others:
        return enrol(session, item.student, _mark(others))
    if not current.attempt:
        apart = enrol(session, item.student, _mark(current.other_ids))
        make_count(session, submit(session, apart, current.file_name, current.archive, None, current.other_ids))
        receipt.students.add(apart.id)
        receipt.notices.append(
            f"The earlier {current.file_name}, whose files say {current.other_ids}, is now listed as {apart.label}."
        )
    elif is_named:
        if (twin := find_student(session, item.student, "zip")) and _has(session, twin, item):
            session.execute(delete(Entry).filter_by(student_id=twin.id))
    elif not _has(session, student, item):
        student = enrol(session, item.student, "zip")
        receipt.notices.append(
            f"{item.path} is listed as {student.label}, since {item.student} handed in through the LMS. "
            "To make it count in place of that, run `grader grade` on this zip alone."
        )
    return student


def _has(session: Session, student: Student, item: Loose) -> bool:
    return session.scalar(select(Submission.id).filter_by(student_id=student.id, archive=item.digest)) is not None


def _mark(other_ids: str) -> str:
    return "files-" + other_ids.replace(" ", "+")[:80]


def _choose(session: Session, rivals: list[tuple[Loose, Submission]], named: set[Path], is_new: bool) -> str | None:
    """A zip comes before anything else, then the newest. Returns a notice."""
    item, chosen = max(rivals, key=lambda it: (it[0].path.suffix.lower() == ".zip", it[0].modified, it[0].path.stem))
    entry = session.get_one(Entry, chosen.student_id)
    current = session.get_one(Submission, entry.submission_id)
    winner, replaced, picked = str(item.path), False, bool(named)
    acted = last_acted(session, chosen.student_id)
    if acted and current.archive == chosen.archive:
        chosen, winner = current, f"the {current.file_name} that counted before"
        if named == {item.path.resolve()} and session.get_one(Settings, 1).closed_at:
            current.picked_at = now()  # No upload that is still to be scored takes its place.
    # No file's date proves that it is later than an upload, so only a zip that is named alone takes its place.
    elif acted and named != {item.path.resolve()}:
        chosen, winner = current, f"the {current.file_name} on the student's own page"
    # What was already in the inbox must not undo the TA's `grader grade late/hw4_r1.zip`.
    elif not picked and entry.picked_at and all(rival.arrived < entry.picked_at for rival, _ in rivals):
        chosen, winner = current, f"the {current.file_name} that you named in an earlier run"
    elif current.attempt and (item.path.resolve() not in named or current.archive == chosen.archive):
        chosen, winner = current, "the one from the LMS"  # Not even its copy may wipe out a late mark.
    else:
        replaced = make_count(session, chosen, picked) and not is_new
    if others := [str(rival.path) for rival, submission in rivals if submission.archive != chosen.archive]:
        return (
            f"{chosen.student.label} has different hand-ins: {winner} counts, not {', '.join(others)}. "
            "To make another count, run `grader grade` on that one alone."
        )
    return f"{winner} replaces {chosen.student.label}'s earlier hand-in." if replaced else None
