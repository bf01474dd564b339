"""Which of an assignment's published grades have arrived in the LMS, and why the others have not."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import select

from grader.course.grades.points import Grade
from grader.course.lti.registering import connected
from grader.course.lti.scores import Score, cells_of, deliveries_by_cell, removed_ids, why_none_is_sent
from grader.course.snapshot import snapshot
from grader.course.store.database import Database
from grader.course.store.schema import Delivery, DeliveryState, Student
from grader.wording.plural import count

KEPT = "The LMS keeps the grades that it has, and gets no more until you publish again."
_NOT_QUEUED = "It is not in the queue. An instructor can send it again."
_UNKNOWN = "Their user in the LMS is not known yet. It is once they open a link there, or you import the LMS's roster."


class Progress(StrEnum):
    """What needs the staff comes first."""

    NOT_SENT = "not sent"
    RETRYING = "will be tried again"
    QUEUED = "queued"
    ARRIVED = "arrived"
    NOTHING = "nothing to send"


@dataclass(frozen=True)
class Row:
    grade: Grade
    progress: Progress
    why: str = ""
    arrived_at: datetime | None = None


@dataclass(frozen=True)
class ScoreReport:
    is_published: bool
    obstacle: str | None
    """Why no grade at all is sent. Then there are no rows."""
    rows: list[Row]
    left_behind: Sequence[str] = ()
    """These students are no longer in the publication, and the LMS keeps the grade that it got for them."""

    def number(self, *which: Progress) -> int:
        return sum(row.progress in which for row in self.rows)

    @property
    def missing(self) -> int:
        return self.number(Progress.NOT_SENT, Progress.RETRYING, Progress.QUEUED)

    @property
    def is_complete(self) -> bool:
        return not (self.obstacle or self.missing)

    @property
    def trouble(self) -> str | None:
        """Say what is stuck. A grade that only waits for its first try is not."""
        if self.is_published and self.obstacle:
            return self.summary
        stuck = self.number(Progress.NOT_SENT, Progress.RETRYING)
        return f"{count(stuck, 'grade')} did not reach the LMS." if stuck else None

    @property
    def summary(self) -> str:
        if self.obstacle:
            return f"No grade is being sent. {self.obstacle}" if self.is_published else self.obstacle
        arrived = self.number(Progress.ARRIVED)
        return f"Grades that have arrived in the LMS: {arrived} of {arrived + self.missing}."


def score_report(database: Database) -> ScoreReport | None:
    """Return None if the course is not connected to an LMS."""
    with database.reading() as session:
        if connected(session) is None:
            return None
        obstacle, removed = why_none_is_sent(session), removed_ids(session)
        cells, deliveries = cells_of(session), deliveries_by_cell(session)
    published = snapshot(database).published
    if obstacle or not published:
        return ScoreReport(published is not None, obstacle, [])
    rows = []
    for grade in published.book.grades:
        score = Score.of(grade, published.book)
        if grade.student_id in removed:
            rows.append(Row(grade, Progress.NOTHING, "They were removed. The LMS keeps what it has."))
        elif grade.student_id in cells:
            rows += [_row(grade, score, deliveries.pop(cell, None)) for cell in cells[grade.student_id]]
        else:
            rows.append(_row(grade, score, None, _UNKNOWN))
    rows.sort(key=lambda row: list(Progress).index(row.progress))
    others = [it for it in deliveries.values() if it.sent_at and Score.in_delivery(it).points is not None]
    gone = {delivery.payload["student_id"] for delivery in others}
    return ScoreReport(True, None, rows, _names(database, gone - {row.grade.student_id for row in rows}))


def _names(database: Database, student_ids: set[int]) -> list[str]:
    with database.reading() as session:
        return sorted(session.scalars(select(Student.name).where(Student.id.in_(student_ids))))


def _row(grade: Grade, score: Score, delivery: Delivery | None, why_not_queued: str = _NOT_QUEUED) -> Row:
    if score.points is None and delivery is None:
        return Row(grade, Progress.NOTHING, grade.reason)
    if delivery is None or delivery.state is DeliveryState.DROPPED or Score.in_delivery(delivery) != score:
        return Row(grade, Progress.NOT_SENT, why_not_queued)
    if delivery.state is DeliveryState.FAILED:
        return Row(grade, Progress.NOT_SENT, delivery.last_error)
    if delivery.state is DeliveryState.WAITING:
        return Row(grade, Progress.RETRYING if delivery.last_error else Progress.QUEUED, delivery.last_error)
    if score.points is None:
        return Row(grade, Progress.NOTHING, f"{grade.reason} The earlier grade was taken out of the LMS.")
    return Row(grade, Progress.ARRIVED, arrived_at=delivery.sent_at)
