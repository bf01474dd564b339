"""The evidence for a dispute about a score. It holds hidden prices, so a student gets it only by `published_for`."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.editions import Materials, materials_of
from grader.course.members import Work
from grader.course.outcomes import Scored
from grader.course.ranks.yardsticks import forecasts_of
from grader.course.snapshot import snapshot
from grader.course.store.database import Database
from grader.course.store.schema import Edition, StoredPreparation, StoredWalk
from grader.course.students.allowance import allowance
from grader.files.sheet_writing import Value, csv_bytes
from grader.homework import KINDS, PARTS, Kind, Part
from grader.results import OwnLoss, Preparation
from grader.scoring.diagnosis import Diagnosis, diagnose
from grader.scoring.errors import squared_errors
from grader.scoring.timeline import Timeline, timeline_of

_COSTLIEST = 5
_HEADER = ("model", "days", "time", "minute", "price", "last_price", "forecast", "squared_error", "last_price_error")


@dataclass(frozen=True)
class Minute:
    time: datetime
    number: int
    """Since the day's open."""
    price: float
    last: float
    forecast: float | None
    cost: float
    """In dollars squared. The score is the mean of these."""


@dataclass(frozen=True)
class Figure:
    """A line of the comparison of the student's own loss with the score."""

    name: str
    in_labels: float | None
    in_dollars: float | None
    ratio: float | None
    """To the last price's error on the same days."""


@dataclass(frozen=True)
class Exhibit:
    """One model on one part of the hidden days."""

    kind: Kind
    part: Part
    score: Scored
    diagnosis: Diagnosis
    minutes: list[Minute]
    own: OwnLoss | None
    training_baseline: float

    @property
    def costliest(self) -> list[Minute]:
        return sorted(self.minutes, key=lambda minute: -minute.cost)[:_COSTLIEST]

    def share(self, *minutes: Minute) -> float:
        return sum(minute.cost for minute in minutes) / (sum(minute.cost for minute in self.minutes) or 1)

    @property
    def figures(self) -> list[Figure]:
        own, lines = self.own or OwnLoss(), []
        for name, loss in own.reported.items():
            dollars = None if own.unit is None else loss * own.unit * own.unit
            ratio = dollars / self.training_baseline if dollars is not None and self.training_baseline else None
            lines.append(Figure(f"Reported {name}", loss, dollars, ratio))
        baseline = float(np.mean([(minute.last - minute.price) ** 2 for minute in self.minutes]))
        return [
            *lines,
            *[Figure("Last price, training days", None, self.training_baseline, 1)] * bool(lines),
            Figure(f"Score, {self.part} days", None, self.score.mse, self.score.ratio),
            Figure(f"Last price, {self.part} days", None, baseline, 1),
        ]

    @property
    def conversion(self) -> str:
        if not (self.own and self.own.reported):
            return "No loss of the model's own is on record, so there is none to turn into dollars²."
        name, loss = min(self.own.reported.items(), key=lambda item: item[1])  # The one that a student quotes.
        if (unit := self.own.unit) is None:
            return "The reported loss is in the labels' units, whose worth in dollars could not be measured."
        return (
            f"One unit of the labels is about ${unit:.3g}, so the reported {name} comes to "
            f"{loss:.3g} × {unit:.3g}² = {loss * unit * unit:.3g} dollars², on days that the model was trained on."
        )


@dataclass(frozen=True)
class Evidence:
    work: Work
    exhibits: list[Exhibit]
    parts: list[Part]
    """Those that were walked. The last one decides."""

    def on(self, part: Part) -> dict[Kind, Exhibit | None]:
        return dict.fromkeys(KINDS) | {it.kind: it for it in self.exhibits if it.part == part}

    def csv(self) -> bytes:
        rows: list[tuple[Value, ...]] = [
            (exhibit.kind, exhibit.part, f"{it.time:%Y-%m-%d %H:%M}", it.number)
            + (it.price, it.last, it.forecast, it.cost, (it.last - it.price) ** 2)
            for exhibit in self.exhibits
            for it in exhibit.minutes
        ]
        return csv_bytes([_HEADER, *rows])


def published_for(database: Database, student_id: int) -> Evidence | None:
    """None for a student who may still hand in, since it gives the answers away."""
    published = snapshot(database).published
    member = published.member(student_id) if published else None
    if published is None or member is None or allowance(database, student_id).is_open:
        return None
    return _evidence(database, published.edition_key, member.work)


def in_draft(database: Database, student_id: int) -> Evidence | None:
    """For staff alone."""
    draft = snapshot(database).draft
    member = draft.member(student_id)
    return _evidence(database, draft.edition_key, member.work if member else None)


def _evidence(database: Database, edition_key: str, work: Work | None) -> Evidence | None:
    """None where nothing has a score."""
    if work is None or not work.outcome.scores.get("public"):
        return None
    with database.reading() as session:
        materials = materials_of(session, session.get_one(Edition, edition_key))
        exhibits = [_exhibit(session, materials, work, kind, part) for kind in KINDS for part in work.outcome.of(kind)]
    return Evidence(work, exhibits, [part for part in PARTS if part in work.outcome.scores])


def _exhibit(session: Session, materials: Materials, work: Work, kind: Kind, part: Part) -> Exhibit:
    score, training = work.outcome.scores[part][kind], materials.training
    timeline = timeline_of(training, materials.hidden, part, materials.assignment.scoring.first_minute)
    forecasts = forecasts_of(session, score.walk_key, kind)
    codes = {item.code for item in work.outcome.findings if item.model in (kind, None)}
    changes = np.concatenate([np.diff(day.prices)[~day.filled[1:]] for day in training.days])
    return Exhibit(
        *(kind, part, score, diagnose(forecasts, timeline, training, codes), _minutes(forecasts, timeline)),
        *(_own_loss(session, work, score.walk_key, kind), float(np.mean(changes**2))),
    )


def _minutes(forecasts: list[float | None], timeline: Timeline) -> list[Minute]:
    truth, last = timeline.prices()
    times = [(day.start + timedelta(minutes=at), at) for _, day, minutes in timeline.days() for at in minutes]
    costs = squared_errors(forecasts, truth, last)
    return [
        Minute(time, at, float(truth[row]), float(last[row]), forecasts[row], float(costs[row]))
        for row, (time, at) in enumerate(times)
    ]


def _own_loss(session: Session, work: Work, walk_key: str, kind: Kind) -> OwnLoss | None:
    """From the training whose models were walked. After a regrade, the job names another."""
    walked = session.get_one(StoredWalk, walk_key).inputs
    for stored in session.scalars(select(StoredPreparation).filter_by(bundle=walked["bundle"])):
        if (stored.inputs["archive"], stored.inputs.get("run")) == (work.archive, walked.get("run")):
            return Preparation.model_validate(stored.outcome).own_losses.get(kind)
    return None
