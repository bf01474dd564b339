"""The public and the final board, each worked out once for a state of the database. Treat them as read-only."""

import threading
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.editions import materials_of
from grader.course.ranks.field import Field, Model, read_field
from grader.course.ranks.ranking import CONTESTS, DIGITS, Contest, Entered, Ranking, Rankings, Row
from grader.course.ranks.revisions import until_changed
from grader.course.store.database import Database
from grader.course.store.tables import Edition, Settings, StoredScore
from grader.homework import KINDS, Part
from grader.scoring import timeline_of
from grader.scoring.statistics import Bootstrap, Estimate, mean_of

__all__ = [
    "CONTESTS",
    "DIGITS",
    "Board",
    "Contest",
    "Ranking",
    "Row",
    "final_board",
    "final_edition",
    "is_published",
    "public_board",
]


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
    rankings: Rankings


@until_changed
def public_board(database: Database) -> Board:
    """Nothing in it rests on a private result or on a job's state."""
    with database.reading() as session:
        return _keepers(database)[0].board(session)


def final_board(database: Database, preview: bool = False) -> Board | None:
    """None until it is published. A preview is for the TA alone, and shows the private scores so far."""
    with database.reading() as session:
        if not (preview or is_published(session)):
            return None
    board, was_published = _final_board(database)
    return board if preview or was_published else None


@until_changed
def _final_board(database: Database) -> tuple[Board, bool]:
    """Also whether it was published at the moment that it shows."""
    with database.reading() as session:
        public, final = _keepers(database)
        return final.board(session, public.board(session)), is_published(session)


def final_edition(settings: Settings) -> Edition:
    return (settings.final_edition if settings.published_at else None) or settings.edition


def is_published(session: Session) -> bool:
    return session.scalar(select(Settings.published_at)) is not None


class _Keeper:
    """The latest board of one kind, and the bootstraps that went into it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._latest: tuple[Field, Board | None, Board] | None = None
        self._resampling: tuple[tuple[str, Part], Bootstrap, int, int] | None = None
        self._estimates: dict[Entered, Estimate] = {}

    def board(self, session: Session, public: Board | None = None) -> Board:
        """The final board where `public` is given."""
        settings = session.get_one(Settings, 1)
        edition = final_edition(settings) if public else settings.board_edition
        field = read_field(session, settings, edition, "private" if public and edition.private_days else "public")
        with self._lock:
            if self._latest is None or self._latest[:2] != (field, public):
                self._latest = field, public, self._work_out(session, edition, field, public)
            return self._latest[2]

    def _work_out(self, session: Session, edition: Edition, field: Field, public: Board | None) -> Board:
        if self._resampling is None or self._resampling[0] != (edition.key, field.part):
            materials = materials_of(session, edition)
            first_minute = materials.assignment.scoring.first_minute
            timeline = timeline_of(materials.training, materials.hidden, field.part, first_minute)
            bootstrap = Bootstrap(*timeline.prices())
            self._resampling = (edition.key, field.part), bootstrap, len(timeline.scored), first_minute
            self._estimates = {}
        _, bootstrap, days, first_minute = self._resampling
        self._estimates = _estimates(session, field, bootstrap, self._estimates)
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
            rankings=Rankings(field, self._estimates, public.rankings if public else None),
        )


_KEEPERS: WeakKeyDictionary[Database, tuple[_Keeper, _Keeper]] = WeakKeyDictionary()


def _keepers(database: Database) -> tuple[_Keeper, _Keeper]:
    return _KEEPERS.setdefault(database, (_Keeper(), _Keeper()))


def _estimates(
    session: Session, field: Field, bootstrap: Bootstrap, known: dict[Entered, Estimate]
) -> dict[Entered, Estimate]:
    """Of each model, and of each student's two together."""
    found: dict[Entered, Estimate] = {}
    for entrant in field.entrants:
        models = tuple(entrant.models[kind] for kind in KINDS if kind in entrant.models)
        for model in models:
            found[model,] = known.get((model,)) or bootstrap.estimate(_forecasts(session, model))
        if len(models) > 1:
            found[models] = known.get(models) or mean_of([found[model,] for model in models])
    return found


def _forecasts(session: Session, model: Model) -> list[float | None]:
    return session.scalars(select(StoredScore.forecasts).filter_by(walk_key=model.walk_key, kind=model.kind)).one()
