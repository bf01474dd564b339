"""The task of an assignment that brings its own series."""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from statistics import fmean
from typing import Self

import numpy as np
import pandas as pd

from grader.assignments.forecasting import FUTURE_FILE, HISTORY_FILE, TRAINING_FILE, baselines
from grader.assignments.forecasting.config import ForecastingConfig, Series
from grader.assignments.forecasting.data import newer, practice
from grader.assignments.forecasting.data.leaks import require_no_leak
from grader.assignments.forecasting.data.panel import Mask, Panel, Part, Window, spelled
from grader.assignments.forecasting.data.series_file import FILLED
from grader.assignments.forecasting.data.split import SplitFiles
from grader.assignments.forecasting.data.stored import hidden_file, read_panel, written
from grader.assignments.forecasting.scored_rows import require_gradable, steps_of, steps_of_part
from grader.assignments.task import SPLIT_FILES, Baseline, File, SplitFile, Task
from grader.errors import InputError
from grader.scoring.lookups import Search
from grader.scoring.steps import Floats, Steps
from grader.terms import BaselineLevel, HiddenSplit, Split
from grader.wording.plural import count

_USUAL_STRETCHES = 10


@dataclass(frozen=True, eq=False)
class ForecastingTask(Task):
    TRAINING_FILE = TRAINING_FILE
    PERIOD = "row"
    SUSPECT_BELOW = 1 / 3

    config: ForecastingConfig
    training_file: bytes
    panel: Panel

    @classmethod
    def read(cls, config: ForecastingConfig, files: Mapping[SplitFile, File]) -> Self:
        panel = _panel_of(config.series, files)
        require_gradable(panel)
        return cls(config, files["training"].content, panel)

    @classmethod
    def read_as_given(cls, config: ForecastingConfig, files: Mapping[SplitFile, File]) -> Self:
        if config.runs_code:
            return super().read_as_given(config, files)
        task = cls.read(config, files)
        return replace(task, panel=_without_answers(task.panel))

    @classmethod
    def read_kit(cls, config: ForecastingConfig, training: File, beside: Callable[[str], File]) -> Self:
        if config.runs_code:
            return super().read_kit(config, training, beside)
        columns = _text_table(training, rows=0).columns.drop(FILLED, errors="ignore")
        files: dict[SplitFile, File] = {"training": training, "private": _with_columns(beside(FUTURE_FILE), columns)}
        if config.series.split == "series":
            files["context"] = _with_columns(beside(HISTORY_FILE), columns)
        return cls(config, training.content, _panel_of(config.series, files))

    @property
    def series(self) -> Series:
        return self.config.series

    @property
    def training(self) -> pd.DataFrame:
        """It is what `fit` gets."""
        return practice.training_only(self.panel).rows

    def where(self, split: Split) -> tuple[Panel, Part]:
        """Find a split's rows. Those of a dry run lie in a panel of their own."""
        return (practice.held_out(self.panel), Part.PUBLIC) if split == "training" else (self.panel, Part.of(split))

    def without_held_out(self) -> Self:
        """Return the task that a dry run trains on. Its training file is shorter too, since code may read that."""
        panel = practice.training_only(practice.held_out(self.panel))
        return replace(self, training_file=written(panel.rows, panel.rows, self.series), panel=panel)

    def content(self, role: SplitFile) -> bytes:
        return self.training_file if role == "training" else hidden_file(self.panel, Part.of(role))

    def periods(self, role: SplitFile) -> list[str]:
        return _periods(self.panel, Part.of(role))

    def size(self, role: SplitFile) -> str:
        if not self.series.id:
            return super().size(role)
        lengths = self.panel.lengths(Part.of(role))
        rows = count(int(lengths.sum()), f"{role} row")
        return f"{rows} of {np.count_nonzero(lengths):,} series" if lengths.any() else rows

    def span(self, role: SplitFile) -> str:
        times = self.panel.times[self.panel.parts == Part.of(role)]
        return " to ".join(spelled(pd.Index([times.min(), times.max()]).unique())) if len(times) else "none"

    def is_answered(self, split: HiddenSplit) -> bool:
        return bool(self.panel.is_observed[self.panel.parts == Part.of(split)].any())

    def unanswered(self, split: HiddenSplit) -> int:
        return int(np.count_nonzero(~self.panel.is_observed[self.panel.parts == Part.of(split)]))

    @property
    def has_fixed_rows(self) -> bool:
        return self.series.one_origin or self.series.split != "time"

    def known_but_hidden(self) -> None:
        """Reading the files has refused that."""

    def require_in_order(self, folder: Path) -> None:
        """Reading the files has checked that."""

    def steps(self, split: Split) -> Steps:
        return steps_of_part(*self.where(split))

    def baselines(self, split: Split) -> dict[BaselineLevel, Baseline]:
        panel, part = self.where(split)
        window, season = panel.window(part), self.series.season
        scored = partial(baselines.as_scored, panel, window)
        found: dict[BaselineLevel, Baseline] = {}
        found["naive"] = Baseline("naive", "Naive forecast", scored(baselines.naive(panel, window, 1)))
        if season > 1:
            found["seasonal"] = Baseline("seasonal", "Seasonal naive", scored(baselines.naive(panel, window, season)))
        found["statistical"] = Baseline(
            "statistical", "Autoregression", scored(baselines.autoregressive(panel, window))
        )
        return found

    def usual_error(self, split: HiddenSplit) -> float | None:
        panel, season = self.panel, self.series.season
        window, lengths = panel.window(Part.of(split)), panel.lengths(Part.TRAINING)
        owners = np.flatnonzero(lengths) if self.series.split == "series" else panel.owners[window.starts]
        stretches = []
        for back in range(1, _USUAL_STRETCHES + 1):
            starts = lengths[owners] - back * window.length
            # The seasonal naive forecast needs a whole season before its origin.
            stretch = replace(window, starts=(panel.firsts[owners] + starts)[starts - window.skip >= season])
            if panel.is_observed[stretch.rows].any():
                stretches.append((stretch, steps_of(panel, stretch)))
        if not stretches:
            return None
        return min(fmean(_naive_error(panel, *stretch, lag) for stretch in stretches) for lag in {1, season})

    def values(self, split: Split) -> Floats:
        return practice.training_only(self.panel).values if split == "training" else self.steps(split).truth

    def is_shipped(self, split: HiddenSplit, files: Iterable[bytes]) -> bool:
        return self.is_answered(split) and _search(self.panel, Part.of(split)).finds(files)

    def with_hidden(self, path: Path, public: int, private: int) -> Self:
        if not self.has_fixed_rows:
            return self._with(newer.split_newer(self.panel, path, public, private), path)
        if (public, private) != (len(self.periods("public")), len(self.periods("private"))):
            raise InputError("This assignment's hidden rows are fixed. Give only their values, and no numbers of rows.")
        return self._with(newer.with_values(self.panel, path), path)

    def with_more_private(self, path: Path, periods: int) -> Self:
        if self.has_fixed_rows:
            raise InputError(
                "This assignment's hidden rows are fixed, so none can be added. Only their values can change."
            )
        return self._with(newer.split_added(self.panel, path, periods), path)

    def require_no_leak(self) -> None:
        require_no_leak(self.panel)

    def _with(self, split: SplitFiles, path: Path) -> Self:
        task = self.read(self.config, files_of(path, [self.training_file, *split.contents]))
        return replace(self, panel=task.panel, notes=tuple(split.notes))


