"""Makes a forecasting assignment from a table, and tries a machine on its kit."""

import secrets
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from tzlocal import get_localzone_name

from grader.assignments.dry_run import try_kit
from grader.assignments.forecasting import TRAINING_FILE
from grader.assignments.forecasting.config import ForecastingConfig
from grader.assignments.forecasting.guessing import glance_at
from grader.assignments.forecasting.kit import KIT
from grader.assignments.forecasting.making import task_from_file
from grader.assignments.forecasting.questions import QUESTIONS
from grader.assignments.forecasting.simulate import simulated_panel
from grader.assignments.forecasting.task import ForecastingTask
from grader.assignments.interfaces import Setup
from grader.assignments.outline import Sketch
from grader.assignments.questions import Glance
from grader.assignments.shipped import SAMPLE_CLASS
from grader.assignments.task import SPLIT_FILES, File
from grader.errors import InputError, Message, joined, option
from grader.sandbox import remedies
from grader.sandbox.interface import Backend
from grader.sandbox.probes import Check

_STUDENT = "doctor1"
_TWO_WEEKS = 14 * 24
_SERIES_DRAWN = 3


class ForecastingSetup(Setup[ForecastingConfig, ForecastingTask]):
    DEMO_FOLDER = "demo-series"
    TITLE = "Forecast your own table"
    SUMMARY = "One series or many. Students hand in Python code, or a file of forecasts from any language."
    QUESTIONS = QUESTIONS

    def glance(self, path: Path) -> Glance:
        return glance_at(path)

    def options_for(self, answers: dict[str, Any]) -> dict[str, Any]:
        options = dict(answers)
        if (split := options.pop("split", "time")) in ("own_ends", "live"):
            options[split] = True
        if parts := [it for it in options.pop("time_parts", ()) if it != options["time"]]:
            options["time"] = ",".join([options["time"], *parts])
        if "refit" in options:
            options["refit"] = options["refit"] == "yes"
        return options

    def sketches(self, task: ForecastingTask) -> list[Sketch]:
        """Take the first series that ends in each part, and then the first of the rest."""
        panel = task.panel
        last_parts = np.maximum.reduceat(panel.parts, panel.firsts)
        examples = np.unique(last_parts, return_index=True)[1]
        sketches = []
        for owner in list(dict.fromkeys([*examples, *range(len(last_parts))]))[:_SERIES_DRAWN]:
            rows = np.flatnonzero(panel.owners == owner)
            values = [
                it if is_known else None
                for it, is_known in zip(panel.values[rows].tolist(), panel.is_observed[rows], strict=True)
            ]
            parts = [SPLIT_FILES[part] for part in panel.parts[rows].tolist()]
            sketches.append(Sketch(panel.names[owner] or task.series.target, panel.times[rows].tolist(), values, parts))
        return sketches

    def new_task(self, settings: dict[str, Any], options: dict[str, Any]) -> ForecastingTask:
        splits = [name for name in ("own_ends", "live") if options.pop(name, False)]
        unit = "series" if options.keys() & {"public_series", "private_series"} else "steps"
        if len(splits) + (unit == "series") > 1 or (
            unit == "series" and options.keys() & {"public_steps", "private_steps"}
        ):
            raise InputError(
                "Choose one split: --public-steps, alone or with --own-ends or --live, or --public-series."
            )
        needed = [
            "time",
            "target",
            f"public_{unit}",
            f"private_{unit}",
            *(["id", "horizon"] if unit == "series" else []),
        ]
        if lacking := [name for name in needed if name not in options]:
            first, *more = (option(f"--{name.replace('_', '-')}") for name in lacking)
            raise InputError(joined(Message.of("split-needs"), first, *(joined(", ", it) for it in more), " too."))
        if splits or unit == "series":
            options["split"] = splits[0].replace("_", "-") if splits else "series"
        settings.setdefault("title", f"Forecasting {options['target']}")
        settings["schedule"] = {"time_zone": _local_zone()} | settings.get("schedule", {})
        if settings["points"].get("report"):
            settings["hand_in"].setdefault("required", (".pdf",))
        path, public, private = map(options.pop, ("series", f"public_{unit}", f"private_{unit}"))
        return task_from_file(path, settings, public, private, **options)

    def demo(self) -> ForecastingTask:
        settings = {"title": "Homework 1: tomorrow's electricity demand", "hand_in": {"name": "hw1"}}
        settings["schedule"] = {"time_zone": _local_zone()}
        series: dict[str, Any] = {
            "id": ("town",),
            "time": "time",
            "target": "demand",
            "known": ("temperature", "holiday"),
        }
        series |= {"horizon": 24, "quantiles": (0.1, 0.5, 0.9), "also_show": ("mae",), "unit": "MW"}
        with tempfile.TemporaryDirectory() as folder:
            simulated_panel(secrets.randbits(128)).to_csv(path := Path(folder, "demand.csv"), index=False)
            return replace(task_from_file(path, settings, _TWO_WEEKS, _TWO_WEEKS, **series), simulated=True)

    def sample_class(self, config: ForecastingConfig) -> list[Path]:
        return sorted(SAMPLE_CLASS.glob(f"series/{config.hand_in.name}_*"))

    def try_grading(self, backend: Backend, config: ForecastingConfig, folder: Path) -> Iterator[Check]:
        if not config.runs_code:
            return
        if not (path := folder / TRAINING_FILE).is_file():
            raise InputError(f"{path} does not exist, so the kit cannot be tried.")
        task = ForecastingTask.read(config, {"training": File(str(path), path.read_bytes())})
        code = {name: content for name, content in KIT.files(task, _STUDENT).items() if name.endswith(".py")}
        run = try_kit(backend, task, _STUDENT, code)
        seen = run if isinstance(run, str) else f"trained and scored {', '.join(config.models)}"
        yield Check("Kit", not isinstance(run, str), seen, remedies.for_kit())


def _local_zone() -> str:
    try:
        return get_localzone_name() or "UTC"
    except LookupError:  # The machine's settings name several zones, or an unknown one.
        return "UTC"


SETUP = ForecastingSetup()
