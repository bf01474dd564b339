"""The record of who changed what."""

from sqlalchemy import select

from grader.course.store.database import Database
from grader.course.store.schema import Event


def events(database: Database, student_id: int | None = None, limit: int | None = 200) -> list[Event]:
    """The newest first, each with its student loaded."""
    query = select(Event).order_by(Event.id.desc()).limit(limit)
    with database.reading() as session:
        return list(session.scalars(query if student_id is None else query.filter_by(student_id=student_id)))
