"""The TA's uploads: hand-ins in bulk, and new hidden days."""

from flask import current_app, render_template
from flask.typing import ResponseReturnValue

from grader.course import lifecycle
from grader.course.filing import inbox
from grader.course.store import audit
from grader.errors import InputError
from leaderboard import auth, filters
from leaderboard.security import LARGEST_BODY, MB
from leaderboard.staff.blueprint import pages
from leaderboard.staff.forms import actor, course, for_the_web, form_of, require_confirmation, spooled_uploads, typed


@pages.get("/upload")
def uploads(**outcome: object) -> str:
    hidden = course().hidden_in_force() if current_app.extensions["course"] else None
    return render_template("staff/upload.html", hidden=hidden, most_mb=LARGEST_BODY // MB, **outcome)


@form_of(uploads, "/upload")
def take_hand_ins() -> ResponseReturnValue:
    with spooled_uploads() as (paths, tidy):
        receipt = inbox.collect(course(), paths, filters.assignment().limits)
    with auth.database().writing() as session:
        named = paths[0].name + (f" and {len(paths) - 1} more" if paths[1:] else "")
        audit.record(session, actor(), "uploaded hand-ins", detail=f"{named}. Students: {len(receipt.students)}.")
    return uploads(receipt=receipt, notices=[for_the_web(tidy(notice)) for notice in receipt.notices])


@form_of(uploads, "/hidden")
def change_hidden() -> ResponseReturnValue:
    require_confirmation()
    public, private = _days("public", least=1), _days("private", least=0)
    with spooled_uploads() as (paths, tidy):
        if typed("item") == "add":
            changed = lifecycle.add_hidden(course(), paths[0], actor(), 1 if private is None else private)
        else:
            changed = lifecycle.replace_hidden(course(), paths[0], actor(), public, private)
    return uploads(changed=changed, notices=[tidy(note) for note in changed.notes])


def _days(part: str, least: int) -> int | None:
    if not (text := typed(part)):
        return None
    if not (text.isdecimal() and len(text) <= 3 and int(text) >= least):
        raise InputError(f"The number of {part} days must be a whole number from {least} to 999.")
    return int(text)
