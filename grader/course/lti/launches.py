"""Starts a launch, and checks the signed token with which the LMS ends it.

Starting stores nothing. The nonce is the state with our signature and the time, and is stored once it has been used.
"""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

import jwt
from itsdangerous import BadData, SignatureExpired, TimestampSigner
from pydantic import ValidationError
from pylti1p3.exception import LtiException
from pylti1p3.message_validators.deep_link import DeepLinkMessageValidator
from pylti1p3.message_validators.resource_message import ResourceMessageValidator
from sqlalchemy import delete

from grader.course.lti import platform_keys, registering
from grader.course.lti.messages import CLAIM, Launch
from grader.course.lti.services import LmsError
from grader.course.people.identities import hash_token
from grader.course.store.database import Database, insert_if_absent, secret
from grader.course.store.schema import LtiNonce, LtiPlatform, now
from grader.errors import InputError

LOGIN_SECONDS = 600
AGAIN = "Go back to the LMS, reload its page, and open the link again."
_TELL = "Tell your instructor."
_TOO_OLD = f"This launch has expired. {AGAIN} If that does not help, the clock of the LMS or of this site is wrong."
_CLOCK_SKEW_SECONDS = 30
_VALIDATORS = (ResourceMessageValidator(), DeepLinkMessageValidator())


def login_redirect(database: Database, login: Mapping[str, str], launch_url: str) -> tuple[str, str]:
    """Return the LMS's address to which the browser goes next, and the state that it will come back with."""
    if not (login.get("iss") and login.get("login_hint")):
        raise InputError("This address only works through a link in the LMS. Open your course there.")
    client_id = login.get("client_id")
    platform = _platform(database, login["iss"], [client_id] if client_id else None, login.get("lti_deployment_id"))
    state = secrets.token_hex(16)
    query = {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": launch_url,
        "state": state,
        "nonce": _signer(database).sign(state).decode(),
        **{name: login[name] for name in ("login_hint", "lti_message_hint") if name in login},
    }
    return f"{platform.auth_url}{'&' if '?' in platform.auth_url else '?'}{urlencode(query)}", state


def accept(database: Database, id_token: str, state: str) -> Launch:
    """Return the launch if it is genuine, and has not been accepted before. Otherwise raise `InputError`."""
    try:
        platform, token = _verified(database, id_token)
        validator = next((it for it in _VALIDATORS if it.can_validate(token)), None)
        if validator is None:
            raise InputError(f"This site does not take this kind of LTI message. {_TELL}")
        validator.validate(token)
        launch = Launch.model_validate({**token, "platform_id": platform.id})
    except jwt.InvalidSignatureError as error:
        raise InputError(f"This launch does not have the LMS's signature. {AGAIN}") from error
    except (jwt.ExpiredSignatureError, jwt.ImmatureSignatureError) as error:
        raise InputError(_TOO_OLD) from error
    except (jwt.PyJWTError, LtiException, ValidationError, AttributeError, TypeError, UnicodeError) as error:
        raise InputError(f"This is not a whole LTI 1.3 launch. {AGAIN}") from error
    _use_up(database, str(token["nonce"]), state)
    return launch


def _verified(database: Database, id_token: str) -> tuple[LtiPlatform, dict[str, Any]]:
    said = jwt.decode(id_token, options={"verify_signature": False})
    audience = said["aud"] if isinstance(said.get("aud"), list) else [said.get("aud")]
    if "azp" in said or len(audience) > 1:  # It names the one among them for whom the token was made.
        audience = [it for it in audience if it == said.get("azp")]
    platform = _platform(database, said.get("iss"), audience, str(said.get(f"{CLAIM}deployment_id")))
    try:
        key = platform_keys.key_named(platform.keys_url, jwt.get_unverified_header(id_token).get("kid"))
    except LmsError as error:
        raise InputError(f"The launch could not be checked. {error} Try again in a minute.") from error
    if key is None:
        raise jwt.InvalidSignatureError
    return platform, jwt.decode(
        id_token,
        key.key,
        algorithms=["RS256"],
        audience=platform.client_id,
        leeway=_CLOCK_SKEW_SECONDS,
        options={"require": ["exp", "iat", "nonce", "sub"]},
    )


def _platform(database: Database, issuer: object, clients: list[Any] | None, deployment: str | None) -> LtiPlatform:
    """A login need not name the client or the deployment. Then the connected LMS comes first."""
    if not (fits := [it for it in registering.registered(database) if it.issuer == issuer]):
        raise InputError(f"The LMS that sent you, the issuer {_shown(issuer)}, is not registered here. {_TELL}")
    if not (fits := [it for it in fits if clients is None or it.client_id in clients]):
        raise InputError(f"This launch is for another tool: its client ID is not registered here. {_TELL}")
    if not (fits := [it for it in fits if deployment in (None, it.deployment_id)]):
        raise InputError(f"The deployment {_shown(deployment)} of the LMS is not registered here. {_TELL}")
    context = registering.connection(database)
    return next((it for it in fits if context and it.id == context.platform_id), fits[-1])


def _use_up(database: Database, nonce: str, state: str) -> None:
    try:
        is_ours = _signer(database).unsign(nonce.encode(errors="replace"), LOGIN_SECONDS).decode() == state
    except SignatureExpired as error:
        raise InputError(_TOO_OLD) from error
    except BadData:
        is_ours = False
    if not is_ours:
        raise InputError(f"This launch answers no login that began here. {AGAIN}")
    with database.writing() as session:
        session.execute(delete(LtiNonce).where(LtiNonce.expires_at < now()))
        # A signature has several spellings, so the state is the key. A day allows for hosts whose clocks differ.
        is_new = insert_if_absent(session, LtiNonce, nonce_hash=hash_token(state), expires_at=now() + timedelta(days=1))
    if not is_new:
        raise InputError(f"This launch has been used already. {AGAIN}")


def _signer(database: Database) -> TimestampSigner:
    return TimestampSigner(secret(database, "lti-nonce"))


def _shown(value: object) -> str:
    return ascii(str(value)[:100])
