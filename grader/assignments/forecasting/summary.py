"""Tells staff how their file was read, and what about it may make a poor contest."""

from collections.abc import Iterator, Sequence
from math import ceil

import numpy as np

from grader.assignments.forecasting.data.panel import Panel, Part, spelled
from grader.assignments.forecasting.data.stored import with_sorted_ids
from grader.assignments.forecasting.scored_rows import scales_of
from grader.assignments.forecasting.task import ForecastingTask
from grader.assignments.outline import BaselineScores
from grader.assignments.task import SPLIT_FILES
from grader.errors import Message, joined, option
from grader.terms import HIDDEN_SPLITS, HiddenSplit
from grader.wording.plural import count, listed

_FEWEST_ROWS_TO_RANK = 30
_FEWEST_FORECASTS_TO_RANK = 4
_FEWEST_ROWS_TO_HIDE = 200
"""From one origin, a few uploads can work out a value of a smaller public split."""
_WON_BY_ZEROS = ("mae", "mase", "wape", "smape")


def summary_of(task: ForecastingTask, scores: BaselineScores) -> Iterator[str]:
    series, panel, step = task.series, task.panel, task.panel.step.noun
    many = f" in {len(panel.firsts):,} series, by {', '.join(series.id)}" if series.id else ""
    yield f"{count(len(panel.rows), 'row')}{many}, one for each {step}, by {series.time}."
    yield from (f"{task.size(it)}: {task.span(it)}." for it in SPLIT_FILES if task.periods(it))
    levels = f" at the quantiles {', '.join(series.forecast_columns)}" if series.quantiles else ""
    ahead, label = count(series.horizon, step), task.config.metric.label
    yield f"Forecast: {series.target}{levels}, {ahead} at a time, ranked by {label}."
    yield _fitting(task)
    others = [it for it in panel.raw.columns if it not in (*series.keys, series.target, *series.known)]
    yield f"Known ahead: {_described(panel, series.known)}. Known only afterwards: {_described(panel, others)}."
    yield f"Season: {count(series.season, step) if series.season > 1 else 'none'}."
    if not task.periods("public"):
        yield "There is no public split, so there is no live board: an upload is only checked."
    if end := task.config.uploads_end:
        schedule = task.config.schedule
        yield f"Live: uploads end by {schedule.local_text(end)}, {schedule.time_zone} time."
    if series.split == "live":
        yield Message.of("bring-values")
    for split, found in scores.items():
        figures = ", ".join(f"{it.name} {it.error:.5g}" for it in found.values())
        yield f"{split.title()} {label}: {figures}."


def warnings_of(task: ForecastingTask, scores: BaselineScores) -> Iterator[str]:
    yield from _about_scales(task)
    yield from _about_the_split(task)
    yield from _about_baselines(task, scores)


def _fitting(task: ForecastingTask) -> str:
    series = task.series
    if series.hand_in == "file":
        return "Hand-in: a file that forecasts all the hidden rows. No student's code is run."
    if series.is_forecast_once:
        return "Refit: off. A model is fitted once, and forecasts each series from one origin."
    made = count(sum(ceil(len(task.periods(split)) / series.horizon) for split in HIDDEN_SPLITS), "origin")
    if series.refit:
        return joined(f"Refit: on. A new model is fitted for each forecast ({made}). ", Message.of("no-refit"))
    return joined(f"Refit: off. A model is fitted once for all its forecasts ({made}). ", Message.of("refit"))


def _described(panel: Panel, columns: Sequence[str]) -> str:
    def kinds(name: str) -> str:
        column = panel.rows[name].to_numpy()
        is_static = bool(panel.series.id) and (column == column[panel.firsts][panel.owners]).all()
        found = [word for word, holds in (("text", column.dtype.kind == "O"), ("static", is_static)) if holds]
        return f" ({', '.join(found)})" if found else ""

    return ", ".join(name + kinds(name) for name in columns) or "nothing"


