"""The course's instructors and TAs."""

import re

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.changes import CourseChange, changing_course
from grader.course.people.identities import WORKS, described, revoke_where
from grader.course.store.database import Database
from grader.course.store.schema import Identity, IdentityKind, Role, StaffMember, now
from grader.errors import InputError

A_ROLE = {Role.INSTRUCTOR: "an instructor", Role.TA: "a TA"}
_MAX_NAME = 80
_ADDRESS = re.compile(r"[^\s@,;<>]{1,64}@[^\s@,;<>]{1,180}\.\w{2,20}")
_MEMBERS = select(StaffMember).filter_by(removed_at=None).order_by(StaffMember.name)
_CAN_SIGN_IN = StaffMember.id.in_(select(Identity.staff_id).where(WORKS, Identity.kind != IdentityKind.MAIL))


def members(database: Database) -> list[StaffMember]:
    with database.reading() as session:
        return list(session.scalars(_MEMBERS))


def named(session: Session, name: str) -> StaffMember | None:
    return session.scalar(_MEMBERS.filter_by(name=_tidy(name)))


def role_of(database: Database, name: str) -> Role | None:
    with database.reading() as session:
        member = named(session, name)
        return member.role if member else None


def get_member(session: Session, staff_id: int) -> StaffMember:
    if (member := session.scalar(_MEMBERS.filter_by(id=staff_id))) is None:
        raise InputError("Nothing was changed, because this person is no longer on the staff.")
    return member


def instructors(session: Session) -> list[StaffMember]:
    """List the instructors who can sign in."""
    return list(session.scalars(_MEMBERS.filter_by(role=Role.INSTRUCTOR).where(_CAN_SIGN_IN)))


def add_in(change: CourseChange, name: str, role: Role, email: str = "") -> StaffMember:
    """Someone who was removed comes back in the role that is given now, and with none of their old links."""
    session, name = change.session, _free_name(change.session, name)
    member = session.scalar(select(StaffMember).filter_by(name=name)) or StaffMember(name=name)
    member.role, member.email, member.removed_at = role, _checked(email), None
    session.add(member)
    session.flush()
    change.record("added to the staff", detail=described(member))
    return member


def edit(database: Database, staff_id: int, name: str, role: Role, email: str, actor: str) -> str:
    """Return what to tell the instructor. The role holds at once, in open sessions too."""
    with changing_course(database, actor) as change:
        member = get_member(change.session, staff_id)
        _rename(change, member, name)
        set_role_in(change, member, role)
        if email != member.email:
            member.email = _checked(email)
            change.record("changed an address", detail=f"{described(member)}: {email or 'none'}")
        return f"Saved. {member.name} is {A_ROLE[role]}."


def set_role_in(change: CourseChange, member: StaffMember, role: Role) -> None:
    if member.role is not role:
        _keep_an_instructor(change.session, member)
        member.role = role
        change.record("changed a role", detail=f"{member.name} is now {A_ROLE[role]}")


def remove(database: Database, staff_id: int, actor: str) -> str:
    with changing_course(database, actor) as change:
        member = get_member(change.session, staff_id)
        _keep_an_instructor(change.session, member)
        member.removed_at = now()
        revoke_where(change.session, Identity.staff_id == member.id)
        change.record("removed from the staff", detail=described(member))
        return f"Removed {member.name}, who can no longer sign in. The marks that they gave are kept."


def _rename(change: CourseChange, member: StaffMember, name: str) -> None:
    """Earlier lines of the record keep the old name, and a new line ties the two together."""
    if _tidy(name) == member.name:
        return
    name = _free_name(change.session, name, member)
    if change.session.scalar(select(StaffMember).filter_by(name=name)):
        raise InputError(f"The record knows {name} as someone who was removed. Choose another name.")
    change.record("changed a name", detail=f"{described(member)} is now {name}")
    member.name = name


def _free_name(session: Session, name: str, holder: StaffMember | None = None) -> str:
    name = _tidy(name)
    if not (name and name.isprintable() and len(name) <= _MAX_NAME):
        raise InputError(f"Give a name of 1 to {_MAX_NAME} printable characters, for the record.")
    for other in session.scalars(_MEMBERS).all():
        if other is not holder and other.name.casefold() == name.casefold():
            raise InputError(f"{other.name} is already on the staff. Another person needs another name.")
    return name


def _keep_an_instructor(session: Session, leaving: StaffMember) -> None:
    if instructors(session) == [leaving]:
        raise InputError(f"{leaving.name} is the last instructor who can sign in. Add another instructor first.")


def _checked(email: str) -> str:
    if email and not (email.isprintable() and _ADDRESS.fullmatch(email)):
        raise InputError("Write one email address, such as ann@example.edu, or leave it empty.")
    return email


def _tidy(name: str) -> str:
    return " ".join(name.split())
