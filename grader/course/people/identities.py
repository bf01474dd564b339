"""Finds the person behind an identity, which is one way in which they sign in."""

import hashlib
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Executable, bindparam, select, update
from sqlalchemy.orm import Session

from grader.course.store.database import Database
from grader.course.store.schema import Identity, IdentityKind, Role, StaffMember, Student, label_of, now

Member = Student | StaffMember
WORKS = Identity.revoked_at.is_(None)
PEOPLE = (
    select(
        Identity.id,
        Identity.student_id,
        Identity.staff_id,
        Student.name,
        Student.qualifier,
        StaffMember.name.label("staff_name"),
        StaffMember.role,
    )
    .select_from(Identity)
    .outerjoin(Student, Student.id == Identity.student_id)
    .outerjoin(StaffMember, StaffMember.id == Identity.staff_id)
    .where(WORKS, Student.removed_at.is_(None), StaffMember.removed_at.is_(None))
)
_BY_SUBJECT = PEOPLE.where(
    Identity.kind == bindparam("kind"), Identity.issuer == bindparam("issuer"), Identity.subject == bindparam("subject")
)


@dataclass(frozen=True)
class Person:
    """Someone who has shown who they are."""

    identity_id: int
    role: Role
    name: str
    """A student's ID, or the name of someone on the staff."""
    student_id: int | None = None
    staff_id: int | None = None

    @property
    def key(self) -> str:
        """It is the same however they signed in."""
        return f"staff-{self.staff_id}" if self.is_staff else f"student-{self.student_id}"

    @property
    def is_staff(self) -> bool:
        return self.role is not Role.STUDENT

    @property
    def is_instructor(self) -> bool:
        return self.role is Role.INSTRUCTOR


def hash_token(token: str) -> str:
    """Tokens are too long to guess, so the hash needs neither salt nor slowness."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def holder(database: Database, kind: IdentityKind, subject: str, issuer: str = "") -> Person | None:
    return person_of(database, _BY_SUBJECT, kind=kind, issuer=issuer, subject=subject)


def person_of(database: Database, query: Executable, **parameters: object) -> Person | None:
    """`query` narrows `PEOPLE` to one identity."""
    if not (rows := database.glance(query, **parameters)):
        return None
    row = rows[0]
    if row.student_id is None:
        return Person(row.id, row.role, row.staff_name, staff_id=row.staff_id)
    return Person(row.id, Role.STUDENT, label_of(row.name, row.qualifier), row.student_id)


def described(member: Member) -> str:
    if isinstance(member, StaffMember):
        return f"{member.role} {member.name}"
    return f"{member.label} ({member.full_name})" if member.full_name else member.label


def belongs_to(member: Member) -> ColumnElement[bool]:
    return (Identity.student_id if isinstance(member, Student) else Identity.staff_id) == member.id


def owner_of(member: Member) -> dict[str, Any]:
    """Return the column that names this person in a row, with its value."""
    return {"student_id" if isinstance(member, Student) else "staff_id": member.id}


def revoke_where(session: Session, *which: ColumnElement[bool]) -> bool:
    """Revoke these identities, which ends their sessions. Return whether any of them worked."""
    revoking = update(Identity).where(WORKS, *which).values(revoked_at=now()).returning(Identity.id)
    return bool(session.scalars(revoking).all())
