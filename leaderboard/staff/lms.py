"""The page on which an instructor registers an LMS, connects its course, and imports its roster."""

import json
from collections.abc import Callable
from functools import partial

from flask import g, render_template

from grader.course.lti import registering, tool_values
from grader.course.people.previewing import Preview
from grader.course.store.schema import LtiLink
from grader.errors import InputError
from leaderboard import addresses
from leaderboard.staff.course_blueprint import course_pages
from leaderboard.staff.forms import Done, actor, form_of, require_as_seen, require_confirmation, typed
from leaderboard.staff.previews import preview_or_confirm


@course_pages.get("/lms")
def lms() -> str:
    course, site = addresses.course(), addresses.site()
    platforms, context = registering.registered(course), registering.connection(course)
    return render_template(
        "course/lms.html",
        platforms=platforms,
        context=context,
        code=registering.connection_code(course) if platforms and not context else None,
        links={it: _link(it.id) for it in addresses.assignments()},
        site=site,
        tool=tool_values.addresses(site),
        canvas=json.dumps(tool_values.canvas_key(site, addresses.course_title()), indent=2, ensure_ascii=False),
        moodle=tool_values.moodle_fields(site),
        labels=registering.LABELS,
        described=registering.described,
        **g.shown,
    )


@form_of(lms, "/lms", course_pages)
def add_lms() -> Done:
    values = registering.PlatformValues(**{name: typed(name) for name in registering.LABELS})
    return Done(registering.add(addresses.course(), values, actor()))


@form_of(lms, "/lms/remove", course_pages)
def remove_lms() -> Done:
    course = addresses.course()
    if (platform := next((it for it in registering.registered(course) if str(it.id) == typed("item")), None)) is None:
        raise InputError("Nothing was changed, because this LMS is no longer registered.")
    require_as_seen(registering.described(platform))
    if (context := registering.connection(course)) and context.platform_id == platform.id:
        require_confirmation()
    return Done(registering.remove(course, platform.id, actor()))


@form_of(lms, "/lms/disconnect", course_pages)
def disconnect_lms() -> Done:
    require_confirmation()
    context = registering.connection(addresses.course())
    require_as_seen(context and context.context_id)
    return Done(registering.disconnect(addresses.course(), actor()))


@form_of(lms, "/lms/roster", course_pages)
def import_lms_roster() -> Done:
    def fetched() -> Callable[..., Preview]:
        from grader.course.lti import roster  # Only a course with an LMS needs pylti1p3.

        return partial(roster.import_members, addresses.course(), roster.fetch_members(addresses.course()), actor())

    return preview_or_confirm(fetched)


def _link(assignment_id: int) -> LtiLink | None:
    with addresses.course().of(assignment_id).reading() as session:
        return registering.link_of(session)
