"""A browser's session. It ends at its expiry, on signing out, when its identity is revoked, or its person removed."""

import secrets
from datetime import timedelta

from sqlalchemy import ColumnElement, bindparam, delete, select
from sqlalchemy.orm import Session

from grader.course.people.identities import PEOPLE, Person, hash_token, person_of
from grader.course.store.database import Database, secret
from grader.course.store.schema import Identity, Secret, SignIn, now

LIFETIME = timedelta(days=30)
_SIGNED_IN = PEOPLE.join(SignIn, SignIn.identity_id == Identity.id).where(
    SignIn.token_hash == bindparam("token_hash"), SignIn.expires_at > bindparam("now")
)


def sign_in(database: Database, identity_id: int, lifetime: timedelta = LIFETIME) -> str:
    token = secrets.token_urlsafe()
    with database.writing() as session:
        session.execute(delete(SignIn).where(SignIn.expires_at < now()))
        session.add(SignIn(token_hash=hash_token(token), identity_id=identity_id, expires_at=now() + lifetime))
    return token


def sign_out(database: Database, token: str) -> None:
    with database.writing() as session:
        session.execute(delete(SignIn).filter_by(token_hash=hash_token(token)))


def end_sessions(session: Session, *which: ColumnElement[bool]) -> None:
    """Sign out every browser that came in through one of these identities."""
    session.execute(delete(SignIn).where(SignIn.identity_id.in_(select(Identity.id).where(*which))))


def signed_in(database: Database, token: str) -> Person | None:
    return person_of(database, _SIGNED_IN, token_hash=hash_token(token), now=now())


def session_key(database: Database) -> str:
    """Return the key that signs the cookies."""
    return secret(database, "session")


def forget_session_key(session: Session) -> None:
    """A new one is drawn on first use. By that, `grader doctor` tells a restored course from its original."""
    session.execute(delete(Secret).filter_by(name="session"))
