"""Signs people in with their account at the university.

A link begins it, not a form: browsers apply the CSP's `form-action` to each redirect that follows a form.
"""

import re
import threading
from dataclasses import astuple
from datetime import timedelta
from typing import TYPE_CHECKING

from cachetools import TTLCache, cached
from flask import Blueprint, Response, abort, current_app, g, redirect, render_template, request, session
from flask.typing import ResponseReturnValue

from grader.course.oidc.settings import CALLBACK, Settings, account_name, read_settings
from grader.course.people import outside_accounts
from grader.course.store.schema import now
from grader.errors import InputError
from leaderboard import addresses, auth
from leaderboard.security import ARRIVED_AT

if TYPE_CHECKING:
    from grader.course.oidc.provider import Provider

LONGEST_WAIT = timedelta(seconds=20)
"""These routes have threads of their own. While the provider hangs, their queue must not grow without end."""
_OPEN_TABS = 3

pages = Blueprint("oidc", __name__)
pages.add_app_template_global(account_name)


@pages.before_request
def _require_set_up() -> None:
    if request.method != "OPTIONS" and not account_name():
        abort(404)


@pages.after_request
def _never_store(reply: Response) -> Response:
    reply.headers["Cache-Control"] = "no-store"
    return reply


@pages.get("/oidc/start")
def start() -> ResponseReturnValue:
    g.wanted = auth.own_page(request.args.get("next", ""))
    # Another site can cause this request, so it replaces nobody's session.
    if g.person:
        return auth.go_on(g.wanted)
    address, attempt = _provider().begin(_callback(), ask_who=bool(session.get("ask_who")))
    session["oidc"] = [(g.wanted, *astuple(attempt)), *session.get("oidc", [])][:_OPEN_TABS]
    return redirect(address, 303)


@pages.get(CALLBACK)
def callback() -> ResponseReturnValue:
    from grader.course.oidc.provider import Attempt

    if g.person:  # Another tab was quicker, or they pressed Back.
        return auth.go_on()
    attempts = session.get("oidc", [])
    if (found := next((it for it in attempts if it[1] == request.args.get("state")), None)) is None:
        words = (
            "This sign-in was started in another browser, or was already used. Allow cookies for this site, and try "
            "again."
        )
        return _not_signed_in("This sign-in is no longer valid", words, 400)
    session["oidc"], g.wanted = [it for it in attempts if it is not found], found[0]
    error, code = request.args.get("error", ""), request.args.get("code", "")
    if error == "access_denied":
        session["ask_who"] = True
        words = "You cancelled, or your account is not allowed to use this site."
        return _not_signed_in("You were not signed in", words, 403)
    if error or not code:
        raise InputError(f"The provider sent back {error if re.fullmatch(r'[a-z_]{1,40}', error) else 'no code'}.")
    claims = _provider().finish(_callback(), code, Attempt(*found[1:]))
    auth.sign_in_as(outside_accounts.admit(addresses.course(), claims))
    return auth.go_on(g.wanted)


@pages.errorhandler(outside_accounts.NotAdmitted)
def _refused(refusal: InputError) -> ResponseReturnValue:
    session["ask_who"] = True
    return _not_signed_in("This account cannot sign in", refusal.message, 403)


@pages.errorhandler(InputError)
def _broken(error: InputError) -> ResponseReturnValue:
    current_app.logger.warning("A sign-in through OpenID Connect failed. %s", error.message)
    words = "Try again in a few minutes. If you have a personal link, it still works. If this goes on, tell your TA."
    return _not_signed_in("This way of signing in is not working", words, 502, error.message)


def _not_signed_in(heading: str, words: str, status: int, cause: str = "") -> ResponseReturnValue:
    return render_template("not_signed_in.html", heading=heading, words=words, cause=cause), status


def _callback() -> str:
    return addresses.site() + CALLBACK


def _provider() -> "Provider":
    if now() - request.environ.get(ARRIVED_AT, now()) > LONGEST_WAIT:
        raise InputError("The provider is slow, and too many sign-ins are waiting for it.")
    return _discovered(read_settings())


# With a condition in place of the lock, each caller would wait out the time-outs of all before it.
@cached(TTLCache(maxsize=1, ttl=3600), lock=threading.Lock())
def _discovered(settings: Settings) -> "Provider":
    from grader.course.oidc.provider import Provider

    return Provider(settings)
