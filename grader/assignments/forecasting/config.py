"""The settings of a forecasting assignment."""

import keyword
from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from grader.config import CODE_ENDINGS, AssignmentConfig, Limits, Points, PointsRule, Section
from grader.scoring.metrics import METRICS, Metric
from grader.terms import BaselineLevel, ModelName

TABLE_ENDINGS = (".csv", ".tsv", ".xlsx")
_LONGEST_MODEL_NAME = 60
_MOST_LEVELS = 99
_NO_MODELS_NAME = ("all", "both", "overall", "report", "total")
_OF_NO_SCORE = {"unit", "time_format", "time_zone", "utc_offset", "decimal", "repeats", "time_columns"}
_OF_NO_SCORE |= {"also_show", "live_from"}
_OF_NO_SCORE |= {"id"}  # It never changes, and hashing it would rescore the assignments that were stored without it.


class Series(Section):
    time: str = Field(description="The column of times. It is fixed.")
    id: tuple[str, ...] = Field((), description="The columns that tell the series apart. They are fixed.")
    target: str = Field(description="The column to forecast. It is fixed.")
    step: str = Field(description="From one row to the next: 15min, h, D, B (weekdays), W, M, Q or Y. It is fixed.")
    models: tuple[ModelName, ...] = Field(("Model",), min_length=1, description="A hand-in's classes. They are fixed.")
    known: tuple[str, ...] = Field((), description="The columns that are known ahead.")
    horizon: int = Field(1, gt=0, description="The steps that are forecast from one origin.")
    refit: bool = Field(False, description="Whether a new model is fitted on all rows so far before each forecast.")
    season: int = Field(
        1, gt=0, description="The seasonal period in rows, for the seasonal baseline and MASE. 1 means no season."
    )
    metric: str = Field("mse", description=f"What ranks the models: {', '.join(METRICS)}.")
    also_show: tuple[str, ...] = Field((), description='Metrics that are shown beside it, such as ["mae", "wape"].')
    quantiles: tuple[float, ...] = Field(
        (), description="The levels to forecast in place of one number. They are fixed."
    )
    hand_in: Literal["code", "file"] = Field("code", description='Students hand in "code" or a "file". It is fixed.')
    split: Literal["time", "own-ends", "series", "live"] = Field(
        "time",
        description='What is hidden: the last "time", "own-ends", whole "series" or "live" data. It is fixed.',
    )
    one_origin: bool = Field(False, description="Whether both splits are forecast at once. It is fixed.")
    live_from: datetime | None = Field(
        None, description="When the first live step begins, and uploads end. It is fixed."
    )
    unit: str = Field("", max_length=30, description='The target\'s unit, for the pages, such as "kWh".')
    time_format: str = Field("", description='How new data spells its times, if that is unclear: "%d/%m/%Y".')
    time_zone: str = Field("", description='The clock that new data follows, if it has summer time: "Europe/Paris".')
    utc_offset: int | None = Field(
        None, gt=-1440, lt=1440, description="Minutes that the stored times are ahead of UTC."
    )
    decimal: Literal["", ".", ","] = Field("", description="The decimal mark of new data, if that is unclear.")
    time_columns: tuple[str, ...] = Field(
        (), description='The columns that new data may spread its times over: ["Date", "Hour"].'
    )
    repeats: Literal["", "first", "last", "mean", "sum"] = Field(
        "", description="What becomes of rows that share a series and a time. Without it, they must be the same."
    )

    @field_validator("metric")
    @classmethod
    def _is_a_metric(cls, name: str) -> str:
        if (metric := name.strip().lower()) not in METRICS:
            raise ValueError(f"there is no metric {name!r}. Choose from {', '.join(METRICS)}")
        return metric

    @field_validator("also_show")
    @classmethod
    def _are_metrics(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(cls._is_a_metric, names)))

    @field_validator("quantiles")
    @classmethod
    def _are_levels(cls, levels: tuple[float, ...]) -> tuple[float, ...]:
        if not all(0 < level < 1 for level in levels) or len(levels) > _MOST_LEVELS:
            raise ValueError(f"give up to {_MOST_LEVELS} levels between 0 and 1, such as 0.1,0.5,0.9")
        return tuple(sorted(set(levels)))

    @field_validator("models")
    @classmethod
    def _name_classes(cls, names: tuple[ModelName, ...]) -> tuple[ModelName, ...]:
        for name in names:
            if not name.isidentifier() or keyword.iskeyword(name) or len(name) > _LONGEST_MODEL_NAME:
                raise ValueError(f"{name!r} is no name for a class, of {_LONGEST_MODEL_NAME} characters at most")
            if name.casefold() in _NO_MODELS_NAME:
                raise ValueError(f"the pages and commands use the word {name!r}. Give the model another name")
        if len({name.casefold() for name in names}) < len(names):
            raise ValueError("two models have the same name")
        return names

    @model_validator(mode="after")
    def _hides_the_target(self) -> Self:
        if self.target in (self.time, *self.known):
            raise ValueError(f"{self.target!r} is what is forecast, so it is neither the time nor known ahead")
        return self

    @model_validator(mode="after")
    def _has_the_levels_of_its_metrics(self) -> Self:
        levels = self.quantiles
        for metric in (METRICS[name] for name in (self.metric, *self.also_show)):
            if metric.needs_quantiles and not levels:
                raise ValueError(f"{metric.name} scores quantiles. Declare them, such as 0.1,0.5,0.9")
            if not metric.needs_quantiles and levels and 0.5 not in levels:
                raise ValueError(f"{metric.name} scores the median, so the quantiles must include 0.5")
            if metric.loss == "interval" and (len(levels) < 2 or abs(levels[0] + levels[-1] - 1) > 1e-9):
                raise ValueError(f"{metric.name} needs outermost quantiles that are symmetric, such as 0.1 and 0.9")
        return self

    @model_validator(mode="after")
    def _can_be_backtested(self) -> Self:
        if self.hand_in == "file" and (len(self.models) > 1 or not self.one_origin):
            raise ValueError("a file holds one model's forecasts, from one origin. Name one model, or take code")
        if self.refit and self.is_forecast_once:
            raise ValueError("nothing is refitted with one origin, or where whole series are hidden. Turn refit off")
        if self.split == "series" and not self.id:
            raise ValueError("to hide whole series, name the ID columns that tell them apart")
        return self

    @property
    def keys(self) -> tuple[str, ...]:
        """These columns tell the rows apart."""
        return (*self.id, self.time)

    @property
    def forecast_columns(self) -> tuple[str, ...]:
        return tuple(map(str, self.quantiles)) or (self.target,)

    @property
    def shares_dates(self) -> bool:
        """Whether every series is hidden at the same times, so that none can tell of another's."""
        return self.split in ("time", "live")

    @property
    def is_forecast_once(self) -> bool:
        """Whether each series is forecast from a single origin, as it also is where whole series are hidden."""
        return self.one_origin or self.split == "series"


