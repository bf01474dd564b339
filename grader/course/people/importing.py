"""Brings the course in line with a roster. It adds and updates, and never deletes work or changes a link."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.changes import Change, CourseChange, changing_course
from grader.course.people.enrolment import (
    IS_REMOVED,
    enrol_all,
    find_student,
    may_be_a_group,
    relabel,
    students_by_label,
)
from grader.course.people.merging import absorb, set_aside
from grader.course.people.previewing import Preview, carry_out
from grader.course.people.removing import put_back, removed_students
from grader.course.people.roster_file import Roster, RosterRow, read_roster
from grader.course.store.database import Database
from grader.course.store.schema import Account, StoredSubmissionEvent, Student, Submission
from grader.course.store.scope import EVERYWHERE
from grader.wording.plural import listed


@dataclass
class RosterReport(Preview):
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)


def import_roster(
    database: Database,
    content: bytes,
    file_name: str,
    actor: str,
    id_column: str | None = None,
    *,
    dry_run: bool = False,
    approved: Preview | None = None,
) -> RosterReport:
    roster = read_roster(content, file_name, id_column)
    return carry_out(
        changing_course(database.course, actor), lambda change: import_in(change, roster, file_name), dry_run, approved
    )


def import_in(change: CourseChange, roster: Roster, file_name: str) -> RosterReport:
    session, report = change.session, RosterReport(notes=roster.notes)
    ids = _ids_in_course(session, roster.people, report)
    people = {student_id: person for student_id, person in zip(ids, roster.people, strict=True) if student_id}
    owners = {pair: student_id for student_id, person in people.items() for pair in person.lms_ids.items()}
    moving: dict[str, list[Student]] = {}
    for each in change.assignments():
        for student_id, apart in _untie_wrong_accounts(each, people, owners, report):
            moving.setdefault(student_id, []).append(apart)
    _forget_accounts_of_others(session, owners)
    for student in removed_students(session):
        if student.folded_name in people:
            put_back(change, student)
            report.changes.append(f"Put {student.label} back, who had been removed")
    for student_id, aparts in moving.items():
        if (owner := find_student(session, student_id)) is None:
            relabel(session, owner := aparts.pop(), student_id, "")  # They keep their pseudonym.
        for apart in aparts:
            absorb(change, apart, owner)
    students = enrol_all(session, people)
    sizes = Counter(section for person in people.values() for section in person.sections)
    for student_id, person in people.items():
        _enter(students[student_id], person, bool(sizes), report)
    _note_who_is_left(session, set(people), report)
    report.summary = (
        f"{len(report.added)} new, {len(report.updated)} updated and {len(report.unchanged)} as before, "
        f"with the IDs in {roster.id_column}."
    )
    if sizes:
        report.summary += f" Sections: {listed([f'{name} ({sizes[name]})' for name in sorted(sizes)], 20)}."
    change.record("imported a roster", detail=f"{file_name}: {report.summary}")
    return report


def _ids_in_course(session: Session, people: list[RosterRow], report: RosterReport) -> list[str | None]:
    """Return each person's ID as the course spells it, or None for one whom the TA merged into another."""
    listed_ids = {person.id for person in people}
    known = select(Student.folded_name).filter_by(is_reference=False, qualifier="").order_by(Student.on_roster)
    numbers = {name.lstrip("0"): name for name in session.scalars(known) if name.isdecimal() and name[0] == "0"}
    students = students_by_label(session)
    ids: list[str | None] = []
    for person in people:
        student, padded = students.get(person.id), numbers.get(person.id)
        if student and student.folded_name != person.id:
            report.notes.append(f"Row {person.row} was left out: {person.id} was merged into {student.label}.")
            ids.append(None)
        elif student is None and padded and padded not in listed_ids:
            report.notes.append(f"{person.id} was taken as {padded}: a spreadsheet drops leading zeros.")
            ids.append(padded)
        else:
            ids.append(person.id)
    return ids


