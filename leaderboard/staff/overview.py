"""The class at a glance, the steps of the course, and the record."""

from datetime import datetime

from flask import Response, abort, make_response, render_template, request

from grader.course import lifecycle
from grader.course.counting.window import window_at
from grader.course.jobs import queue
from grader.course.lti.score_report import KEPT
from grader.course.results.entrants import teams_among
from grader.course.settings import retraining
from grader.course.snapshot import snapshot
from grader.course.staff import overview
from grader.course.staff.record import events
from grader.course.store.schema import now
from grader.course.store.state import trouble
from grader.course.tasks.task_versions import task_in_force
from leaderboard import addresses
from leaderboard.auth import open_to_tas
from leaderboard.staff.blueprint import pages
from leaderboard.staff.forms import Done, actor, form_of, require_as_seen, require_confirmation, seen, typed
from leaderboard.staff.lms_grades import lms_report
from leaderboard.staff.section_filter import in_section

_LATEST_EVENTS = 500


@pages.app_template_global()
def draft_notice() -> str | None:
    return snapshot(addresses.database()).draft_notice


@pages.app_template_global()
def refused_edit() -> str | None:
    return trouble(addresses.database(), "refused_edit")


@pages.get("/")
@open_to_tas
def index() -> str:
    return _overview("staff/base.html", _tag())


@pages.get("/live")
@open_to_tas
def live() -> Response:
    """Return the parts of the overview that an open page swaps in."""
    tag = _tag()
    is_unchanged = request.if_none_match.contains_weak(tag)
    reply = Response(status=304) if is_unchanged else make_response(_overview("staff/live.html", tag))
    reply.set_etag(tag)
    return reply


def _tag() -> str:
    """The queue, the outbox, the troubles and the end of an extension do not raise the course's version."""
    database = addresses.database()
    extensions = snapshot(database).running_extensions()
    troubles = trouble(database, "stalled"), trouble(database, "installing"), refused_edit()
    sent = (report.summary, report.trouble) if (report := lms_report()) else None
    return seen((database.version(), queue.unfinished(database), troubles, extensions, sent, _uploads_end()))


def _uploads_end() -> datetime | None:
    """Return when the deadline and its late days are over, if that is still to come."""
    current = snapshot(addresses.database())
    window = window_at(now(), current.config.schedule, None, current.phase != "open", current.contest_end)
    return window.open_until if window.is_open else None


def _overview(frame: str, tag: str) -> str:
    database = addresses.database()
    current = snapshot(database)
    students = in_section(current.students)
    of_the_class = overview.groups(current.students, current.config.points.report > 0)
    groups = {"all": ("Teams, and students alone" if teams_among(students) else "Students", students)}
    groups |= {name: (title, in_section(members)) for name, (title, members) in of_the_class.items()}
    show, code = request.args.get("show", "all"), request.args.get("finding")
    _, listed = groups.get(show) or abort(404, "The class has no such group.")
    if code:
        listed = [it for it in listed if it.work and any(item.code == code for item in it.work.outcome.findings)]
    has_values = current.contest_end is not None and not current.awaits_values
    return render_template(
        "staff/index.html",
        frame=frame,
        tag=tag,
        current=current,
        groups=groups,
        show=show,
        code=code,
        listed=listed,
        held=of_the_class["held"][1],  # Publishing is for all sections.
        uploads_end=_uploads_end(),
        findings=overview.commonest_findings(students),
        fingerprint=lifecycle.fingerprint(current),
        retraining=retraining.due(database),
        stalled=trouble(database, "stalled"),
        installing=trouble(database, "installing"),
        queued=queue.unfinished(database),
        unanswered=task_in_force(database).unanswered("private") if has_values else 0,
    )


@form_of(index, "/close")
def close() -> Done:
    if _uploads_end():
        require_confirmation()
    lifecycle.close(addresses.database(), actor())
    return Done("The assignment is closed. Students see no private score until you publish.")


@form_of(index, "/reopen")
def reopen() -> Done:
    current = snapshot(addresses.database())
    require_as_seen((current.phase, current.publications))
    if current.published:
        require_confirmation()
    kept = f" {KEPT}" if (sent := lms_report()) and sent.rows else ""
    lifecycle.reopen(addresses.database(), actor())
    return Done(f"The assignment is open again. The deadline and extensions still apply.{kept}")


@form_of(index, "/publish")
def publish() -> Done:
    require_confirmation()
    lifecycle.publish(addresses.database(), actor(), typed("fingerprint"))
    return Done("The final board is published.")


@form_of(index, "/regrade")
def regrade_all() -> Done:
    require_confirmation()
    require_as_seen(retraining.due(addresses.database()))
    queued = retraining.regrade(addresses.database(), actor())
    return Done(f"Queued {queued} for a regrade. Each old result is kept until the new one is ready.")


@form_of(index, "/retrain")
def retrain() -> Done:
    require_as_seen(retraining.due(addresses.database()))
    queued = len(retraining.retrain(addresses.database(), actor()).submissions)
    return Done(f"Queued {queued} to be trained again. The old results are kept until then.")


@pages.get("/record")
@open_to_tas
def record() -> str:
    latest = events(addresses.database(), limit=None if "all" in request.args else _LATEST_EVENTS)
    return render_template("staff/record.html", events=latest, cut=len(latest) == _LATEST_EVENTS)
