"""What the instructor is shown of a checked draft, before they create it."""

import secrets
from collections.abc import Callable
from typing import Self

from pydantic import BaseModel, Field

from grader.assignments.registry import setup_of
from grader.config import PointsRule
from grader.course.planning import Plan
from grader.course.ranks.ranking import rounded
from grader.terms import HiddenSplit
from grader.wording import figures
from leaderboard.chart import SplitChart, draw_split


class Bar(BaseModel):
    name: str
    score: str
    length: float
    """It is a percentage of the longest bar."""
    is_mark: bool
    share: float | None
    """A model with this score earns this share of its points."""


class Preview(BaseModel):
    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    title: str
    sizes: str
    metric: str
    rule: PointsRule
    is_simulated: bool
    pins: list[str]
    notes: list[str]
    facts: list[str]
    warnings: list[str]
    charts: list[SplitChart]
    bars: dict[HiddenSplit, list[Bar]]

    @classmethod
    def of(cls, plan: Plan, word: Callable[[str], str]) -> Self:
        task, config = plan.task, plan.task.config
        return cls(
            title=config.title,
            sizes=plan.sizes,
            metric=config.metric.label,
            rule=config.points.rule,
            is_simulated=task.simulated,
            pins=[pin for pin in config.training.pins if "==" in pin],
            notes=list(map(word, task.notes)),
            facts=list(map(word, plan.facts)),
            warnings=list(map(word, plan.warnings)),
            charts=list(filter(None, map(draw_split, setup_of(config.kind).sketches(task)))),
            bars={split: _bars(plan, split) for split in plan.scores},
        )


def _bars(plan: Plan, split: HiddenSplit) -> list[Bar]:
    metric, pass_share, marks = plan.task.config.metric, plan.task.config.pass_share, plan.marks(split)
    rows = [(it.name, it.error, False) for it in plan.scores[split].values()]
    if marks:
        rows += [("Goal", marks.goal, True), ("Pass mark", marks.passing, True), ("Zero mark", marks.zero, True)]
    longest = max(error for _, error, _ in rows) or 1
    return [
        Bar(
            name=name,
            score=figures.score(error, metric),
            length=round(100 * error / longest, 1),
            is_mark=is_mark,
            share=marks.share(error, metric, pass_share) if marks and pass_share is not None else None,
        )
        for name, error, is_mark in sorted(rows, key=lambda row: rounded(row[1]))
    ]
