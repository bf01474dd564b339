"""The simulated courses of `grader demo`, and their sample classes."""

import secrets
import tempfile
from dataclasses import replace
from pathlib import Path

from grader.assignment import NEW_COURSE, Assignment, HandIn, Points
from grader.errors import InputError
from grader.presets.homework.names import PRIVATE_DAYS, PUBLIC_DAYS, TRAIN_DAYS
from grader.presets.homework.prices import simulate_prices
from grader.presets.homework.task import Homework
from grader.presets.series.simulate import simulated_series
from grader.presets.series.task import SeriesTask
from grader.presets.shipped import SAMPLE_CLASS

_TWO_WEEKS = 14 * 24


def homework() -> Homework:
    prices = simulate_prices(secrets.randbits(128), TRAIN_DAYS, PUBLIC_DAYS, PRIVATE_DAYS, with_pattern=True)
    return Homework.of(prices, NEW_COURSE)


def demand() -> SeriesTask:
    rules = Assignment(
        title="Homework 1: tomorrow's electricity demand",
        hand_in=HandIn(name="hw1", required=()),
        scoring=NEW_COURSE.scoring,
        points=Points(report=0, kit_earns_points=False),
    )
    with tempfile.TemporaryDirectory() as folder:
        simulated_series(secrets.randbits(128)).to_csv(path := Path(folder, "demand.csv"), index=False)
        task = SeriesTask.from_file(
            path,
            rules,
            _TWO_WEEKS,
            _TWO_WEEKS,
            time="time",
            target="demand",
            known=("temperature", "holiday"),
            horizon=24,
            metric="mae",
            unit="MW",
        )
    return replace(task, simulated=True)


def sample_class(rules: Assignment) -> list[Path]:
    samples = SAMPLE_CLASS.glob(f"*/{rules.hand_in.name}_*")
    if found := sorted(path for path in samples if (path.parent.name == "series") == bool(rules.series)):
        return found
    raise InputError(f"No sample class suits {rules.hand_in.name} in this course. Name another --course.")