def _about_scales(task: ForecastingTask) -> Iterator[str]:
    panel, metric = task.panel, task.config.metric
    if metric.name in _WON_BY_ZEROS and (zeros := np.mean(task.values("training") == 0)) > 0.5:
        yield joined(
            f"{zeros:.0%} of the training values are 0, so forecasting 0 throughout may well win under {metric.label}.",
            joined(" Consider ", option("--metric", "rmsse"), ", or pinball with ", option("--quantiles"), "."),
        )
    if metric.scale != "series":
        return
    scales, apart = scales_of(panel, metric.loss), count(task.series.season, panel.step.noun)
    cause = f"no two observed training values that are {apart} apart differ"
    if len(scales) == 1 and not panel.mean_change(task.series.season, 1).any():
        change = scales[0] ** (1 / metric.cost_degree)
        yield (
            f"{metric.label} has no scale of its own here: {cause}. "
            f"The mean change from one observed value to the next, {change:.5g}, stands in."
        )
    if left_out := [panel.names[it] for it in np.unique(panel.owners[panel.parts >= Part.PUBLIC]) if not scales[it]]:
        names = listed(map(repr, left_out), 20)
        yield f"{metric.label} leaves out {len(left_out):,} series, in which {cause}: {names}."


def _about_the_split(task: ForecastingTask) -> Iterator[str]:
    series, panel = task.series, task.panel
    public_rows = len(panel.rows_of(Part.PUBLIC))
    if series.one_origin and task.periods("private") and 0 < public_rows < _FEWEST_ROWS_TO_HIDE:
        flag = "--public-series" if series.split == "series" else "--public-steps"
        yield joined(
            f"With one origin and only {count(public_rows, 'public row')}, a few uploads can work out a public value, ",
            joined("which then helps on the private rows. Consider ", option(flag, "0"), "."),
        )
    if series.split == "series" and task.config.runs_code:
        yield from _about_text_ids(panel)
    shown, hidden = panel.times[panel.parts < Part.PUBLIC].max(), panel.times[panel.parts >= Part.PUBLIC]
    if (hidden <= shown).any():
        first, last = spelled(hidden[hidden <= shown].sort_values()[[0, -1]])
        yield (
            f"From {first} to {last}, some series are hidden at times at which others are shown. "
            "If the series move together, those tell of the hidden values."
        )


def _about_text_ids(panel: Panel) -> Iterator[str]:
    for name in panel.series.id:
        ids = panel.rows[name]
        trained = with_sorted_ids(ids[panel.parts == Part.TRAINING].cat.remove_unused_categories())
        if trained.cat.categories.dtype.kind != ids.cat.categories.dtype.kind:
            yield (
                f"{name} has only whole numbers in the training rows, but text in a hidden series. So models get it as "
                "text, and a dry run does not. To avoid that surprise, move one such series up in the file."
            )


def _about_baselines(task: ForecastingTask, scores: BaselineScores) -> Iterator[str]:
    unbeaten = []
    for split, found in scores.items():
        yield from _too_short(task, split)
        if not min(it.error for it in found.values()) < found["naive"].error:
            unbeaten.append(f"the {split} test set")
    if unbeaten:
        yield f"No baseline beats the naive forecast on {' or '.join(unbeaten)}, so the ranks may be mostly luck."


def _too_short(task: ForecastingTask, split: HiddenSplit) -> Iterator[str]:
    """Each series at each origin is one try of a model."""
    panel, series = task.panel, task.series
    window = panel.window(Part.of(split))
    origins = window.origins[panel.is_observed[window.rows]]
    tries = len(np.unique(origins))
    if len(origins) >= _FEWEST_ROWS_TO_RANK and tries >= _FEWEST_FORECASTS_TO_RANK:
        return
    if series.is_forecast_once:
        advice = "If you can, hide more series, or take code and forecast from several origins."
    else:
        rows = max(_FEWEST_ROWS_TO_RANK, _FEWEST_FORECASTS_TO_RANK * series.horizon)
        advice = f"If you can, hide at least {rows:,} rows that have a target."
    yield (
        f"The {split} split is too short to rank on: it has {count(len(origins), 'scored row')} from "
        f"{count(tries, 'origin')}, so luck will decide between similar models. {advice}"
    )
