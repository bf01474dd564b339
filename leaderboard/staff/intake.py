"""The TA's uploads: hand-ins in bulk, new hidden data, and the values of a live contest."""

from flask import abort, current_app, g, render_template, request

from grader.assignments.task import Declared
from grader.course import hidden_data
from grader.course.imports import inbox
from grader.course.results.entrants import headcount, teams_among
from grader.course.settings.edits import dates_of
from grader.course.snapshot import Snapshot, snapshot
from grader.course.tasks.task_versions import task_in_force
from leaderboard import addresses
from leaderboard.auth import open_to_tas
from leaderboard.security import LARGEST_BODY, MB
from leaderboard.staff.blueprint import pages
from leaderboard.staff.forms import (
    Done,
    actor,
    assignment_folder,
    form_of,
    require_as_seen,
    require_confirmation,
    spooled_uploads,
    typed,
    typed_number,
)


@pages.get("/upload")
@open_to_tas
def uploads() -> str:
    hidden = task_in_force(addresses.database()) if current_app.extensions["course"] else None
    dates = dates_of(hidden) if hidden else ""
    return render_template("staff/upload.html", hidden=hidden, dates=dates, most_mb=LARGEST_BODY // MB, **g.shown)


@form_of(uploads, "/upload")
@open_to_tas
def take_hand_ins() -> Done:
    with spooled_uploads() as (paths, tidy):
        receipt = inbox.collect(assignment_folder(), paths, actor())
    notices = [*receipt.notices, *inbox.not_counting(addresses.database(), receipt)]
    teams = teams_among(it for it in snapshot(addresses.database()).students if it.student_id in receipt.filed)
    senders = headcount(len(receipt.filed), teams)
    return Done(shown={"receipt": receipt, "senders": senders, "notices": [tidy(notice) for notice in notices]})


@form_of(uploads, "/hidden")
def change_hidden() -> Done:
    require_confirmation()
    require_as_seen(dates_of(task_in_force(addresses.database())))
    public, private = typed_number("public", "The public part"), typed_number("private", "The private part")
    declared = Declared(*map(typed, Declared._fields))
    with spooled_uploads() as (paths, tidy):
        if typed("item") == "add":
            changed = hidden_data.add_hidden(
                assignment_folder(), paths[0], actor(), 1 if private is None else private, declared
            )
        else:
            reveal = "reveal" in request.form
            changed = hidden_data.replace_hidden(
                assignment_folder(), paths[0], actor(), public, private, reveal, declared
            )
    return Done(shown={"changed": changed, "notices": [tidy(note) for note in changed.task.notes]})


@pages.get("/values")
def live_values() -> str:
    return render_template("staff/live_values.html", current=_contest(), **g.shown)


@form_of(live_values, "/values")
def bring_values() -> Done:
    _contest()
    require_confirmation()
    with spooled_uploads() as (paths, tidy):
        changed = hidden_data.replace_hidden(assignment_folder(), paths[0], actor())
    return Done(shown={"changed": changed, "notices": [tidy(note) for note in changed.task.notes]})


def _contest() -> Snapshot:
    current = snapshot(addresses.database())
    if not (current.awaits_values or current.contest_end):
        abort(404, "This assignment is not a live contest.")
    return current
