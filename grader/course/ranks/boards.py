"""From the members' outcomes to a board."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.editions import materials_of
from grader.course.members import Member
from grader.course.outcomes import Scored
from grader.course.ranks.ranking import Contest, Entered, Entrant, Ranking, Rankings
from grader.course.store.database import Database
from grader.course.store.schema import Edition, StoredScore
from grader.homework import Kind, Part
from grader.scoring import timeline_of
from grader.scoring.statistics import Bootstrap, Estimate, mean_of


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
    rankings: Mapping[Contest, Ranking]


class Ranker:
    """Ranks on one part of one edition's days. A stored score never changes, so each is resampled once."""

    def __init__(self, database: Database, edition_key: str, part: Part) -> None:
        self._database, self._part = database, part
        with database.reading() as session:
            edition = session.get_one(Edition, edition_key)
            materials, self._last_price_mse = materials_of(session, edition), edition.last_price_mse(part) or 0
        self._first_minute = materials.assignment.scoring.first_minute
        timeline = timeline_of(materials.training, materials.hidden, part, self._first_minute)
        self._days, self._bootstrap = len(timeline.scored), Bootstrap(*timeline.prices())
        self._estimates: dict[Entered, Estimate] = {}
        self._latest: dict[bool, tuple[object, Board]] = {}
        self._lock = threading.Lock()

    def board(
        self, members: Sequence[Member], title: str, simulated: bool, final: bool, public: Board | None = None
    ) -> Board:
        """Moves are counted from `public`. Most changes of a course leave a board as it is, and it is then reused."""
        handed_in = sorted((member.work.submission_id, member, member.work) for member in members if member.work)
        entrants = [Entrant.of(member, work.outcome.on(self._part), self._part) for _, member, work in handed_in]
        students = [entrant for entrant in entrants if not entrant.is_reference]
        inputs = entrants, title, id(public and public.rankings)  # The board below keeps that object alive.
        with self._lock:
            if final not in self._latest or self._latest[final][0] != inputs:
                self._resample(entrants)
                rankings = Rankings(
                    entrants, self._last_price_mse, self._estimates, public.rankings if public else None
                )
                counts = len(students), sum(not student.is_settled for student in students)
                board = Board(title, simulated, final, self._part, self._days, self._first_minute, *counts, rankings)
                self._latest[final] = inputs, board
            return self._latest[final][1]

    def _resample(self, entrants: list[Entrant]) -> None:
        """Each model, and each student's models together."""
        known, found = self._estimates, dict[Entered, Estimate]()
        with self._database.reading() as session:
            for entrant in entrants:
                models: Entered = tuple(entrant.models.items())
                for model in models:
                    found[model,] = known.get((model,)) or self._bootstrap.estimate(_forecasts(session, *model))
                if len(models) > 1:
                    found[models] = known.get(models) or mean_of([found[model,] for model in models])
        self._estimates = found


def _forecasts(session: Session, kind: Kind, score: Scored) -> list[float | None]:
    return session.scalars(select(StoredScore.forecasts).filter_by(walk_key=score.walk_key, kind=kind)).one()
