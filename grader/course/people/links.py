"""Personal sign-in links. Only a hash of each token is stored, so a copy of the database signs nobody in."""

import secrets
from collections.abc import Sequence
from datetime import timedelta
from urllib.parse import urlsplit

from sqlalchemy import ColumnElement, and_, bindparam, delete, select, update
from sqlalchemy.orm import Session

from grader.course.changes import CourseChange, changing_course
from grader.course.people import identities, sign_ins, staff
from grader.course.people.enrolment import IS_REMOVED, get_person
from grader.course.people.identities import (
    PEOPLE,
    WORKS,
    Member,
    Person,
    belongs_to,
    hash_token,
    owner_of,
    revoke_where,
)
from grader.course.store.database import Database
from grader.course.store.schema import Identity, IdentityKind, Role, SignIn, StaffMember, Student, now
from grader.errors import InputError
from grader.tables.writing import csv_bytes

_TOKEN_BYTES = 24
IS_LINK = Identity.kind == IdentityKind.LINK
NEVER_HAD_ONE = ~select(Identity.id).where(IS_LINK, Identity.student_id == Student.id).exists()

SHORT_LIFE = timedelta(minutes=30)
_USED = "used "
_IS_SHORT = Identity.kind == IdentityKind.MAIL
IS_UNUSED = and_(_IS_SHORT, ~Identity.subject.startswith(_USED))
_IS_ANY_LINK = IS_LINK | _IS_SHORT
"""Whoever ends a personal link means to sign its holder out, so their short-lived links end with it."""
_SHORT_LIVED = PEOPLE.where(
    _IS_SHORT, Identity.subject.in_([bindparam("unused"), bindparam("used")]), Identity.created_at > bindparam("since")
)


def holder(database: Database, token_hash: str, browser: str = "") -> Person | None:
    """`browser` is a secret of the browser that asks, as `use` takes it."""
    return identities.holder(database, IdentityKind.LINK, token_hash) or identities.person_of(
        database, _SHORT_LIVED, unused=token_hash, used=_used_by(browser, token_hash), since=now() - SHORT_LIFE
    )


def use(database: Database, person: Person, token_hash: str, browser: str) -> bool:
    """Use up a short-lived link, and return whether this browser may sign in with the link.

    The link then works for this browser's secret alone, since a double click can lose the first reply.
    """
    with database.writing() as session:
        unused = update(Identity).filter_by(id=person.identity_id, subject=token_hash).where(_IS_SHORT)
        session.execute(unused.values(subject=_used_by(browser, token_hash)))
    return holder(database, token_hash, browser) is not None


def issue_short_lived(database: Database, member: Member) -> str:
    token = secrets.token_urlsafe(_TOKEN_BYTES)
    with database.writing() as session:
        session.add(Identity(kind=IdentityKind.MAIL, subject=hash_token(token), **owner_of(member)))
    return token


def take_back(database: Database, token: str) -> None:
    """Forget a link that has reached nobody. Unlike a revoked one, it leaves its holder due for a link."""
    with database.writing() as session:
        session.execute(delete(Identity).filter_by(subject=hash_token(token)).where(_IS_ANY_LINK))


def working(session: Session, student_id: int) -> Identity | None:
    """Return the newest, since each link that is mailed comes beside the others."""
    theirs = select(Identity).filter_by(student_id=student_id).where(IS_LINK, WORKS)
    return session.scalar(theirs.order_by(Identity.id.desc()).limit(1))


def of_staff(database: Database) -> dict[int | None, Identity]:
    """Return the staff's working links, by `staff_id`."""
    with database.reading() as session:
        found = session.scalars(select(Identity).filter_by(student_id=None).where(IS_LINK, WORKS))
        return {link.staff_id: link for link in found}


def issue(database: Database, student_id: int | None, actor: str, name: str = "", role: Role = Role.INSTRUCTOR) -> str:
    """Make a new token for a student, or for whoever has this name, who is then on the staff in this role.

    Their older link stops working.
    """
    with changing_course(database, actor, student_id) as change:
        if student_id is None:
            member = staff.named(change.session, name) or staff.add_in(change, name, role)
            staff.set_role_in(change, member, role)
            return _renew(change, member)
        student = get_person(change.session, student_id)
        if student.removed_at:
            raise InputError("This student was removed from the roster. Put them back first.")
        return _renew(change, student)


def invite(database: Database, name: str, role: Role, email: str, actor: str) -> str:
    """Add someone to the staff, and return their token."""
    with changing_course(database, actor) as change:
        return add_in(change, staff.add_in(change, name, role, email))


def issue_to_staff(database: Database, staff_id: int, actor: str, own_session: str | None = None) -> str:
    """`own_session` is the token of a session of theirs that goes on, so that they can read their new link."""
    with changing_course(database, actor) as change:
        token = _renew(change, staff.get_member(change.session, staff_id))
        if own_session:
            new = change.session.scalar(select(Identity.id).filter_by(subject=hash_token(token)).where(IS_LINK))
            change.session.execute(update(SignIn).filter_by(token_hash=hash_token(own_session)).values(identity_id=new))
        return token


