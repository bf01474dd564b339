"""What every template can use."""

from datetime import datetime

from flask import Flask

from grader.assignments.registry import words_of
from grader.assignments.words import Words
from grader.config import AssignmentConfig, PointsRule, Schedule
from grader.course.ranks.ranking import DIGITS
from grader.course.store.schema import now
from grader.course.students.breakdown import Trace
from grader.scoring.metrics import Metric
from grader.wording import figures
from leaderboard import addresses, chart
from leaderboard.messages import worded, worded_finding


def register(app: Flask) -> None:
    app.add_template_global(assignment)
    app.add_template_global(now)
    app.add_template_global(words)
    app.add_template_filter(drawn)
    app.add_template_filter(figures.amount)
    app.add_template_filter(figures.level)
    app.add_template_filter(figures.share)
    app.add_template_filter(local_time)
    app.add_template_filter(score_by)
    app.add_template_filter(points_rule)
    app.add_template_filter(worded)
    app.add_template_filter(worded_finding)


def assignment() -> AssignmentConfig:
    """Return the config in force, which is read once a request."""
    return addresses.assignments()[addresses.current()]


def words() -> Words:
    return words_of(assignment())


def drawn(traces: list[Trace]) -> list[tuple[Trace, chart.Chart]]:
    """Leave out the series that are too short to draw."""
    charts = ((it, chart.draw(it.times, it.truth, it.naive, it.forecasts, it.bands)) for it in traces)
    return [(trace, lines) for trace, lines in charts if lines]


def score_by(value: float, metric: Metric, digits: int = DIGITS) -> str:
    """By default every digit that ranks is shown, so scores that look equal are equal."""
    return figures.short_exponent(figures.in_full(figures.score(value, metric, f"#.{digits}g").rstrip(".")))


def local_time(moment: datetime, schedule: Schedule | None = None) -> str:
    """Write a stored time in the time zone of the schedule, which is by default the request's assignment's."""
    local = (schedule or assignment().schedule).to_local(moment)
    return f"{local:%a} {local.day} {local:%b %Y, %H:%M}"


def points_rule(rule: PointsRule) -> str:
    return {
        "skill": "Points depend on how a model's error compares with the baselines and the reference solution.",
        "rank": "Points depend on each model's final rank.",
        "baselines": "Points depend on which baselines each model beats.",
    }[rule]
