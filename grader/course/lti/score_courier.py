"""Sends one queued score through LTI's Assignment and Grade Services."""

from contextlib import suppress
from datetime import UTC, datetime
from http import HTTPStatus
from typing import Any, cast

import requests
from pylti1p3.assignments_grades import AssignmentsGradesService, TAssignmentsGradersData
from pylti1p3.exception import LtiException
from pylti1p3.grade import Grade
from pylti1p3.lineitem import LineItem

from grader.course.lti.registering import connected, link_of
from grader.course.lti.scores import Score, cells_of
from grader.course.lti.services import LmsError, connector
from grader.course.outbox.sending import Needless, NotSent, Refused, TryLater, Unreachable
from grader.course.store.database import Database
from grader.course.store.schema import AssignmentState, Delivery, LtiLink, now
from grader.course.store.state import state_of

_NO_NEW_ATTEMPT = {"https://canvas.instructure.com/lti/submission": {"new_submission": False}}
"""Or Canvas takes the score for work that was handed in just now, and its late policy lowers the grade."""
_SERVICE_IS_DOWN = (401, 408, 429, 502, 503, 504)
_NO_STUDENT = "Check in the LMS that they are a student of the course, and that the assignment is published."
_NO_COLUMN = "Check that the assignment is still in the LMS, and open its link there."
_ADVICE = {400: _NO_STUDENT, 422: _NO_STUDENT, 403: _NO_COLUMN, 404: _NO_COLUMN}
_MOST_CHARACTERS = 200


class ScoreCourier:
    """It serves for one round of sending, in which it looks up each column once."""

    def __init__(self) -> None:
        self._columns: dict[tuple[object, ...], LineItem] = {}

    def __call__(self, database: Database, delivery: Delivery) -> None:
        timestamp = max(now(), datetime.fromisoformat(delivery.payload["earliest"]))
        with database.reading() as session:
            state, context, link = state_of(session), connected(session), link_of(session)
            cells = cells_of(session).get(delivery.payload["student_id"], {})
        user_id = cells.get(delivery.payload["cell"])
        if not (state.published_at and context and link and user_id):
            raise Needless("The assignment was reopened, or the student or the link has changed.")
        addresses = {"scope": link.scopes, "lineitem": link.line_item_url, "lineitems": link.line_items_url}
        calls = connector(database, context.platform)
        service = AssignmentsGradesService(calls, cast(TAssignmentsGradersData, addresses))
        score, known = Score.in_delivery(delivery), (link.assignment_id, link.resource_link_id, link.line_item_url)
        try:
            if known not in self._columns:
                self._columns[known] = _column(service, link, state, score)
            service.put_grade(_as_lti(score, user_id, timestamp), self._columns[known])
        except LmsError as error:
            raise _failure(error) from error
        except LtiException as error:
            raise Unreachable("The LMS's list of gradebook columns is not LTI.") from error


def _as_lti(score: Score, user_id: str, timestamp: datetime) -> Grade:
    grade = Grade().set_user_id(user_id).set_extra_claims(_NO_NEW_ATTEMPT)
    grade.set_timestamp(timestamp.replace(tzinfo=UTC).isoformat(timespec="milliseconds"))
    if score.points is None:
        return grade.set_activity_progress("Initialized").set_grading_progress("NotReady")
    if score.comment:
        grade.set_comment(score.comment)
    grade.set_score_given(score.points).set_score_maximum(score.maximum)
    return grade.set_activity_progress("Completed").set_grading_progress("FullyGraded")


def _column(service: AssignmentsGradesService, link: LtiLink, state: AssignmentState, score: Score) -> LineItem:
    """The LMS scales each score to the column's maximum, and Canvas lets that be 0."""
    if link.line_item_url:
        url, maximum = link.line_item_url, _maximum_of_own_column(service)
    else:
        if not (found := _find(service, link, state.name)) and service.can_create_lineitem() and score.maximum:
            new = LineItem().set_tag(state.name).set_label(state.config.title).set_score_maximum(score.maximum)
            service.create_lineitem(new)
            found = _find(service, link, state.name)  # If two senders have made one each, both take the first.
        if not found:
            raise Refused("The assignment's link has no column in the LMS's gradebook. Make it a graded one there.")
        url, maximum = found["id"], found.get("scoreMaximum")
    if maximum == 0:
        raise Refused("The assignment has 0 points in the LMS, which would make every grade 0. Give it points there.")
    return LineItem().set_id(url)


def _maximum_of_own_column(service: AssignmentsGradesService) -> float | None:
    try:
        return service.get_lineitem().get_score_maximum() if service.can_read_lineitem() else None
    except LmsError as error:
        if isinstance(_failure(error), Refused):  # It may take scores all the same.
            return None
        raise


def _find(service: AssignmentsGradesService, link: LtiLink, tag: str) -> dict[str, Any] | None:
    """Return the column of the link or, if it has none, the one that an earlier round made."""
    columns = [dict(column) for column in service.get_lineitems()]
    linked = [column for column in columns if column.get("resourceLinkId") == link.resource_link_id]
    tagged = [column for column in linked or columns if column.get("tag") == tag]
    if len(linked) > 1 and not tagged:
        raise Refused("The assignment's link has several columns in the LMS's gradebook. Delete all but one.")
    return next(iter(tagged or linked), None)


def _failure(error: LmsError) -> NotSent:
    if error.reply is None:
        return Unreachable(str(error))
    status, words = error.reply.status_code, _words_of(error.reply)
    told = f"The LMS answered {status}: {words.rstrip('.')}."
    if status in _SERVICE_IS_DOWN or "rate limit" in error.reply.text.lower():
        return Unreachable(told)
    # Moodle answers 409, and Canvas 400, if its grade is newer than the timestamp. The next try has a later one.
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.CONFLICT or "before last updated" in words:
        return TryLater(told)
    return Refused(f"{told} {_ADVICE.get(status, '')}".strip())


def _words_of(reply: requests.Response) -> str:
    """Canvas gives its reason in JSON, and Moodle in the status line."""
    words = reply.reason
    with suppress(ValueError, TypeError, LookupError):
        words = reply.json()["errors"]["message"]
    return str(words)[:_MOST_CHARACTERS]