def _untie_wrong_accounts(
    change: Change, people: dict[str, RosterRow], owners: dict[tuple[str, str], str], report: RosterReport
) -> Iterator[tuple[str, Student]]:
    """Set aside each LMS account that is filed against the roster's word. Yield those that have a rightful ID."""
    session = change.session
    for account in session.scalars(select(Account).join(Student).filter_by(is_team=False).order_by(Account.id)).all():
        label, owner = account.student.label, owners.get((account.lms, account.user_id.casefold()))
        if (
            owner
            and owner != account.student.name
            and may_be_a_group(account.lms, account.name, people[owner].full_name)
        ):
            continue
        listed_as = people.get(account.student.folded_name)
        # Moodle numbers its participants afresh for each assignment, so another number proves nothing.
        is_usurper = listed_as and account.lms in listed_as.lms_ids and account.lms != "moodle"
        if owner == account.student.folded_name or not (owner or is_usurper):
            continue
        apart = set_aside(session, account)
        if owner:
            yield owner, apart
        to = owner or apart.label
        moved = f"The work of {account.lms.title()} user {account.user_id} moved from {label} to {to}"
        report.changes.append(f"Move the work of {account.lms.title()} user {account.user_id} from {label} to {to}")
        change.record("refiled an LMS account", apart.id, moved)


def _forget_accounts_of_others(session: Session, owners: dict[tuple[str, str], str]) -> None:
    for student in session.scalars(select(Student).filter_by(on_roster=True)):
        mine = student.lms_ids.items()
        student.lms_ids = {
            lms: user for lms, user in mine if owners.get((lms, user), student.folded_name) == student.folded_name
        }


def _enter(student: Student, person: RosterRow, has_sections: bool, report: RosterReport) -> None:
    student_id = student.folded_name
    before = _facts(student)
    student.full_name, student.email = person.full_name or student.full_name, person.email or student.email
    student.lms_ids = student.lms_ids | person.lms_ids
    if has_sections:
        student.sections = sorted(person.sections)
    after = _facts(student)
    if not student.on_roster:
        report.added.append(student_id)
        report.changes.append(", ".join([f"Add {student_id}", *after.values()]))
    elif before != after:
        report.updated.append(student_id)
        new = [
            it + (f", was {before[key]}" if key in before else "") for key, it in after.items() if it != before.get(key)
        ]
        if "sections" in before.keys() - after.keys():
            new.append(f"in no section, was {before['sections']}")
        report.changes.append(f"Update {student_id}: {'; '.join(new)}")
    else:
        report.unchanged.append(student_id)
    student.on_roster = True


def _facts(student: Student) -> dict[str, str]:
    accounts = {lms: f"{lms.title()} user {user}" for lms, user in student.lms_ids.items()}
    sections = " and ".join(f"in section {name}" for name in student.sections)
    facts = {"name": student.full_name, "email": student.email, **accounts, "sections": sections}
    return {key: text for key, text in facts.items() if text}


def _note_who_is_left(session: Session, listed_ids: set[str], report: RosterReport) -> None:
    students = select(Student).filter_by(is_reference=False, is_team=False).order_by(Student.folded_name)
    if absent := [
        item.label for item in session.scalars(students.filter_by(on_roster=True)) if item.folded_name not in listed_ids
    ]:
        report.notes.append(
            f"Not in this list, and still on the roster: {listed(absent, 50)}. Remove whoever has left."
        )
    handed_in = Student.id.in_(select(Submission.student_id).join(StoredSubmissionEvent))
    outside = students.filter_by(on_roster=False).where(handed_in, ~IS_REMOVED)
    if strangers := list(dict.fromkeys(it.label for it in session.scalars(outside, execution_options=EVERYWHERE))):
        report.notes.append(
            f"Handed in, but not on the roster: {listed(strangers, 20)}. "
            "Merge each into the right student, or add them to the roster."
        )
