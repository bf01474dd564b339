"""The TA's steps through a course: close, publish and reopen."""

from sqlalchemy import update

from grader.course.changes import changing
from grader.course.grades.points import AWAITS_VALUES
from grader.course.lti import scores
from grader.course.outbox.notices import tell_of_publication
from grader.course.publishing.requests import GRADE_CHANGED, REOPENED
from grader.course.publishing.results import stored_form
from grader.course.snapshot import Snapshot, snapshot
from grader.course.store.database import Database, key_of
from grader.course.store.schema import Job, JobState, Phase, Publication, now
from grader.errors import InputError, Message
from grader.wording.plural import listed


def close(database: Database, by: str) -> None:
    """Ends uploads and picks, but for running extensions, and queues what counts for the private days."""
    with changing(database, by) as change:
        if not change.state.closed_at:
            change.state.closed_at = now()
            change.record("closed the assignment")


def reopen(database: Database, by: str) -> None:
    """Also takes down the final board. What was published stays on the record."""
    with changing(database, by) as change:
        state = change.state
        if not state.closed_at:
            raise InputError("The assignment is open already.")
        detail = "The final board had been published." if state.published_at else ""
        change.record(f"{REOPENED} the assignment", detail=detail)
        state.closed_at = state.published_at = None
        change.session.execute(update(Job).values(with_private=False).where(Job.state != JobState.DONE))


def publish(database: Database, by: str, seen: str | None = None) -> bool:
    """Freezes the draft. If it changes what was published, `seen` must be the `fingerprint` of what the TA saw.

    Returns whether there was anything new.
    """
    earlier = snapshot(database)
    with changing(database, by) as change:
        state = change.state
        if not state.closed_at:
            raise InputError("The assignment is still open. Close it first.")
        was_published, state.published_at = state.published_at, now()
        current = Snapshot(database, change.session, earlier)
        require_whole(current)
        if current.differences and seen != fingerprint(current):
            raise InputError("Nothing was published: the draft is not the one that you saw. Look at its changes again.")
        results = stored_form(current.to_publish(change.session))
        if was_published and current.last_published and results == stored_form(current.last_published):
            state.published_at = was_published
            return False
        number = current.publications + 1
        publication = Publication(id=number, actor=by, task_key=state.task_key, config=state.stored_config)
        publication.results = results.model_dump(mode="json")
        change.session.add(publication)
        change.record("published the final board", detail=f"Publication {number}.")
        for difference in current.differences:
            change.record(GRADE_CHANGED, difference.student_id, str(difference))
        told = current.differences if current.publications else current.draft.book.grades
        tell_of_publication(change.session, [it.student_id for it in told], is_change=number > 1)
        scores.queue(change.session)
        return True


def fingerprint(current: Snapshot) -> str:
    return key_of({str(item.student_id): str(item) for item in current.differences})


def require_whole(current: Snapshot) -> None:
    if current.awaits_values:
        raise InputError(f"{AWAITS_VALUES} Bring them with `grader hidden --series FILE`, and publish after that.")
    if current.phase is Phase.OPEN:
        raise InputError("The assignment is still open. Close it first.")
    if extensions := current.running_extensions():
        last = current.config.schedule.local_text(max(extension.until for extension in extensions))
        raise InputError(
            f"{listed(extension.label for extension in extensions)} may still hand in, until {last}. "
            "Publish after that, or end the extension now with `grader extend STUDENT --end`."
        )
    if current.unsettled:
        faults = ""
        if current.faulted:
            faults = (
                f" The grader fails on a zip of {listed(entrant.label for entrant in current.faulted)}. If that lasts, "
                "pick the submission that should count, or exclude the one that counts if it is the one that fails."
            )
        raise InputError(Message.of("not-all-scored", left=len(current.unsettled), faults=faults))
    if current.is_rescoring:
        raise InputError(
            "The class is still being scored on new data or by new rules, and the two boards would not agree. If the "
            "grader fails on the reference solution, fix that first."
        )
