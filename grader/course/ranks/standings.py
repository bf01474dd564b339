"""The public and the final board, each worked out once for a state of the database. Treat them as read-only."""

import threading
from dataclasses import dataclass
from sqlite3 import Connection as SQLiteConnection
from weakref import WeakKeyDictionary

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.editions import materials_of
from grader.course.ranks.field import Field, Model, read_field
from grader.course.ranks.ranking import CONTESTS, DIGITS, Contest, Ranking, Row, rank
from grader.course.store.database import Database
from grader.course.store.tables import Edition, Settings, StoredScore
from grader.homework import Part
from grader.scoring import timeline_of
from grader.scoring.statistics import Bootstrap, Estimate

__all__ = ["CONTESTS", "DIGITS", "Board", "Contest", "Ranking", "Row", "final_board", "is_published", "public_board"]


@dataclass(frozen=True)
class Board:
    title: str
    simulated: bool
    final: bool
    part: Part
    """The days that were scored. A course with no private days ends on its public ones."""
    days: int
    first_minute: int
    students: int
    waiting: int
    rankings: dict[Contest, Ranking]


def public_board(database: Database) -> Board:
    """Nothing in it rests on a private result or on a job's state."""
    with database.reading() as session:
        return _keepers(database)[0].board(session)


def final_board(database: Database, preview: bool = False) -> Board | None:
    """None until it is published. A preview is for the TA alone, and shows the private scores so far."""
    with database.reading() as session:
        if not (preview or is_published(session)):
            return None
        public, final = _keepers(database)
        return final.board(session, public.board(session))


def is_published(session: Session) -> bool:
    return session.scalar(select(Settings.published_at)) is not None


class _Keeper:
    """The latest board of one kind, and the bootstraps that went into it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: tuple[Field, Board | None, Board] | None = None
        self._resampling: tuple[tuple[str, Part], Bootstrap, int, int] | None = None
        self._estimates: dict[Model, Estimate] = {}

    def board(self, session: Session, public: Board | None = None) -> Board:
        """The final board where `public` is given."""
        version, seen = _version(session), session.connection().info
        if version is not None and self in seen and seen[self][0] == version:
            board: Board = seen[self][1]
            return board
        settings = session.get_one(Settings, 1)
        final_key = (settings.published_at and settings.final_edition_key) or settings.edition_key
        edition = session.get_one(Edition, final_key if public else settings.board_edition_key)
        field = read_field(session, settings, edition, "private" if public and edition.private_days else "public")
        with self._lock:
            if self._latest is None or self._latest[:2] != (field, public):
                self._latest = field, public, self._work_out(session, edition, field, public)
            board = self._latest[2]
        seen[self] = version, board
        return board

    def _work_out(self, session: Session, edition: Edition, field: Field, public: Board | None) -> Board:
        if self._resampling is None or self._resampling[0] != (edition.key, field.part):
            materials = materials_of(session, edition)
            first_minute = materials.assignment.scoring.first_minute
            timeline = timeline_of(materials.training, materials.hidden, field.part, first_minute)
            bootstrap = Bootstrap(*timeline.prices())
            self._resampling = (edition.key, field.part), bootstrap, len(timeline.scored), first_minute
            self._estimates = {}
        _, bootstrap, days, first_minute = self._resampling
        self._estimates = {
            model: self._estimates.get(model) or bootstrap.estimate(_forecasts(session, model))
            for entrant in field.entrants
            for model in entrant.models.values()
        }
        students = [entrant for entrant in field.entrants if not entrant.is_reference]
        return Board(
            title=field.title,
            simulated=field.simulated,
            final=public is not None,
            part=field.part,
            days=days,
            first_minute=first_minute,
            students=len(students),
            waiting=sum(not student.settled for student in students),
            rankings={
                contest: rank(field, contest, self._estimates, public.rankings[contest] if public else None)
                for contest in CONTESTS
            },
        )


_KEEPERS: WeakKeyDictionary[Database, tuple[_Keeper, _Keeper]] = WeakKeyDictionary()


def _keepers(database: Database) -> tuple[_Keeper, _Keeper]:
    return _KEEPERS.setdefault(database, (_Keeper(), _Keeper()))


def _version(session: Session) -> tuple[int, int] | None:
    """Changes with every write, by others or by this connection, and has meaning on this connection alone."""
    connection = session.connection()
    driver = connection.connection.driver_connection
    if not isinstance(driver, SQLiteConnection):
        return None
    return connection.exec_driver_sql("PRAGMA data_version").scalar_one(), driver.total_changes


def _forecasts(session: Session, model: Model) -> list[float | None]:
    return session.scalars(select(StoredScore.forecasts).filter_by(walk_key=model.walk_key, kind=model.kind)).one()