class ForecastingLimits(Limits):
    predict_seconds: int = Field(1800, gt=0, description="All of one model's forecasts on one test set.")


class ForecastingPoints(Points):
    rule: PointsRule = Field(
        "skill", description='What a score\'s points go by: its "skill", its "rank", or the "baselines" that it beats.'
    )
    models: dict[ModelName, NonNegativeFloat] = Field({"Model": 100}, description="The most points for each model.")
    pass_share: float = Field(0.6, ge=0, le=1, description="By skill: the share for an error at the pass mark.")
    beat_seasonal: float = Field(0, ge=0, description="By baselines: the share that needs beating the last cycle.")

    @property
    def baseline_shares(self) -> dict[BaselineLevel | Literal["reference"], float]:
        return {"naive": self.beat_naive, "seasonal": self.beat_seasonal, **super().baseline_shares}


_NEVER_FOUND = """
columns-vary demo-misnamed demo-missing demo-signature folder-too-large gpu-growth-not-set gpu-preamble-missing
hard-coded-row-count header-false-fails header-false-ignored header-missing ignores-in-x input-does-not-fit
keras-too-new labels-inexact labels-not-one-column labels-not-prices labels-smoothed loss-not-mse low-coverage
lstm-layer-missing minutes-without-rows mlp-is-recurrent mlp-unusual model-does-not-load model-links
model-loads-differently model-not-global model-unreadable needs-model-type output-misnamed output-missing
output-not-regular preprocessing-slow report-columns report-mismatch report-missing report-value
rescaled-in-train-mode row-counts-differ runtime-2018 runtime-picked scaler-refitted table-empty training-not-seen
"""


class ForecastingConfig(AssignmentConfig):
    NEVER_FOUND = frozenset(_NEVER_FOUND.split())
    FIXED = {
        "series": ("time", "id", "target", "step", "models", "quantiles", "hand_in", "split", "one_origin", "live_from")
    }

    kind: Literal["forecasting"] = Field("forecasting", description="The kind of assignment. It is fixed.")
    title: str = Field("Forecasting", min_length=1, description="Shown on the board.")
    series: Series
    limits: ForecastingLimits = ForecastingLimits()
    points: ForecastingPoints = ForecastingPoints()

    @model_validator(mode="after")
    def _agrees_with_the_series(self) -> Self:
        if self.points.models.keys() != set(self.series.models):
            raise ValueError(f"points.models must give points to exactly these: {', '.join(self.series.models)}")
        if self.training.runtime != "current":
            raise ValueError('training.runtime must be "current" in a forecasting assignment')
        deadline, end = self.schedule.deadline_utc, self.uploads_end
        if deadline and end and deadline > end:
            start = self.schedule.local_text(end)
            raise ValueError(f"schedule.deadline must not be after {start}, when the first live step begins")
        return self

    @property
    def contract(self) -> str:
        return f"grader.assignments.forecasting.{'code' if self.runs_code else 'files'}"

    @property
    def runs_code(self) -> bool:
        return self.series.hand_in == "code"

    @property
    def bare_endings(self) -> tuple[str, ...]:
        return CODE_ENDINGS if self.runs_code else TABLE_ENDINGS

    @property
    def uploads_end(self) -> datetime | None:
        return self.schedule.to_utc(self.series.live_from) if self.series.live_from else None

    @property
    def other_metrics(self) -> tuple[Metric, ...]:
        return tuple(METRICS[name] for name in self.series.also_show if name != self.series.metric)

    @property
    def metric(self) -> Metric:
        return METRICS[self.series.metric]

    @property
    def model_points(self) -> dict[ModelName, float]:
        return {model: self.points.models[model] for model in self.series.models}

    @property
    def pass_share(self) -> float:
        return self.points.pass_share

    def scored_by(self) -> dict[str, Any]:
        return super().scored_by() | {"series": self.series.model_dump(mode="json", exclude=_OF_NO_SCORE)}

    def rehearsed_by(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include={"series": {"known", "horizon", "season"}})


CONFIG = ForecastingConfig
