"""Signing in with a personal link.

The cookie holds the link's token, and every request looks it up. So revoking a link ends its sessions at once, and a
copy of the database, which holds hashes alone, signs nobody in.
"""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from flask import Blueprint, abort, current_app, flash, g, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue

from grader.course.store.database import Database
from grader.course.students import links

Arguments = ParamSpec("Arguments")
Reply = TypeVar("Reply")

SIGN_IN_FIRST = "You are not signed in. Open the personal link that your TA gave you."

pages = Blueprint("auth", __name__)


def database() -> Database:
    opened: Database = current_app.extensions["database"]
    return opened


def identify() -> None:
    """Sets `g.holder`, who is signed in, and `g.offered`, whose link waits for a yes. Each has its link's hash."""
    g.holder = g.link = g.offered = g.offered_link = None
    if request.endpoint == "static":
        return
    g.holder, g.link = _look_up(session.get("token"))
    if request.blueprint == pages.name:
        g.offered, g.offered_link = _look_up((request.view_args or {}).get("token") or session.get("offered"))


def _look_up(token: str | None) -> tuple[links.Holder, str] | tuple[None, None]:
    if token and (holder := links.holder(database(), digest := links.hash_token(token))):
        return holder, digest
    return None, None


def student_required(view: Callable[Arguments, Reply]) -> Callable[Arguments, Reply]:
    return _restricted(view, False, "This is a student's own page. You are signed in as a TA.")


def ta_required(view: Callable[Arguments, Reply]) -> Callable[Arguments, Reply]:
    return _restricted(view, True, "This page is for the TA.")


def _restricted(view: Callable[Arguments, Reply], to_ta: bool, refusal: str) -> Callable[Arguments, Reply]:
    @wraps(view)
    def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Reply:
        if g.holder is None:
            abort(403, SIGN_IN_FIRST)
        if g.holder.is_ta != to_ta:
            abort(403, refusal)
        return view(*args, **kwargs)

    return guarded


@pages.get("/sign-in/<token>")
def follow_link(token: str) -> ResponseReturnValue:
    """Only takes the token out of the address. A scanner or another site can cause this request, but not the yes."""
    session["offered"] = token if g.offered else ""
    return redirect(url_for(".sign_in"), 303)


@pages.get("/sign-in")
def sign_in() -> ResponseReturnValue:
    if g.offered and g.offered_link == g.link:
        del session["offered"]
        return _go_home()
    dead_link = not g.offered and session.pop("offered", None) is not None
    return render_template("sign_in.html", dead_link=dead_link), 403 if dead_link else 200


@pages.post("/sign-in")
def confirm() -> ResponseReturnValue:
    # Another tab may have followed another link since this page named its holder.
    if not g.offered or request.form.get("link") != g.offered_link:
        return redirect(url_for(".sign_in"), 303)
    if "decline" in request.form:
        del session["offered"]
        return _go_home()
    token = session["offered"]
    session.clear()
    session["token"] = token
    session.permanent = "remember" in request.form
    g.holder = g.offered
    return _go_home()


@pages.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    session.clear()
    flash("You are signed out. Your personal link signs you in again.")
    return redirect(url_for("board.index"), 303)


def _go_home() -> ResponseReturnValue:
    if g.holder is None:
        return redirect(url_for("board.index"), 303)
    return redirect(url_for("staff.index" if g.holder.is_ta else "student.home"), 303)
