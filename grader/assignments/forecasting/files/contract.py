"""The steps of a file hand-in, as the pipeline calls them. Its bundle holds the table as the student wrote it."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from grader.assignments import shipped
from grader.assignments.contract import Contract, Left, Prepared
from grader.assignments.forecasting import baselines
from grader.assignments.forecasting.config import ForecastingConfig
from grader.assignments.forecasting.data.panel import Panel, Part
from grader.assignments.forecasting.files.handin import READER, candidates
from grader.assignments.forecasting.files.kit import sample_forecasts
from grader.assignments.forecasting.files.table import read_forecasts
from grader.assignments.forecasting.remarks import if_far_off, remarks_on
from grader.assignments.forecasting.task import ForecastingTask
from grader.assignments.running.bundle import Bundle
from grader.assignments.running.sandboxes import Sandboxes
from grader.findings import Finding, Rejected, by_importance, finding, merged
from grader.intake.report import read_report
from grader.results import Backtest, OnStage, Record, TrainingResult
from grader.scoring.steps import Floats
from grader.terms import HiddenSplit, ModelName
from grader.wording.plural import listed

_MOST_TABLES_READ = 40
_read = lru_cache(4)(read_forecasts)


class TableManifest(Record):
    file: str


class TableBundle(Bundle[TableManifest]):
    MANIFEST = TableManifest
    ENDING = ".table"


class Files(Contract[ForecastingTask]):
    """A table forecasts no row that a student has, so a dry run can only check it."""

    def prepare(
        self,
        archive: bytes,
        ids: str,
        task: ForecastingTask,
        sandboxes: Sandboxes[ForecastingConfig],
        on_stage: OnStage,
    ) -> Prepared:
        config, panel, (model,) = task.config, task.panel, task.config.models
        try:
            handin = READER.read(archive, ids, config)
            path, about_choice = _chosen(handin.files, handin.student, task)
        except Rejected as rejection:
            return TrainingResult(findings=(rejection.finding,)), None
        forecasts = _read(path, handin.files[path], panel)
        reading_aid, about_report = read_report(handin.files, handin.student, config)
        remarks = [*remarks_on(forecasts, task.series, model), *_if_far_off(forecasts, panel, model)]
        if _is_the_sample(forecasts, panel):
            remarks.append(finding("starter-kit", "The forecasts are the starter kit's, unchanged."))
        findings = by_importance(merged([*handin.findings, *about_choice, *about_report, *remarks], config.models))
        bundle = TableBundle(TableManifest(file=path), b"", {model: handin.files[path]})
        return TrainingResult(findings=tuple(findings), ready=(model,), report=reading_aid), bundle.to_bytes()

    def score(
        self, bundle: bytes, task: ForecastingTask, split: HiddenSplit, sandboxes: Sandboxes[ForecastingConfig]
    ) -> Backtest:
        frozen, panel = TableBundle.from_bytes(bundle), task.panel
        ((model, content),) = frozen.saved.items()
        try:
            forecasts = _read(frozen.manifest.file, content, panel)
        except Rejected as rejection:  # The hidden files were edited after the table was checked.
            return Backtest(scores={}, findings=(replace(rejection.finding, model=model),), method="plain")
        is_scored = (panel.is_observed & (panel.parts == Part.of(split)))[panel.parts >= Part.PUBLIC]
        return Backtest(scores={model: task.steps(split).score(forecasts[is_scored])}, findings=(), method="plain")

    def for_reference(self, archive: bytes, config: ForecastingConfig) -> Contract[ForecastingTask]:
        """A reference that defines the model's class is run. It may bring tables of its own as data."""
        from grader.assignments.forecasting.code import contract, handin  # A table needs none of their libraries.

        try:
            handin.read_handin(archive, shipped.REFERENCE_ID, config)
        except Rejected:
            return self
        return contract.CONTRACT

    def left_in(self, bundle: bytes) -> Left:
        return Left(b"", {})


def _chosen(files: dict[str, bytes], student: str, task: ForecastingTask) -> tuple[str, list[Finding]]:
    """Return the one table that holds every forecast. One with the right columns and a bad row ends the search."""
    faults: list[Finding] = []
    for group in candidates(files, student, task.config):
        if len(group) > _MOST_TABLES_READ:
            raise Rejected(finding("table-ambiguous", f"The zip holds {len(group)} tables: {listed(group)}."))
        complete = {}
        for path in group:
            try:
                complete[_read(path, files[path], task.panel).tobytes()] = path
            except Rejected as rejection:
                faults.append(rejection.finding)
        if len(complete) > 1:
            found = f"These tables hold different forecasts: {listed(complete.values())}."
            raise Rejected(finding("table-ambiguous", found))
        if complete:
            path = complete.popitem()[1]
            # The kit's sample must not be graded in place of the student's own faulty table.
            if not faults or not _is_the_sample(_read(path, files[path], task.panel), task.panel):
                # Another table with the right columns may be the one that the student meant.
                passed_over = [fault.found for fault in faults if fault.code == "table-rows"]
                return path, [finding("table-passed-over", f"{path} was graded. {it}") for it in passed_over[:1]]
        if complete or any(fault.code == "table-rows" for fault in faults):
            break
    raise Rejected(min(faults, key=lambda fault: fault.code != "table-rows"))


def _is_the_sample(forecasts: Floats, panel: Panel) -> bool:
    return bool(np.allclose(forecasts, sample_forecasts(panel), rtol=1e-9, atol=0))


def _if_far_off(forecasts: Floats, panel: Panel, model: ModelName) -> list[Finding]:
    """With no truth at hand, the last season stands in for it, and the naive forecast's deviation for its miss."""
    windows = [window for window in map(panel.window, (Part.PUBLIC, Part.PRIVATE)) if window.length]
    naive = [baselines.naive(panel, window, panel.series.season) for window in windows]
    order = np.concatenate([window.rows for window in windows]).argsort()
    expected, deviations = (np.concatenate(it)[order] for it in zip(*naive, strict=True))
    return if_far_off(np.median(forecasts, axis=1), expected, float(deviations.mean()), model)


CONTRACT = Files()
