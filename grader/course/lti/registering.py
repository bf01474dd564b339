"""Registers an LMS, and connects one of its courses to this one.

A deployment can span a whole school, and every teacher there can launch it. So a launch connects nothing by itself:
it must bring the connection code, which only this course's instructors can read.
"""

import secrets
from dataclasses import asdict, dataclass

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from grader.course.changes import CourseChange, changing_course
from grader.course.people import sign_ins
from grader.course.store.database import Database, secret
from grader.course.store.schema import Identity, IdentityKind, LtiContext, LtiLink, LtiPlatform, Secret
from grader.course.store.scope import EVERYWHERE
from grader.errors import InputError

LABELS = {
    "issuer": "Issuer",
    "client_id": "Client ID",
    "deployment_id": "Deployment ID",
    "auth_url": "Authorization address",
    "token_url": "Token address",
    "keys_url": "Keys address",
}
_CODE = "lti-connection"
_MAX_TEXT = 500


@dataclass(frozen=True)
class PlatformValues:
    issuer: str
    client_id: str
    deployment_id: str
    auth_url: str
    token_url: str
    keys_url: str


def registered(database: Database) -> list[LtiPlatform]:
    with database.reading() as session:
        return list(session.scalars(select(LtiPlatform).order_by(LtiPlatform.id)))


def connected(session: Session) -> LtiContext | None:
    return session.scalar(select(LtiContext))


def link_of(session: Session) -> LtiLink | None:
    """Return the link of the session's assignment."""
    return session.scalar(select(LtiLink))


def connection(database: Database) -> LtiContext | None:
    with database.reading() as session:
        return connected(session)


def add(database: Database, values: PlatformValues, actor: str) -> str:
    """Register an LMS, or mend the addresses of one that is registered. Return what to tell the instructor."""
    checked = {name: _checked(name, value.strip()) for name, value in asdict(values).items()}
    key = {name: checked[name] for name in ("issuer", "client_id", "deployment_id")}
    with changing_course(database.course, actor) as change:
        known = change.session.scalar(select(LtiPlatform).filter_by(**key))
        platform = change.session.merge(LtiPlatform(id=known.id if known else None, **checked))
        change.record("changed an LMS" if known else "added an LMS", detail=described(platform))
        return f"{'Changed' if known else 'Added'} {described(platform)}."


def remove(database: Database, platform_id: int, actor: str) -> str:
    with changing_course(database.course, actor) as change:
        if (platform := change.session.get(LtiPlatform, platform_id)) is None:
            raise InputError(f"Nothing was changed, because no LMS has the number {platform_id}.")
        told = f"Removed {described(platform)}."
        if (context := connected(change.session)) and context.platform_id == platform.id:
            told += f" {_disconnect(change, context)}"
        change.session.delete(platform)
        change.record("removed an LMS", detail=described(platform))
        return told


def connection_code(database: Database) -> str:
    """Each code connects once."""
    return secret(database, _CODE, lambda: "-".join(secrets.token_hex(2) for _ in range(5)))


def connect(database: Database, context: LtiContext, code: str, actor: str) -> None:
    """`context` is the LMS course from which the code came. If it is connected already, nothing changes."""
    with database.course.reading() as session:
        if _is_connected(session, context, code):  # A wrong code must not make the course recount.
            return
    with changing_course(database.course, actor) as change:
        if not _is_connected(change.session, context, code):
            change.session.add(context)
            change.session.execute(delete(Secret).filter_by(name=_CODE))
            change.record("connected an LMS course", detail=named(context))


def disconnect(database: Database, actor: str) -> str:
    with changing_course(database.course, actor) as change:
        if (context := connected(change.session)) is None:
            raise InputError("Nothing was changed, because no course of an LMS is connected.")
        return _disconnect(change, context)


def described(platform: LtiPlatform) -> str:
    return f"{platform.issuer} (client {platform.client_id}, deployment {platform.deployment_id})"


def named(context: LtiContext) -> str:
    return f"{context.title} ({context.context_id})" if context.title else context.context_id


def _is_connected(session: Session, context: LtiContext, code: str) -> bool:
    """Raise an error if it is not, and this code cannot connect it."""
    if there := connected(session):
        if (there.platform_id, there.context_id) != (context.platform_id, context.context_id):
            raise InputError("This site has been connected to another course of the LMS meanwhile.")
        return True
    stored = session.get(Secret, _CODE)
    typed = "".join(code.lower().split()).encode(errors="replace")
    if not (stored and secrets.compare_digest(stored.value.encode(), typed)):
        raise InputError("That is not the connection code. Copy it again from the site's LMS page.")
    return False


def _disconnect(change: CourseChange, context: LtiContext) -> str:
    session = change.session
    sign_ins.end_sessions(session, Identity.kind == IdentityKind.LTI)
    session.execute(delete(LtiLink), execution_options=EVERYWHERE)
    session.execute(delete(Secret).filter_by(name=_CODE))
    session.delete(context)
    session.flush()
    change.record("disconnected an LMS course", detail=named(context))
    return (
        f"{named(context)} is disconnected. Whoever came from it is signed out, and no more grades go to it. "
        "Its people stay on the roster and the staff."
    )


def _checked(name: str, value: str) -> str:
    from grader.outside import is_secure  # Every page imports this module, and few need requests.

    if not (value and value.isprintable() and len(value) <= _MAX_TEXT):
        raise InputError(f"{LABELS[name]}: copy it from the LMS, as one line of at most {_MAX_TEXT} characters.")
    if not name.endswith("_id") and not is_secure(value):
        raise InputError(f"{LABELS[name]}: {value} is not an address that starts with https://.")
    return value
