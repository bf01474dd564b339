"""What honest forecasts reach on one part of an edition's days."""

import threading
from dataclasses import dataclass
from typing import Literal

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.editions import materials_of
from grader.course.learning import pattern_of
from grader.course.store.schema import Edition, Entry, Job, Settings, StoredScore, Student
from grader.homework import Kind, Part
from grader.prices.pattern import Pattern
from grader.scoring import Timeline, timeline_of
from grader.scoring.baselines import best_forecasts, linear_forecasts, mse_of
from grader.scoring.errors import squared_errors
from grader.scoring.leads import is_beyond_luck

Baseline = Literal["last-price", "linear", "best"]
REFERENCE_SUBMISSION = select(Entry.submission_id).join(Student).where(Student.is_reference)


@dataclass(frozen=True, eq=False)
class Baselines:
    timeline: Timeline
    forecasts: dict[Baseline, NDArray[np.float64]]
    mse: dict[Baseline, float]


def baselines_of(session: Session, edition: Edition, part: Part) -> Baselines:
    return _baselines(session, edition, part, pattern_of(session.get_one(Settings, 1), edition))


@cached(LRUCache(16), key=lambda _, edition, *others: (edition.key, *others), lock=threading.Lock())
def _baselines(session: Session, edition: Edition, part: Part, pattern: Pattern | None) -> Baselines:
    materials = materials_of(session, edition)
    timeline = timeline_of(materials.training, materials.hidden, part, materials.assignment.scoring.first_minute)
    forecasts: dict[Baseline, NDArray[np.float64]] = {
        "last-price": timeline.prices()[1],
        "linear": linear_forecasts(materials.training, timeline),
    }
    if pattern:
        forecasts["best"] = best_forecasts(pattern, timeline)
    return Baselines(timeline, forecasts, {name: mse_of(made, timeline) for name, made in forecasts.items()})


def forecasts_of(session: Session, walk_key: str, kind: Kind) -> list[float | None]:
    return session.scalars(select(StoredScore.forecasts).filter_by(walk_key=walk_key, kind=kind)).one()


class Yardstick:
    """Says which scores are too good to trust."""

    def __init__(self, session: Session, edition: Edition, part: Part) -> None:
        self._session, ratio = session, session.get_one(Settings, 1).rules.scoring.review_ratio
        self._ratio = 1 if ratio == "auto" else ratio
        self._baselines = baselines_of(session, edition, part) if ratio == "auto" else None
        self._least = min(self._baselines.mse.values()) if self._baselines else edition.last_price_mse(part) or 0
        walk = Job.public_walk_key if part == "public" else Job.private_walk_key
        reference = Job.submission_id.in_(REFERENCE_SUBMISSION), Job.edition_key == edition.key
        scores = session.scalars(select(StoredScore).where(StoredScore.walk_key == walk, *reference))
        self._reference = {score.kind: score for score in scores}

    def bar(self, kind: Kind) -> float:
        """No score at or above it is too good."""
        reference = self._reference.get(kind)
        return self._ratio * (min(self._least, reference.mse) if reference else self._least)

    def is_too_good(self, walk_key: str, kind: Kind, mse: float) -> bool:
        if mse >= self.bar(kind) or self._baselines is None:
            return mse < self.bar(kind)
        reference = self._reference.get(kind)
        return _leads_them_all(
            self._session, self._baselines, reference.walk_key if reference else None, walk_key, kind
        )


@cached(LRUCache(50_000), key=lambda _, *others: others, lock=threading.Lock())
def _leads_them_all(session: Session, baselines: Baselines, reference: str | None, walk_key: str, kind: Kind) -> bool:
    truth, last = baselines.timeline.prices()
    errors = squared_errors(forecasts_of(session, walk_key, kind), truth, last)
    honest = [np.square(made - truth) for made in baselines.forecasts.values()]
    honest += [squared_errors(forecasts_of(session, reference, kind), truth, last)] if reference else []
    return all(is_beyond_luck(errors, other) for other in honest)