def issue_first(database: Database, actor: str) -> str | None:
    """Return a token for an instructor, unless there is one who can sign in. No TA is promoted for it."""
    with database.reading() as session:
        if staff.instructors(session):
            return None
    taken = {member.name.casefold() for member in staff.members(database)}
    names = ("Instructor", *(f"Instructor {number}" for number in range(2, len(taken) + 2)))
    return invite(database, next(it for it in names if it.casefold() not in taken), Role.INSTRUCTOR, "", actor)


def issue_missing(database: Database, actor: str, anew: bool = False) -> list[tuple[Student, str]]:
    """Issue links to those on the roster who never had one. `anew` replaces working links, but no revoked one."""
    with changing_course(database, actor) as change:
        return issue_missing_in(change, anew)


def issue_missing_in(change: CourseChange, anew: bool = False) -> list[tuple[Student, str]]:
    replaced = replace_students_in(change) if anew else []
    issued = replaced + _add_for(change, and_(Student.on_roster, NEVER_HAD_ONE))
    return sorted(issued, key=lambda pair: pair[0].folded_name)


def replace_students_in(change: CourseChange) -> list[tuple[Student, str]]:
    """Ends every student's link, and with it their sessions. Those whose link worked get a new one."""
    session, of_students = change.session, and_(IS_LINK, Identity.student_id.is_not(None))
    linked = Student.id.in_(session.scalars(select(Identity.student_id).where(of_students, WORKS)).all())
    # A removed student's link is forgotten, so that they are due for a new one when they are put back.
    of_removed = and_(IS_LINK, Identity.student_id.in_(select(Student.id).where(linked, IS_REMOVED)))
    sign_ins.end_sessions(session, of_removed)
    session.execute(delete(Identity).where(of_removed))
    revoke_where(session, _IS_ANY_LINK, Identity.student_id.is_not(None))
    return _add_for(change, and_(linked, ~IS_REMOVED))


def replace_staff_in(change: CourseChange) -> list[tuple[StaffMember, str]]:
    """Those whose link worked get a new one."""
    revoke_where(change.session, _IS_SHORT, Identity.staff_id.is_not(None))
    linked = select(StaffMember).where(StaffMember.id.in_(select(Identity.staff_id).where(IS_LINK, WORKS)))
    return [(it, _renew(change, it)) for it in change.session.scalars(linked.order_by(StaffMember.name)).all()]


def revoke(database: Database, student_id: int | None, actor: str, name: str = "") -> bool:
    """Return whether the student, or whoever on the staff has this name, had a link that worked."""
    with changing_course(database, actor, student_id) as change:
        person = staff.named(change.session, name) if student_id is None else get_person(change.session, student_id)
        if person is None or not revoke_where(change.session, _IS_ANY_LINK, belongs_to(person)):
            return False
        _record(change, "revoked a link", person)
        return True


def site_address(base_url: str) -> str:
    try:
        parts = urlsplit(base_url)
        is_site = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_site = False
    if not is_site or set(base_url) & set("?# ") or not base_url.isprintable():
        raise InputError(f"{base_url!r} is not the address of a site. Write it like https://forecasts.example.edu.")
    return base_url.rstrip("/")


def sign_in_address(base_url: str, token: str) -> str:
    return f"{site_address(base_url)}/sign-in/{token}"


def links_csv(pairs: Sequence[tuple[Student, str]], base_url: str) -> bytes:
    """Write the links as a table for a mail merge."""
    rows = [[it.label, it.full_name, it.email, it.pseudonym, sign_in_address(base_url, token)] for it, token in pairs]
    return csv_bytes([["ID", "Name", "Email", "Pseudonym", "Link"], *rows])


def staff_links_csv(pairs: Sequence[tuple[StaffMember, str]], base_url: str) -> bytes:
    rows = [[member.name, sign_in_address(base_url, token), member.role.value] for member, token in pairs]
    return csv_bytes([["Name", "Link", "Role"], *rows])


def _add_for(change: CourseChange, who: ColumnElement[bool]) -> list[tuple[Student, str]]:
    students = change.session.scalars(select(Student).where(who).order_by(Student.folded_name)).all()
    return [(student, add_in(change, student)) for student in students]


def _renew(change: CourseChange, person: Member) -> str:
    revoke_where(change.session, _IS_ANY_LINK, belongs_to(person))
    return add_in(change, person)


def add_in(change: CourseChange, person: Member) -> str:
    """Make a link beside any that they have."""
    token = secrets.token_urlsafe(_TOKEN_BYTES)
    change.session.add(Identity(kind=IdentityKind.LINK, subject=hash_token(token), **owner_of(person)))
    _record(change, "issued a link", person)
    return token


def _used_by(browser: str, token_hash: str) -> str:
    return _USED + hash_token(f"{browser} {token_hash}")


def _record(change: CourseChange, action: str, person: Member) -> None:
    if isinstance(person, Student):
        change.record(action, person.id)
    else:
        change.record(action, detail=identities.described(person))
