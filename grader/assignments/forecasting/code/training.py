"""One try at a model: fit it, save it, and rehearse the saved copy on rows that are made up."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from grader.assignments.forecasting.code.bundle import CodeBundle
from grader.assignments.forecasting.code.model import Model
from grader.assignments.forecasting.code.probe import ignores_history
from grader.assignments.forecasting.config import ForecastingConfig
from grader.assignments.forecasting.data.panel import Part, Schedule
from grader.assignments.forecasting.data.practice import made_up
from grader.assignments.forecasting.task import ForecastingTask
from grader.assignments.running import failures
from grader.assignments.running.sandboxes import Sandboxes
from grader.findings import Finding, Rejected, finding
from grader.results import OnStage, Stage
from grader.sandbox.client import Runner, Stopped
from grader.scoring.steps import Floats
from grader.terms import Keras, ModelName
from grader.wording.plural import listed

_BLOCKS = 3
# Shares of the target's spread and of the forecast: float32 on a GPU and on a CPU differ by less.
_ROUNDING_OF_SPREAD, _ROUNDING_OF_VALUE = 1e-3, 1e-5
# How many times further than another seed's a random model's forecasts may lie.
_CHANCE = 30


class ModelTraining:
    def __init__(
        self,
        model: ModelName,
        keras: Keras | None,
        bundle: CodeBundle,
        task: ForecastingTask,
        sandboxes: Sandboxes[ForecastingConfig],
    ) -> None:
        self._model_name, self._bundle, self._task, self._sandboxes = model, bundle, task, sandboxes
        self._config, series = task.config, task.series
        # The last of several blocks is a short one.
        length = series.horizon if series.is_forecast_once else _BLOCKS * series.horizon + (series.horizon > 1)
        self._panel = made_up(task.panel, length)
        self._training, self._schedule = self._panel.rows_of(Part.TRAINING), self._panel.schedule(Part.PUBLIC)
        self._blocks = 1 if series.refit or series.is_forecast_once else _BLOCKS
        """The whole blocks that the first fit forecasts."""
        self._left_out = ""
        self.keras = keras
        self.findings: list[Finding] = []
        self.saved: bytes | None = None
        """None where the model cannot be scored."""
        self.slow: list[int] = []
        self.device = ""
        self.log = ""
        self.versions: dict[str, str] = {}
        self.seconds_an_origin = 0.0
        """What one forecast takes, with its refit if it has one."""

    def run(self, on_stage: OnStage) -> "ModelTraining":
        on_stage(Stage.TRAINING.of(self._model_name))
        self._sandboxes.admit(range(len(self._training)), [len(self._training) - 1])
        runner = self._sandboxes.for_training(self.keras, self._bundle.manifest.all_code)
        self.versions = runner.versions
        try:
            as_fitted = self._fit(runner, on_stage)
            self._rehearse(as_fitted)
            if self._task.series.refit:
                self._rehearse_refit()
            self.saved = self._bundle.saved[self._model_name]
        except Rejected as rejection:
            self.findings.append(rejection.finding)
            if isinstance(rejection.__cause__, Stopped):  # Its stray processes must not cost the next model.
                self._sandboxes.discard()
        return self

    def _model(self, runner: Runner) -> Model:
        return Model(self._model_name, self._bundle, self._task, self._panel, runner)

    def _on_a_cpu(self) -> Model:
        return self._model(self._sandboxes.for_code(self.keras, self._bundle.manifest.all_code))

    def _fit(self, runner: Runner, on_stage: OnStage) -> Floats:
        """Returns what the fitted object itself forecasts."""
        model, name = self._model(runner), self._bundle.manifest.classes[self._model_name]
        try:
            imported = model.begin(self._training, self._task.content("training"))
            self.findings += failures.of_top_level(imported, "the model", self._model_name)
            if not imported.is_defined:
                raise Rejected(
                    finding(
                        "class-missing", f"After your top-level code ran, {name} was not a class.", self._model_name
                    )
                )
            self.slow, self.device = imported.slow, "GPU:0" if model.fit().on_gpu else "CPU:0"
            on_stage(Stage.REHEARSING.of(self._model_name))
            saved, left_out = model.save()
            if left_out:
                self._left_out = f" These objects could not be saved: {listed(left_out)}."
            self._bundle = replace(self._bundle, saved={self._model_name: saved})
            self._bundle = self._bundle.with_manifest(slow={self._model_name: self.slow})
            series = self._task.series
            if series.is_forecast_once:  # Series that training never saw join the history.
                blocks = [model.forecast_in(self._panel, self._schedule)]
            else:
                blocks = list(islice(model.backtest(self._schedule), self._blocks))
            if not (series.refit or series.one_origin) and ignores_history(
                model, self._panel, self._schedule, blocks[0]
            ):
                found = "The forecasts stay the same when `history` and the times in `future` change."
                self.findings.append(finding("history-ignored", found, self._model_name))
            self._note_labels(model)
            return np.concatenate(blocks).ravel()
        finally:
            printed = runner.take_log(self._config.limits.log_kb)
            self.log = f"--- Training {self._model_name}\n{printed}\n" if printed else ""

    def _note_labels(self, model: Model) -> None:
        if model.wrong_time and not any(item.code == "other-times" for item in self.findings):
            self.findings.append(finding("other-times", f"On made-up rows: {model.wrong_time}", self._model_name))

    def _loaded(self, seed: int) -> tuple[Floats, Iterator[Floats]]:
        """The saved copy's forecasts of the whole blocks, and the rest of its backtest."""
        model = self._on_a_cpu()
        model.load(self._schedule.shown, seed)
        backtest, made = model.backtest(self._schedule), []
        try:
            seconds = [self._sandboxes.timed(lambda: made.append(next(backtest))) for _ in range(self._blocks)]
        except Rejected as rejection:
            if rejection.finding.code not in ("crash", "forecast-shape", "forecast-not-finite"):
                raise
            raise self._not_kept(f"fails. {rejection.finding.found}") from rejection
        self.seconds_an_origin = min(seconds)
        return np.concatenate(made).ravel(), backtest

    def _rehearse_refit(self) -> None:
        """Fits a new model one block later, as scoring does."""
        model = self._on_a_cpu()
        backtest = model.backtest(self._schedule.after(1))
        self.seconds_an_origin = self._sandboxes.timed(lambda: next(backtest))
        self._note_labels(model)

    def _rehearse(self, as_fitted: Floats) -> None:
        seed, series = self._config.training.seed, self._task.series
        loaded, rest = self._loaded(seed)
        try:
            if not series.refit:
                next(rest, None)
            elif series.horizon > 1:  # The saved copy is asked, which spares another fit.
                model = self._on_a_cpu()
                model.load(self._schedule.shown, seed)
                next(model.backtest(Schedule(self._schedule.shown, [self._panel.window(Part.PUBLIC).starts])))
        except Rejected as rejection:
            noun = "step" if series.id else "row"
            found = f"A block of 1 {noun} failed, where the horizon is {series.horizon}. {rejection.finding.found}"
            self.findings.append(finding("short-block-fails", found, self._model_name))
        spread = np.nanstd(self._task.training[series.target].to_numpy(float))
        gaps = np.abs(loaded - as_fitted) - _ROUNDING_OF_SPREAD * spread - _ROUNDING_OF_VALUE * np.abs(as_fitted)
        # A library's own generators, such as those of Keras's dropout, are not saved.
        if gaps.max() > 0 and gaps.max() > _CHANCE * np.abs(self._loaded(seed + 1)[0] - loaded).max():
            worst = gaps.argmax()
            raise self._not_kept(
                f"forecasts {loaded[worst]:.6g} where the fitted one forecasts {as_fitted[worst]:.6g}."
            )
        if self._left_out:
            self.findings.append(finding("partly-kept", self._left_out.strip(), self._model_name))

    def _not_kept(self, what: str) -> Rejected:
        found = f"Saved and loaded in a new process, the model {what}{self._left_out}"
        return Rejected(finding("model-not-kept", found, self._model_name))
