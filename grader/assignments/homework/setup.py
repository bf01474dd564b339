"""This module makes the homework on real or simulated prices, and tries a machine on its kit."""

import re
import secrets
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from grader.assignments.dry_run import try_kit
from grader.assignments.homework.config import HomeworkConfig
from grader.assignments.homework.kit import KIT
from grader.assignments.homework.names import FEWEST_TRAIN_DAYS, MINUTES_A_DAY, PRIVATE_DAYS, PUBLIC_DAYS, TRAIN_DAYS
from grader.assignments.homework.prices import (
    CoursePrices,
    pair_prices,
    require_gradable,
    simulate_prices,
    split_prices,
)
from grader.assignments.homework.task import HomeworkTask
from grader.assignments.interfaces import Setup
from grader.assignments.outline import Sketch
from grader.assignments.questions import TIME_FORMAT, TIME_ZONE, Question
from grader.assignments.shipped import SAMPLE_CLASS
from grader.assignments.task import SPLIT_FILES, Declared
from grader.errors import InputError, joined, option
from grader.results import DryRun
from grader.sandbox import gpus, remedies
from grader.sandbox.interface import Backend
from grader.sandbox.probes import Check
from grader.terms import Keras

_STUDENT = "doctor1"
_TRIED_MINUTES = 30
_SUBJECTS: dict[Keras, str] = {"keras2": "Keras 2", "keras3": "Keras 3"}
# The kit begins with the homework's preamble, and so runs on Keras 2 unless it uses what only Keras 3 has.
_LINE_THAT_PICKS: dict[Keras, bytes] = {"keras2": b"", "keras3": b"from keras import ops\n"}


class HomeworkSetup(Setup[HomeworkConfig, HomeworkTask]):
    DEMO_FOLDER = "demo-course"
    TITLE = "The 2018 homework"
    SUMMARY = "An MLP and an LSTM in Keras forecast a stock's next minute, and students write a report."
    QUESTIONS = (
        Question("prices", "file", "data", "Prices by the minute. With no file, the prices are simulated."),
        Question("train_days", "count", "split", f"Empty means {TRAIN_DAYS}."),
        Question("public_days", "count", "split", f"They are scored on the live board. Empty means {PUBLIC_DAYS}."),
        Question("private_days", "count", "split", f"They decide the grades. Empty means {PRIVATE_DAYS}."),
        Question("train", "file", "rare", "In place of the prices: a file that students get as it is."),
        Question("hidden", "file", "rare"),
        Question("time", "text", "rare", "The prices' column of times, if that is unclear, or two as DATE,TIME."),
        Question("target", "text", "rare", "The prices' column of closes, if that is unclear."),
        TIME_FORMAT,
        TIME_ZONE,
    )

    def sketches(self, task: HomeworkTask) -> list[Sketch]:
        days = [(role, day) for role in SPLIT_FILES for day in task.days(role)]
        times = [day.start + timedelta(minutes=minute) for _, day in days for minute in range(MINUTES_A_DAY)]
        prices = [price for _, day in days for price in day.prices.tolist()]
        return [Sketch("Price", times, prices, [role for role, _ in days for _ in range(MINUTES_A_DAY)])]

    def new_task(self, settings: dict[str, Any], options: dict[str, Any]) -> HomeworkTask:
        hand_in, points = settings["hand_in"], settings["points"]
        if "name" in hand_in:
            name = re.sub(r"^hw(\d)", r"Homework \1", hand_in["name"])
            settings.setdefault("title", HomeworkConfig().title.replace("Homework 4", name))
        if "report" in points:
            points["mlp"] = points["lstm"] = (100 - points["report"]) / 2
            if not points["report"]:
                hand_in.setdefault("required", ())
        config = HomeworkConfig.model_validate(settings)
        declared = Declared(**{name: options.pop(name) for name in Declared._fields if name in options})
        return HomeworkTask.of(_prices(declared, **options), config)

    def demo(self) -> HomeworkTask:
        return HomeworkTask.of(_prices(Declared()), HomeworkConfig())

    def sample_class(self, config: HomeworkConfig) -> list[Path]:
        return sorted(path for path in SAMPLE_CLASS.glob(f"*/{config.hand_in.name}_*") if path.parent.name != "series")

    def try_grading(self, backend: Backend, config: HomeworkConfig, folder: Path) -> Iterator[Check]:
        """Try each Keras on simulated prices, under the assignment's limits."""
        short = HomeworkConfig(training=config.training, limits=config.limits)
        task = HomeworkTask.stand_in(short.updated({"scoring": {"first_minute": MINUTES_A_DAY - _TRIED_MINUTES}}))
        name = f"hw4_{_STUDENT}.py"
        script = KIT.files(task, _STUDENT)[name]
        to_try: tuple[Keras, ...] = ("keras2",) if config.training.runtime == "2018" else ("keras2", "keras3")
        for keras in to_try:
            run = try_kit(backend, task, _STUDENT, {name: script + _LINE_THAT_PICKS[keras]})
            if isinstance(run, str):
                yield Check(_SUBJECTS[keras], False, run, remedies.for_training())
            else:
                yield _judge(run, keras, "GPU:0" if backend.has_gpu else "CPU:0")


def _prices(
    declared: Declared,
    prices: Path | None = None,
    train: Path | None = None,
    hidden: Path | None = None,
    train_days: int | None = None,
    public_days: int = PUBLIC_DAYS,
    private_days: int = PRIVATE_DAYS,
) -> CoursePrices:
    if bool(train) != bool(hidden) or (prices and train):
        either = joined(option("--prices"), " alone, or ", option("--train"), " with ", option("--hidden"))
        raise InputError(joined("Give ", either, ", or none of them to simulate prices."))
    if train_days is not None and train_days < FEWEST_TRAIN_DAYS:
        raise InputError(joined(option("--train-days"), f" must be at least {FEWEST_TRAIN_DAYS}."))
    days = train_days or TRAIN_DAYS, public_days, private_days
    if prices:
        return split_prices(prices, *days, declared)
    if not (train and hidden):
        return simulate_prices(secrets.randbits(128), *days, with_pattern=True)
    paired = pair_prices(train, hidden, public_days, private_days, declared)
    require_gradable(paired.training, train)
    if train_days not in (None, len(paired.training.days)):
        problem = f"{train} is kept whole, with {len(paired.training.days)} days."
        raise InputError(joined(problem, " Leave out ", option("--train-days"), "."))
    return paired


def _judge(run: DryRun, keras: Keras, device: str) -> Check:
    subject, environment = _SUBJECTS[keras], run.training_result.environment
    if environment is None or environment.keras != keras:
        return Check(subject, False, "training failed, and worked on the other Keras", remedies.for_training())
    seen = f"TensorFlow {environment.versions['tensorflow']} trained an MLP and an LSTM on {environment.device}"
    holds = environment.device == device
    ending = "both were scored" if holds else f"not on {device}"
    return Check(subject, holds, f"{seen}, and {ending}", f"{remedies.for_unusable_gpu()} {gpus.USE_THE_CPU}")


SETUP = HomeworkSetup()
