"""Decides whose an outside account is, from what its issuer says of it. It never guesses."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.people.identities import WORKS, Member, belongs_to, described
from grader.course.store.schema import Identity, IdentityKind, StaffMember, Student
from grader.wording.plural import listed


@dataclass(frozen=True)
class Claims:
    """What a university or an LMS says of one of its accounts."""

    kind: IdentityKind
    issuer: str
    subject: str
    ids: tuple[str, ...] = ()
    """Student IDs or user names that the issuer sets, and that the account's holder cannot edit."""
    email: str = ""
    email_is_verified: bool = False
    name: str = ""
    """Only for the staff to read."""
    domains: tuple[str, ...] = ()
    """The university's own. With `example.edu` here, the ID `r1@example.edu` is the student `r1`."""
    lms_ids: Mapping[str, str] = field(default_factory=dict)
    """As in `Student.lms_ids`."""
    is_staff: bool | None = None
    """None where the issuer knows nothing of the course."""


@dataclass(frozen=True)
class Match:
    """It has a member, or a doubt for the staff to read, or neither if nobody fits."""

    member: Member | None = None
    doubt: str = ""


def match(session: Session, claims: Claims) -> Match:
    return _match(session, claims, _members(session))


def match_all(session: Session, accounts: Iterable[Claims]) -> list[Match]:
    """Match a whole class. Each account is compared only with those who could fit it, or a large one takes minutes."""
    by_key: defaultdict[object, list[Member]] = defaultdict(list)
    for member in _members(session):
        for key in _keys(_names(member), member.lms_ids if isinstance(member, Student) else {}):
            by_key[key].append(member)

    def near(claims: Claims) -> list[Member]:
        keys = _keys(map(_folded, (*claims.ids, claims.email)), claims.lms_ids)
        return list(dict.fromkeys(member for key in keys for member in by_key[key]))

    return [_match(session, claims, near(claims)) for claims in accounts]


def _keys(names: Iterable[str], lms_ids: Mapping[str, str]) -> list[object]:
    return [*sorted({name.partition("@")[0].lstrip("0") for name in names if name}), *lms_ids.items()]


def _members(session: Session) -> list[Member]:
    return [
        *session.scalars(select(Student).filter_by(on_roster=True).order_by(Student.folded_name)),
        *session.scalars(select(StaffMember).filter_by(removed_at=None).order_by(StaffMember.name)),
    ]


def _match(session: Session, claims: Claims, members: list[Member]) -> Match:
    ids, email = {_folded(it) for it in claims.ids} - {""}, _folded(claims.email)
    domains = {_folded(it) for it in claims.domains}
    ids |= {it.partition("@")[0] for it in ids if it.partition("@")[2] in domains}
    by_id = [it for it in members if ids & _names(it) or _shares_an_lms_id(it, claims)]
    by_email = [it for it in members if email and email == _folded(it.email)]
    fits = by_id or by_email
    if not fits:
        stems = _stems({*ids, email})
        alike = [it for it in members if stems & _stems(_names(it))]
        if not alike:
            return Match()
        return Match(doubt=f"It is like {_described(alike)}, but differs in the part with the @, or in leading zeros.")
    if by_id and by_email and not set(by_id) & set(by_email):
        return Match(doubt=f"Its ID fits {_described(by_id)}, but its address fits {_described(by_email)}.")
    if len(fits) > 1:
        return Match(doubt=f"It fits more than one person: {_described(fits)}.")
    member, who = fits[0], _described(fits)
    if not by_id and not claims.email_is_verified:
        return Match(doubt=f"Its address fits {who}, but is not verified. Anybody may have typed it in.")
    if not by_id and isinstance(member, Student) and (ids or claims.lms_ids.keys() & member.lms_ids.keys()):
        return Match(doubt=f"Its address fits {who}, but its ID does not.")
    if claims.is_staff not in (None, isinstance(member, StaffMember)):
        return Match(doubt=f"It fits {who}, but comes as {'staff' if claims.is_staff else 'a student'}.")
    of_issuer = select(Identity).filter_by(kind=claims.kind, issuer=claims.issuer)
    # Otherwise the match that the staff have undone would be made again.
    if session.scalar(of_issuer.filter_by(subject=claims.subject).where(~WORKS)):
        return Match(doubt=f"It fits {who}, but an earlier tie was ended by the staff, a merge or a removal.")
    if session.scalar(of_issuer.where(WORKS, belongs_to(member), Identity.subject != claims.subject)):
        return Match(doubt=f"It fits {who}, who is already tied to another account.")
    return Match(member)


def _described(members: list[Member]) -> str:
    return listed([described(it) for it in members], 5)


def _names(member: Member) -> set[str]:
    return {_folded(member.email), member.folded_name if isinstance(member, Student) else ""} - {""}


def _shares_an_lms_id(member: Member, claims: Claims) -> bool:
    return isinstance(member, Student) and bool(member.lms_ids.items() & claims.lms_ids.items())


def _stems(names: Iterable[str]) -> set[str]:
    return {name.partition("@")[0].lstrip("0") for name in names} - {""}


def _folded(text: str) -> str:
    """Only ASCII letters lose their case. Full folding would make one address of `straße` and `strasse`."""
    return unicodedata.normalize("NFC", text.strip().encode(errors="replace").lower().decode())
