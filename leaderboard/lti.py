"""The addresses that an LMS calls. They alone may be framed, and take forms without our CSRF token.

A browser keeps our cookies only outside the LMS's frame. So a launch that signs somebody in moves to a new window
first, and a cookie ties it to the browser that began it. Deep linking stays in the frame, and signs nobody in.
The modules that need pylti1p3 are imported on first use, so that a course without an LMS starts as fast as ever.
"""

from datetime import timedelta
from typing import TYPE_CHECKING

from flask import Blueprint, Response, current_app, flash, g, jsonify, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from itsdangerous import BadData, URLSafeTimedSerializer
from werkzeug.exceptions import HTTPException

from grader.course.grades.points import most_by_item
from grader.course.lti import registering
from grader.course.lti.tool_values import PICKING
from grader.course.people.identities import Person
from grader.course.store import listing
from grader.course.store.schema import LtiContext, Role
from grader.errors import InputError
from leaderboard import addresses, auth

if TYPE_CHECKING:
    from grader.course.lti.messages import Launch

LIFETIME = timedelta(hours=24)
"""It is short, so that whoever the LMS has dropped is soon out. One click there signs in again."""
_CONNECTING_SECONDS = 1800

pages = Blueprint("lti", __name__, url_prefix="/lti")


@pages.app_template_global()
def lms_course() -> LtiContext | None:
    return registering.connection(addresses.course())


@pages.errorhandler(InputError)
def _refuse(error: InputError) -> ResponseReturnValue:
    return render_template("lti/refused.html", reason=error.message), 403


@pages.errorhandler(HTTPException)
def _fail(error: HTTPException) -> ResponseReturnValue:
    """The site's own error page has the form that signs out, which must not be framed."""
    return render_template("lti/refused.html", reason=error.description), error.code or 500


@pages.get("/keys")
def keys() -> Response:
    from grader.course.lti.keys import key_set

    return jsonify(key_set(addresses.course()))


@pages.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    from grader.course.lti import launches

    address, state = launches.login_redirect(addresses.course(), request.values, _launch_url())
    is_framed = request.headers.get("Sec-Fetch-Dest") in ("iframe", "frame")
    if is_framed and PICKING not in request.values.get("target_link_uri", ""):
        return render_template("lti/new_window.html")
    reply = redirect(address, 303)
    # The LMS posts the launch from another site, and only such a cookie comes with that.
    across_sites = "None" if request.is_secure else None
    reply.set_cookie(
        f"lti-{state}", "1", launches.LOGIN_SECONDS, secure=request.is_secure, httponly=True, samesite=across_sites
    )
    return reply


@pages.post("/launch")
def launch() -> ResponseReturnValue:
    from grader.course.lti import launches

    state = request.form.get("state", "")
    if "error" in request.form:
        raise InputError(f"The LMS did not confirm who you are. {launches.AGAIN}")
    accepted = launches.accept(addresses.course(), request.form.get("id_token", ""), state)
    if not accepted.context_id:
        raise InputError("This link was not opened from a course. Open the link inside your course in the LMS.")
    if (context := registering.connection(addresses.course())) is None:
        return _ask_for_the_code(accepted)
    if (context.platform_id, context.context_id) != (accepted.platform_id, accepted.context_id):
        raise InputError("This site belongs to another course of the LMS. Open the link in that course.")
    if accepted.deep_linking:
        return _picker(accepted, context)
    if f"lti-{state}" not in request.cookies:
        raise InputError(
            "Your browser did not keep this site's cookie. Allow cookies for this site, and open the link in a new "
            f"window. {launches.AGAIN}"
        )
    return _sign_in(accepted, context, state)


