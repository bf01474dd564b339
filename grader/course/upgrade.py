"""What a migration leaves to be done with the course's own logic. Until then its version is 0."""

from sqlalchemy import select

from grader.course.changes import GRADER, changing
from grader.course.counting.offers import histories, offer
from grader.course.counting.recount import recount
from grader.course.counting.rule import Act
from grader.course.grades import publications
from grader.course.snapshot import Snapshot
from grader.course.store.database import Database
from grader.course.store.schema import Entry, Publication, Source, Submission


def finish_upgrade(database: Database) -> None:
    """Keeps what counted counting, and freezes the grades of a course that was published before they were stored."""
    if database.version():
        return
    with changing(database, GRADER) as change:
        session = change.session
        if change.settings.version:  # Another process was first.
            return
        by_student = histories(session)
        for entry in session.scalars(select(Entry)).all():
            history = by_student[entry.student_id]
            waiting = history.contender and session.get_one(Submission, history.contender)
            if waiting and waiting.source is Source.UPLOAD and history.counted == entry.submission_id:
                continue
            if history.counted != entry.submission_id or waiting:
                offer(session, Act.KEPT, entry.submission_id)
                number, rival = (
                    history.number(entry.submission_id),
                    history.number(history.contender or history.counted or 0),
                )
                detail = (
                    f"Submission {number}. Today's rule prefers {rival}, if it has scores: see `grader pick --clear`."
                )
                change.record("kept what counted before the upgrade", entry.student_id, detail)
        recount(session, change.settings, None)
        for publication in session.scalars(select(Publication).where(Publication.results.is_(None))).all():
            publications.store(publication, Snapshot(database, session, None, publication.edition).draft)
