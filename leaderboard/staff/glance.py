"""The class at a glance, the steps of the course, and the record."""

from flask import abort, render_template, request
from flask.typing import ResponseReturnValue

from grader.course import lifecycle
from grader.course.jobs import queue
from grader.course.staff import overview
from grader.course.staff.reports import class_report
from grader.course.store import audit
from leaderboard import auth
from leaderboard.staff.blueprint import pages
from leaderboard.staff.forms import actor, done, form_of, require_confirmation

_LATEST_EVENTS = 500


@pages.get("/")
def index() -> str:
    glance = overview.glance(auth.database())
    groups = {
        "all": ("Students", glance.students),
        "missing": ("Missing", glance.missing),
        "late": ("Late", glance.late),
        "failed": ("Failed", glance.failed),
        "partial": ("One model", glance.partial),
        "held": ("Held", glance.held),
        "unmarked": ("To mark", glance.unmarked),
        "error": ("Grader errors", glance.errors),
        "strangers": ("Off the roster", glance.strangers),
    }
    show, code = request.args.get("show", "all"), request.args.get("finding")
    _, lines = groups.get(show) or abort(404, "The class has no such group.")
    whole = class_report(auth.database())
    if code:
        found_in = {it.student_id for it in whole.students if any(item.code == code for item in it.findings)}
        lines = [line for line in lines if line.student_id in found_in]
    return render_template(
        "staff/index.html",
        glance=glance,
        groups=groups,
        show=show,
        code=code,
        lines=lines,
        reports={report.student_id: report for report in whole.students},
        reference=whole.reference,
        phase=lifecycle.phase(auth.database()),
        queued=queue.unfinished(auth.database()),
    )


@form_of(index, "/close")
def close() -> ResponseReturnValue:
    lifecycle.close(auth.database(), actor())
    return done("The course is closed. Each submission that counts is scored on the private days.", ".index")


@form_of(index, "/reopen")
def reopen() -> ResponseReturnValue:
    if lifecycle.phase(auth.database()).name == "published":
        require_confirmation()
    lifecycle.reopen(auth.database(), actor())
    return done("The course is open again. The deadline and extensions still apply.", ".index")


@form_of(index, "/publish")
def publish() -> ResponseReturnValue:
    require_confirmation()
    lifecycle.publish(auth.database(), actor())
    return done("The final board is published.", ".index")


@form_of(index, "/regrade")
def regrade_all() -> ResponseReturnValue:
    require_confirmation()
    queued = lifecycle.regrade(auth.database(), actor())
    return done(f"Queued {queued} for a regrade. Each old result stands until the new one is there.", ".index")


@pages.get("/record")
def record() -> str:
    events = audit.events(auth.database(), limit=None if "all" in request.args else _LATEST_EVENTS)
    return render_template("staff/record.html", events=events, cut=len(events) == _LATEST_EVENTS)
