"""The record of who changed what."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.store.database import Database
from grader.course.store.tables import Event

COMMAND_LINE = "command line"


def record(session: Session, actor: str, action: str, student_id: int | None = None, detail: str = "") -> None:
    """In the transaction of the change itself, so that there is never one without the other."""
    session.add(Event(actor=actor, action=action, student_id=student_id, detail=detail))


def events(database: Database, student_id: int | None = None, limit: int | None = 200) -> list[Event]:
    """The newest first, each with its student loaded."""
    query = select(Event).order_by(Event.id.desc()).limit(limit)
    with database.reading() as session:
        return list(session.scalars(query if student_id is None else query.filter_by(student_id=student_id)))
