"""Which assignment a request is for. Each has its pages under its name, and the first also without one."""

from typing import Any

from flask import Flask, current_app, g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from sqlalchemy import bindparam, select
from werkzeug.exceptions import NotFound
from werkzeug.routing import Rule

from grader.config import AssignmentConfig
from grader.course.store import listing
from grader.course.store.database import Database
from grader.course.store.schema import WHOLE_COURSE, Student, now
from grader.course.store.state import Listed

_NAME = "assignment_name"
_OF_ASSIGNMENTS = ("board", "student", "staff")
"""These blueprints hold the pages of one assignment."""
_FRONT_PAGES = ("board.index", "student.home", "staff.index")
"""Without a name, these lead to the course's home where there is more than one assignment to choose from."""
_KNOWN_TO = select(Student.assignment_id).where(Student.id == bindparam("id"))


def register(app: Flask) -> None:
    """Give each page of an assignment a second address. Call it once the blueprints are registered."""
    for rule in list(app.url_map.iter_rules()):
        if _is_of_an_assignment(rule.endpoint):
            is_front_page = rule.rule == "/"
            twin = Rule(f"/<{_NAME}>{rule.rule}", endpoint=rule.endpoint, methods=rule.methods)
            twin.strict_slashes = False if is_front_page else None
            twin.provide_automatic_options = True  # type: ignore[attr-defined]
            app.url_map.add(twin)
    app.url_value_preprocessor(lambda _endpoint, _values: locate())
    app.url_defaults(_keep_the_assignment)
    app.add_template_global(assignments)
    app.add_template_global(course_title)
    app.add_template_global(site, "site_address")
    app.add_template_global(app.view_functions.__contains__, "has_page")


def locate() -> None:
    """Take the assignment's name out of the view's arguments, or out of an address that leads nowhere."""
    g.named = request.path.split("/")[1] if request.view_args is None else request.view_args.pop(_NAME, None)


def enter() -> ResponseReturnValue | None:
    """Refuse an assignment that the reader cannot see, before anything else can tell that it exists.

    It leaves in `g` all that the site bar shows, so that an error page needs no database.
    """
    if request.endpoint == "static":
        return None
    g.here = _find() if g.named or _is_of_an_assignment(request.endpoint) else None
    g.is_term = list(assignments()) != list(_configs())[:1] or not _configs()
    if not _is_of_an_assignment(request.endpoint):
        return None
    # An open page's polls and links have a query, and stay with the assignment that it showed.
    if g.is_term and not g.named and request.endpoint in _FRONT_PAGES and not (g.here and request.query_string):
        return redirect(url_for("course.index"))
    if request.endpoint == "staff.roster_page" and not (g.named or _configs()):
        return redirect(url_for("course.roster_page"))
    current()
    return None


def site() -> str:
    """Return the address by which an LMS or a sign-in provider knows this site."""
    return str(current_app.config.get("PUBLIC_URL") or request.url_root).rstrip("/")


def course() -> Database:
    opened: Database = current_app.extensions["database"]
    return opened


def course_title() -> str:
    return listing.title_of(course())


def assignments() -> dict[Listed, AssignmentConfig]:
    """Return the assignments that the reader may know of. Staff know all, and others those that have opened."""
    if "assignments" not in g:
        is_staff, known_to, moment = g.person and g.person.is_staff, _known_to(), now()
        g.assignments = {
            it: config
            for it, config in _configs().items()
            if is_staff or (config.schedule.has_opened(moment) and known_to in (WHOLE_COURSE, it.id))
        }
    visible: dict[Listed, AssignmentConfig] = g.assignments
    return visible


def current() -> Listed:
    """Return the assignment of the address. One that names none is the first's, as before there were several."""
    if found := _find():
        return found
    is_guest = _known_to() != WHOLE_COURSE
    raise NotFound("Your link is for another assignment only." if is_guest else "The course has no such assignment.")


def database() -> Database:
    """Return the view of the request's assignment."""
    return course().of(current().id)


def file_name(name: str) -> str:
    """Name a download after its assignment, where it could be taken for another's."""
    return f"{current().name}-{name}" if g.is_term else name


def _configs() -> dict[Listed, AssignmentConfig]:
    if "configs" not in g:
        g.configs = listing.configs_of(course())
    configs: dict[Listed, AssignmentConfig] = g.configs
    return configs


def _find() -> Listed | None:
    """An address without a name never moves on to the next assignment, since an open form may be sent to it."""
    found = next((it for it in _configs() if g.get("named") in (None, it.name)), None)
    return found if found in assignments() else None


def _known_to() -> int:
    """Someone whom only an LMS download has brought belongs to that one assignment."""
    if g.person is None or g.person.student_id is None or len(_configs()) < 2:
        return WHOLE_COURSE
    return int(course().glance(_KNOWN_TO, id=g.person.student_id)[0][0])


def _is_of_an_assignment(endpoint: str | None) -> bool:
    return (endpoint or "").partition(".")[0] in _OF_ASSIGNMENTS


def _keep_the_assignment(endpoint: str, values: dict[str, Any]) -> None:
    """A link leads to the same assignment, unless `url_for` is given another `assignment_name`.

    A page without a name keeps its forms' addresses, since what was typed is kept under them.
    """
    if g.get("here") and _is_of_an_assignment(endpoint) and (g.named or (g.is_term and endpoint in _FRONT_PAGES)):
        values.setdefault(_NAME, g.here.name)
