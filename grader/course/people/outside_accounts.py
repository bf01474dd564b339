"""Lets in accounts of a university or an LMS. Each is tied to a person once, by a sure match or by an instructor."""

from sqlalchemy import and_, delete, func, select, update
from sqlalchemy.orm import Session

from grader.course.changes import GRADER, CourseChange, changing_course
from grader.course.people import identities, sign_ins, staff
from grader.course.people.identities import WORKS, Member, Person, described, revoke_where
from grader.course.people.matching import Claims, match
from grader.course.store.database import Database, insert_if_absent
from grader.course.store.schema import Admission, Identity, OutsideAccount, StaffMember, Student, now
from grader.errors import InputError
from grader.wording.quoting import one_line

MOST_KEPT = {Admission.IN_DOUBT: 200, Admission.UNKNOWN: 50}
"""The oldest make room, and come back when they try again. So strangers never push a real doubt off the list."""
_MAX_TEXT = 255
_ENROLLED = "The LMS says that they are a student of the course, but nobody on the roster is surely them."
_ITS_IDENTITY = and_(
    Identity.kind == OutsideAccount.kind,
    Identity.issuer == OutsideAccount.issuer,
    Identity.subject == OutsideAccount.subject,
)
_REFUSALS = {
    Admission.IN_DOUBT: "The course cannot tell for sure who you are, so an instructor must confirm it. "
    "Your account is now on their list. Tell them, and then sign in again.",
    Admission.UNKNOWN: "This account fits nobody on the course's roster. If you have another account, try that one. "
    "If you take this course, tell an instructor.",
    Admission.TURNED_AWAY: "An instructor has turned this account away. If that is a mistake, tell them.",
    Admission.PAUSED: "The course was restored from a backup, so an instructor must allow your account again. "
    "Tell them, and then sign in again.",
    Admission.TIED: "You were removed from this course. If that is a mistake, tell an instructor.",
}


class NotAdmitted(InputError):
    """Its message is for whoever tried to sign in, and tells nothing of anybody else."""

    def __init__(self, admission: Admission) -> None:
        super().__init__(_REFUSALS[admission])
        self.admission = admission


def admit(database: Database, claims: Claims) -> Person:
    """Return the person whose account this is, or raise `NotAdmitted`. The issuer's word must have been checked."""
    database = database.course
    if not (0 < len(claims.subject) <= _MAX_TEXT and claims.subject.isprintable()):
        raise NotAdmitted(Admission.UNKNOWN)
    # Only a tie is a change of the course, so a stranger cannot make it recount.
    with database.writing() as session:
        admission, member = _consider(session, claims)
    if member:
        with changing_course(database, GRADER, member.id if isinstance(member, Student) else None) as change:
            admission, member = _consider(change.session, claims)
            if member:
                _tie(change, _note(change.session, claims), member)
    if admission is Admission.TIED and (it := identities.holder(database, claims.kind, claims.subject, claims.issuer)):
        return it
    raise NotAdmitted(admission)


def tie_in(change: CourseChange, claims: Claims, member: Member) -> bool:
    """Tie an account whose person is known, as from an LMS's own roster. Return whether it is now theirs.

    An account that was ever tied, or was turned away, stays as it is: only an instructor changes that.
    """
    account = _note(change.session, claims)
    if account.admission is not Admission.TURNED_AWAY and _identity(change.session, account) is None:
        _tie(change, account, member)
    theirs = select(Identity.id).join(OutsideAccount, _ITS_IDENTITY).where(WORKS, identities.belongs_to(member))
    return change.session.scalar(theirs.where(OutsideAccount.id == account.id)) is not None


def ask_in(change: CourseChange, claims: Claims) -> bool:
    """Put an account from an LMS's roster among those in doubt. Return whether it is new there."""
    account = _note(change.session, claims)
    if account.admission is not Admission.UNKNOWN or _identity(change.session, account):
        return False
    _list(change.session, account, match(change.session, claims).doubt or _ENROLLED)
    return True


def accounts(database: Database) -> list[tuple[OutsideAccount, Member | None]]:
    """List the accounts, newest first. Those that are tied or paused come with their person."""
    query = (
        select(OutsideAccount, Student, StaffMember)
        .select_from(OutsideAccount)
        .outerjoin(Identity, and_(_ITS_IDENTITY, WORKS))
        .outerjoin(Student, Student.id == Identity.student_id)
        .outerjoin(StaffMember, StaffMember.id == Identity.staff_id)
        .order_by(OutsideAccount.seen_at.desc())
    )
    with database.course.reading() as session:
        found = [(account, student or member) for account, student, member in session.execute(query)]
    return [(it, member) for it, member in found if member or it.admission not in (Admission.TIED, Admission.PAUSED)]


def counts(database: Database) -> dict[Admission, int]:
    query = select(OutsideAccount.admission, func.count()).group_by(OutsideAccount.admission)
    return dict(database.course.glance(query))