def files_of(path: Path, contents: Sequence[bytes]) -> dict[SplitFile, File]:
    """Name each part's content after the file that it was cut from."""
    return {role: File(path.name, content) for role, content in zip(SPLIT_FILES, contents, strict=True)}


def _panel_of(series: Series, files: Mapping[SplitFile, File]) -> Panel:
    return read_panel(series, tuple(files.get(role, File(role, b"")) for role in SPLIT_FILES))


def _naive_error(panel: Panel, window: Window, steps: Steps, lag: int) -> float:
    """Return the error of the naive forecast with that season, in the target's units."""
    forecasts = baselines.as_scored(panel, window, baselines.naive(panel, window, lag))
    return steps.metric.in_target_units(steps.error(forecasts))


@lru_cache(2)
def _search(panel: Panel, part: Part) -> Search:
    """A table of many series may be sorted by series or by time."""
    steps, training = steps_of_part(panel, part), practice.training_only(panel)
    orders = [(steps.truth, training.values)]
    if panel.series.id and steps.moments is not None:
        hidden, known = (np.argsort(times, kind="stable") for times in (steps.moments, training.times.to_numpy()))
        orders.append((steps.truth[hidden], training.values[known]))
    return Search(orders)


@lru_cache(16)
def _periods(panel: Panel, part: Part) -> list[str]:
    """Series that do not share their dates have only the number of their steps in common."""
    if panel.series.shares_dates:
        longest = int(panel.lengths(part).argmax())
        return spelled(panel.times[(panel.parts == part) & (panel.owners == longest)])
    return [f"{part.name.lower()} step {number + 1}" for number in range(panel.lengths(part).max())]


@lru_cache(2)
def _without_answers(panel: Panel) -> Panel:
    is_hidden: Mask = panel.parts >= Part.PUBLIC
    raw, given = panel.raw.copy(), [*panel.series.keys, *panel.series.known]
    for column in raw.columns.drop(given):
        raw[column] = raw[column].mask(is_hidden)
    rows = panel.rows.take(np.maximum.accumulate(np.where(is_hidden, 0, np.arange(len(raw))))).reset_index(drop=True)
    return replace(panel, raw=raw, rows=rows.assign(**{column: panel.rows[column] for column in given}))


def _text_table(file: File, rows: int | None = None) -> pd.DataFrame:
    try:
        return pd.read_csv(io.BytesIO(file.content), dtype=str, na_filter=False, nrows=rows)
    except ValueError as error:
        raise InputError(f"{file.name} is not as the kit had it. Download the kit again.") from error


def _with_columns(file: File, columns: pd.Index) -> File:
    return File(file.name, _text_table(file).reindex(columns=columns).to_csv(index=False).encode())


TASK = ForecastingTask