@pages.post("/connect")
def connect() -> ResponseReturnValue:
    """The form carries the launch that showed it, under our signature, since a frame has no session."""
    from grader.course.lti.launches import AGAIN
    from grader.course.lti.messages import Launch

    try:
        accepted = Launch.model_validate(_carrier().loads(request.form.get("launch", ""), _CONNECTING_SECONDS))
    except BadData as error:
        raise InputError(f"This page has expired. {AGAIN}") from error
    if not any(it.id == accepted.platform_id for it in registering.registered(addresses.course())):
        raise InputError("This LMS is no longer registered here.")
    try:
        registering.connect(addresses.course(), accepted.context(), request.form.get("code", ""), _name(accepted))
    except InputError as error:
        return _code_form(accepted, request.form["launch"], error.message), 422
    if accepted.deep_linking and (context := registering.connection(addresses.course())):
        return _picker(accepted, context)
    return render_template("lti/connected.html", launch=accepted)


def _ask_for_the_code(accepted: "Launch") -> ResponseReturnValue:
    if accepted.role not in (Role.INSTRUCTOR, Role.TA):
        raise InputError("Your instructor has not connected this course to the site yet. Try again later.")
    return _code_form(accepted, _carrier().dumps(accepted.model_dump()), ""), 403


def _code_form(accepted: "Launch", carried: str, mistake: str) -> str:
    return render_template("lti/connect.html", launch=accepted, carried=carried, mistake=mistake)


def _picker(accepted: "Launch", context: LtiContext) -> str:
    from grader.course.lti.links import deep_link
    from grader.outside import is_secure

    if not _admit(accepted, context).is_instructor:
        raise InputError("Only an instructor of this site can add a link to an assignment.")
    if not is_secure(return_url := str((accepted.deep_linking or {}).get("deep_link_return_url"))):
        raise InputError("The LMS gave no https:// address to which the link could be sent.")
    course = addresses.course()
    choices = [
        (it.name, config, deep_link(course, context.platform, accepted, _launch_url(), it.name, config))
        for it, config in listing.configs_of(course).items()
    ]
    return render_template("lti/picker.html", choices=choices, return_url=return_url, most_by_item=most_by_item)


def _sign_in(accepted: "Launch", context: LtiContext, state: str) -> ResponseReturnValue:
    from grader.course.lti.links import note_link

    person = _admit(accepted, context)
    auth.sign_in_as(person, lifetime=LIFETIME)
    g.pop("assignments", None)  # They were listed for whoever came with the request.
    home = "staff.index" if person.is_staff else "student.home"
    named = next((it for it in listing.configs_of(addresses.course()) if it.name == accepted.assignment), None)
    if named and note_link(addresses.course().of(named.id), accepted, person) and person.is_staff:
        flash("From now on, this assignment's grades go to the LMS column of the link that you have just opened.")
    if named and named in addresses.assignments():
        address = url_for(home, assignment_name=named.name)
    elif accepted.assignment:
        unknown = f"The link names the assignment {accepted.assignment}, which this course does not have."
        flash(unknown if person.is_staff else "The assignment of this link is not open.", "warning")
        address = url_for("course.index")
    else:
        if person.is_staff and accepted.line_item_url:
            flash(
                "This link names no assignment, so no grades go to its column. Add the link again, and pick an "
                "assignment.",
                "warning",
            )
        address = url_for(home)
    reply = redirect(address, 303)
    reply.delete_cookie(f"lti-{state}", secure=request.is_secure, samesite="None" if request.is_secure else None)
    return reply


def _admit(accepted: "Launch", context: LtiContext) -> Person:
    from grader.course.lti import admitting, links

    person = admitting.admit(addresses.course(), accepted)
    links.note_course(addresses.course(), context, accepted)
    return person


def _name(accepted: "Launch") -> str:
    return accepted.name or f"LMS user {accepted.user_id}"


def _launch_url() -> str:
    return f"{addresses.site()}/lti/launch"


def _carrier() -> URLSafeTimedSerializer:
    return URLSafeTimedSerializer(current_app.config["SECRET_KEY"], salt="lti-connect")
