"""From the members' outcomes to a board."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from grader.assignment import Assignment
from grader.course.members import Member
from grader.course.ranks.ranking import Contest, Entered, Entrant, Ranking, Rankings, Row
from grader.course.ranks.yardsticks import baselines_of, forecasts_of
from grader.course.store.database import Database
from grader.course.store.schema import Edition
from grader.homework import Part
from grader.scoring.statistics import Bootstrap, Estimate, mean_of

_NAMES = {"last-price": "Last price", "linear": "Linear model", "best": "Best possible"}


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
            baselines = baselines_of(session, session.get_one(Edition, edition_key), part)
        timeline, last_price = baselines.timeline, baselines.mse["last-price"]
        self._first_minute, self._days = timeline.first_minute, len(timeline.scored)
        self._bootstrap = bootstrap = Bootstrap(*timeline.prices())
        intervals = {role: bootstrap.estimate(made.tolist()).interval for role, made in baselines.forecasts.items()}
        self._baselines = [
            Row(role, _NAMES[role], mse, mse / last_price, 1, intervals[role]) for role, mse in baselines.mse.items()
        ]
        self._estimates: dict[Entered, Estimate] = {}
        self._latest: dict[bool, tuple[object, Board]] = {}
        self._lock = threading.Lock()

    def board(
        self, members: Sequence[Member], rules: Assignment, simulated: bool, final: bool, public: Board | None = None
    ) -> Board:
        """Moves are counted from `public`. Most changes of a course leave a board as it is, and it is then reused."""
        handed_in = sorted((member.work.submission_id, member, member.work) for member in members if member.work)
        entrants = [Entrant.of(member, work.outcome.on(self._part), self._part) for _, member, work in handed_in]
        students = [entrant for entrant in entrants if not entrant.is_reference]
        title = rules.title
        baselines = [row for row in self._baselines if row.role != "linear" or rules.points.rule == "baselines"]
        inputs = entrants, title, baselines, id(public and public.rankings)  # The board below keeps that object alive.
        with self._lock:
            if final not in self._latest or self._latest[final][0] != inputs:
                self._resample(entrants)
                rankings = Rankings(entrants, baselines, self._estimates, public.rankings if public else None)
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
                for kind, score in models:
                    alone = ((kind, score),)
                    found[alone] = known.get(alone) or self._bootstrap.estimate(
                        forecasts_of(session, score.walk_key, kind)
                    )
                if len(models) > 1:
                    found[models] = known.get(models) or mean_of([found[model,] for model in models])
        self._estimates = found