def tie(database: Database, account_id: int, member: Member, actor: str) -> str:
    """This and the next three are the instructor's decisions. Each returns what to tell them."""
    with changing_course(database.course, actor) as change:
        account = _untied(change.session, account_id)
        if isinstance(member, StaffMember):
            staff.get_member(change.session, member.id)
        elif not change.session.scalar(select(Student.id).filter_by(id=member.id, on_roster=True)):
            raise InputError(f"{member.label} is not on the roster. Add them to it first.")
        _tie(change, account, member)
        return f"{account.label} now signs in as {described(member)}."


def turn_away(database: Database, account_id: int, actor: str) -> str:
    with changing_course(database.course, actor) as change:
        account = _untied(change.session, account_id)
        account.admission = Admission.TURNED_AWAY
        change.record("turned an account away", detail=account.label)
        return f"{account.label} is turned away, and will not ask again."


def untie(database: Database, account_id: int, actor: str) -> str:
    with changing_course(database.course, actor) as change:
        session = change.session
        account = session.get(OutsideAccount, account_id)
        if not (account and (identity := _identity(session, account)) and identity.revoked_at is None):
            raise InputError("Nothing was changed, because this account is no longer tied to anybody.")
        revoke_where(session, Identity.id == identity.id)
        if identity.staff_id and not staff.instructors(session):
            raise InputError("No instructor could sign in after this. Make a link on the Staff page first.")
        account.admission, account.doubt = Admission.IN_DOUBT, f"{actor} untied it."
        change.record("untied an account", identity.student_id, account.label)
        return f"{account.label} is untied and signed out. What it uploaded or changed stays, so look at the record."


def resume(database: Database, actor: str) -> str:
    with changing_course(database.course, actor) as change:
        change.session.execute(
            update(OutsideAccount).filter_by(admission=Admission.PAUSED).values(admission=Admission.TIED)
        )
        change.record("allowed the tied accounts again")
        return "The tied accounts can sign in again."


def pause_in(change: CourseChange) -> None:
    """A backup cannot know what was untied after it was made, so its ties wait for an instructor's word."""
    sign_ins.end_sessions(change.session, select(OutsideAccount.id).where(_ITS_IDENTITY).exists())
    working = select(Identity.id).where(_ITS_IDENTITY, WORKS).exists()
    change.session.execute(update(OutsideAccount).where(working).values(admission=Admission.PAUSED))


def _consider(session: Session, claims: Claims) -> tuple[Admission, Member | None]:
    """Note the attempt. The member is one to whom the account is yet to be tied."""
    account = _note(session, claims)
    if (identity := _identity(session, account)) and identity.revoked_at is None:
        if account.admission is not Admission.PAUSED:
            account.admission = Admission.TIED
        return account.admission, None
    if account.admission is Admission.TURNED_AWAY:
        return account.admission, None
    found = match(session, claims)
    if found.member:
        return Admission.TIED, found.member
    if claims.is_staff is False and not found.doubt:
        return _list(session, account, _ENROLLED), None
    return _list(session, account, found.doubt), None


def _list(session: Session, account: OutsideAccount, doubt: str) -> Admission:
    admission = Admission.IN_DOUBT if doubt else Admission.UNKNOWN
    account.admission, account.doubt = admission, doubt
    newest = select(OutsideAccount.id).filter_by(admission=admission).order_by(OutsideAccount.seen_at.desc())
    if surplus := session.scalars(newest.offset(MOST_KEPT[admission])).all():
        session.execute(delete(OutsideAccount).where(OutsideAccount.id.in_(surplus)))
    return admission


def _note(session: Session, claims: Claims) -> OutsideAccount:
    key = {"kind": claims.kind, "issuer": claims.issuer, "subject": claims.subject}
    insert_if_absent(session, OutsideAccount, **key)
    account = session.scalars(select(OutsideAccount).filter_by(**key).with_for_update()).one()
    account.name, account.email, account.ids = _tidy(claims.name), _tidy(claims.email), _tidy(", ".join(claims.ids))
    account.email_is_verified, account.seen_at = claims.email_is_verified, now()
    return account


def _tie(change: CourseChange, account: OutsideAccount, member: Member) -> None:
    session = change.session
    student_id, staff_id = (member.id, None) if isinstance(member, Student) else (None, member.id)
    if identity := _identity(session, account):
        # Its old sessions must not come back, least of all as another person's.
        sign_ins.end_sessions(session, Identity.id == identity.id)
    else:
        identity = Identity(kind=account.kind, issuer=account.issuer, subject=account.subject)
    identity.student_id, identity.staff_id, identity.revoked_at = student_id, staff_id, None
    session.add(identity)
    account.admission, account.doubt = Admission.TIED, ""
    change.record("tied an account", student_id, f"{account.label} to {described(member)}")


def _untied(session: Session, account_id: int) -> OutsideAccount:
    account = session.get(OutsideAccount, account_id, with_for_update=True)
    if account is None or ((identity := _identity(session, account)) and identity.revoked_at is None):
        raise InputError("Nothing was changed, because this account is no longer waiting. Look again.")
    return account


def _identity(session: Session, account: OutsideAccount) -> Identity | None:
    return session.scalar(select(Identity).filter_by(kind=account.kind, issuer=account.issuer, subject=account.subject))


def _tidy(text: str) -> str:
    return one_line(text[:_MAX_TEXT])
