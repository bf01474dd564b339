"""The links from the LMS's course to the assignments: making one by deep linking, and noting what its launch says."""

from typing import Any, cast

from pylti1p3.deep_link import DeepLink, TDeepLinkData
from pylti1p3.deep_link_resource import DeepLinkResource
from pylti1p3.lineitem import LineItem
from sqlalchemy import Select, select

from grader.config import AssignmentConfig
from grader.course.changes import changing_course
from grader.course.grades.points import most_by_item
from grader.course.lti import scores
from grader.course.lti.keys import registration_of
from grader.course.lti.messages import Launch
from grader.course.lti.registering import connected, link_of
from grader.course.people.identities import Person
from grader.course.store.database import Database
from grader.course.store.schema import LtiContext, LtiLink, LtiPlatform, RecordLine
from grader.course.store.scope import EVERYWHERE, scoped_to


def deep_link(
    database: Database, platform: LtiPlatform, launch: Launch, launch_url: str, name: str, config: AssignmentConfig
) -> str:
    """Return the signed answer that makes the LMS add a link to this assignment, with its gradebook column."""
    resource = DeepLinkResource().set_url(launch_url).set_title(config.title).set_custom_params({"assignment": name})
    if maximum := most_by_item(config)["total"]:
        column = LineItem().set_score_maximum(maximum).set_label(config.title)
        resource.set_lineitem(column.set_tag(name).set_resource_id(name))
    answer = DeepLink(
        registration_of(database, platform), platform.deployment_id, cast(TDeepLinkData, launch.deep_linking)
    )
    message: dict[str, Any] = {key: it for key, it in answer.get_message_jwt([resource]).items() if it is not None}
    message["https://purl.imsglobal.org/spec/lti-dl/claim/content_items"][0]["window"] = {"targetName": "_blank"}
    return str(answer.encode_jwt(message))  # type: ignore[no-untyped-call]


def note_course(database: Database, context: LtiContext, launch: Launch) -> None:
    """The course may have been renamed, or its roster shared only now."""
    said = launch.context_title or context.title, launch.members_url or context.members_url
    if said != (context.title, context.members_url):
        with database.writing() as session:
            if stored := connected(session):
                stored.title, stored.members_url = said


def note_link(database: Database, launch: Launch, person: Person) -> bool:
    """Store the launch's link as that of the view's assignment. Return whether grades now go to another column."""
    with database.reading() as session:
        if not (_is_news(link_of(session), launch, person) or session.scalar(_others(database, launch))):
            return False
    with changing_course(database.course, person.name) as change, scoped_to(session := change.session, database.scope):
        if connected(session) is None:
            return False
        # The link may have opened another assignment before, whose grades must no longer go to its column.
        for other in session.scalars(_others(database, launch)).all():
            session.delete(other)
        if not _is_news(old := link_of(session), launch, person):
            return False
        new = _link(old, launch)
        has_moved = bool(old and old.line_item_url and old.line_item_url != new["line_item_url"])
        session.merge(LtiLink(assignment_id=database.scope, **new))
        session.add(RecordLine(actor=person.name, action="opened a link of the LMS", detail=launch.link_title))
        session.flush()
        scores.catch_up(session)
        return has_moved


def _others(database: Database, launch: Launch) -> Select[LtiLink]:
    same = select(LtiLink).filter_by(resource_link_id=launch.link_id)
    return same.where(LtiLink.assignment_id != database.scope).execution_options(**EVERYWHERE)


def _is_news(old: LtiLink | None, launch: Launch, person: Person) -> bool:
    """Of several links to one assignment, one with a column counts. Only an instructor's launch chooses between two."""
    if old is None:
        return True
    if old.resource_link_id == launch.link_id:
        return any(getattr(old, name) != value for name, value in _link(old, launch).items())
    return bool(launch.line_item_url) and (person.is_instructor or not old.line_item_url)


def _link(old: LtiLink | None, launch: Launch) -> dict[str, Any]:
    """Not every launch of a link names its column, so what an earlier one said is kept."""
    same = old if old and old.resource_link_id == launch.link_id else LtiLink(scopes=[])
    return {
        "resource_link_id": launch.link_id,
        "title": launch.link_title,
        "line_item_url": launch.line_item_url or same.line_item_url,
        "line_items_url": launch.line_items_url or same.line_items_url,
        "scopes": sorted(launch.scopes) or same.scopes,
    }
