"""Imports the connected course's students through Names and Roles, and ties each to their account."""

from collections import Counter
from dataclasses import dataclass

from pylti1p3.names_roles import NamesRolesProvisioningService
from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.changes import CourseChange, changing_course
from grader.course.lti import registering, scores
from grader.course.lti.messages import LmsUser
from grader.course.lti.services import LmsError, connector
from grader.course.people import outside_accounts
from grader.course.people.enrolment import students_by_label
from grader.course.people.importing import RosterReport, import_in
from grader.course.people.matching import Match, match_all
from grader.course.people.previewing import Preview, carry_out
from grader.course.people.roster_file import Roster, RosterRow, id_problem, tidy_id
from grader.course.store.database import Database
from grader.course.store.schema import Admission, Identity, IdentityKind, LtiContext, OutsideAccount, Role, Student
from grader.errors import InputError
from grader.wording.plural import listed


@dataclass(frozen=True)
class Members:
    context: LtiContext
    users: list[LmsUser]


def fetch_members(database: Database) -> Members:
    """Read every page before anything is locked or changed."""
    if (context := registering.connection(database)) is None:
        raise InputError("No course of an LMS is connected yet.")
    if not context.members_url:
        raise InputError("The LMS does not share its roster. Turn on Names and Roles there, then open a link again.")
    calls = connector(database, context.platform)
    service = NamesRolesProvisioningService(calls, {"context_memberships_url": context.members_url})
    users: dict[str, LmsUser] = {}
    try:
        for user in map(LmsUser.model_validate, service.get_members()):
            if user.user_id not in users or user.role is Role.STUDENT:  # Pages can overlap.
                users[user.user_id] = user
    except (ValueError, AttributeError, TypeError) as error:
        raise LmsError("The LMS's list of members is not LTI. Nothing was imported.") from error
    return Members(context, list(users.values()))


def import_members(
    database: Database, members: Members, actor: str, *, dry_run: bool = False, approved: Preview | None = None
) -> RosterReport:
    return carry_out(changing_course(database.course, actor), lambda it: _import(it, members), dry_run, approved)


def _import(change: CourseChange, members: Members) -> RosterReport:
    session, issuer, context = change.session, members.context.platform.issuer, registering.connected(change.session)
    if context is None or (context.platform.issuer, context.context_id) != (issuer, members.context.context_id):
        raise InputError("Nothing was imported, because this course of the LMS is no longer connected.")
    if not (users := [user for user in members.users if user.role is Role.STUDENT]):
        raise InputError("The LMS lists no students. Check that its course is published, and has students.")
    roster = Roster("the LMS")
    known = select(Identity).filter_by(kind=IdentityKind.LTI, issuer=issuer)
    ties = {identity.subject: identity for identity in session.scalars(known)}
    taken = _identify(session, issuer, users, ties, roster.notes)
    for number, (user, student_id) in enumerate(taken, 1):
        roster.people.append(RosterRow(number, student_id, user.name, user.email, {}, frozenset()))
    if others := [_label(user) for user in members.users if user.role is not Role.STUDENT]:
        roster.notes.append(f"Not active students, and left out: {listed(others, 20)}.")
    report, students = import_in(change, roster, registering.named(context)), students_by_label(session)
    for user, student_id in taken:
        if user.user_id not in ties and outside_accounts.tie_in(change, user.claims(issuer), students[student_id]):
            report.changes.append(f"Tie {student_id} to the LMS account of {_label(user)}")
    chosen = {user.user_id for user, _ in taken}
    for user in (user for user in users if user.user_id not in chosen):
        if outside_accounts.ask_in(change, user.claims(issuer)):
            report.changes.append(f"Put {_label(user)} on the Accounts page, for you to decide")
    scores.catch_up(session)
    return report


def _identify(
    session: Session, issuer: str, users: list[LmsUser], ties: dict[str, Identity], notes: list[str]
) -> list[tuple[LmsUser, str]]:
    """Return those who are surely one student each, with that student's ID. Note why the others are left out."""
    students = students_by_label(session)
    ids = {student.id: student.folded_name for student in students.values()}
    turned_away = select(OutsideAccount.subject).filter_by(
        kind=IdentityKind.LTI, issuer=issuer, admission=Admission.TURNED_AWAY
    )
    refused = set(session.scalars(turned_away))
    tied = {ids.get(tie.student_id or 0) for tie in ties.values() if not tie.revoked_at}
    new = [user for user in users if user.user_id not in ties]
    matches = dict(zip((it.user_id for it in new), match_all(session, [it.claims(issuer) for it in new]), strict=True))

    def id_of(user: LmsUser) -> str:
        tie = ties.get(user.user_id)
        if user.user_id in refused or (tie and (tie.revoked_at or tie.student_id not in ids)):
            raise InputError("Their account was untied or turned away, or is on the staff.")
        if tie:
            return ids[tie.student_id or 0]
        if (student_id := _new_id(user, matches[user.user_id], students)) in tied:
            raise InputError(f"{student_id} is tied to another account.")
        return student_id

    found = []
    for user in users:
        try:
            found.append((user, id_of(user)))
        except InputError as doubt:
            notes.append(f"{_label(user)} was left out. {doubt}")
    claimed = Counter(student_id for user, student_id in found if user.user_id not in ties)
    for student_id in (student_id for student_id, number in claimed.items() if number > 1):
        rivals = [_label(user) for user, it in found if it == student_id]
        notes.append(f"{listed(rivals, 5)} were left out. They all fit the ID {student_id}.")
    if made_up := [it for user, it in found if not user.sis_id and it not in students and claimed[it] == 1]:
        notes.append(f"The LMS gives no ID for {listed(made_up, 20)}, so it is the first part of their address.")
    return [(user, student_id) for user, student_id in found if claimed[student_id] <= 1]


def _new_id(user: LmsUser, found: Match, students: dict[str, Student]) -> str:
    if isinstance(found.member, Student):
        return found.member.folded_name
    if found.doubt:
        raise InputError(found.doubt)
    if id_problem(student_id := tidy_id(user.sis_id or user.email)):
        raise InputError("The LMS gives no ID or address that can serve as a student ID.")
    # Whoever is off the roster and has the very ID is this student. An address is too weak for that.
    if (known := students.get(student_id)) and (known.on_roster or known.folded_name != student_id or not user.sis_id):
        raise InputError(f"They may be {known.label}.")
    return student_id


def _label(user: LmsUser) -> str:
    details = ", ".join(filter(None, (user.sis_id, user.email)))
    return f"{user.name} ({details})" if user.name and details else user.name or details or f"user {user.user_id}"
