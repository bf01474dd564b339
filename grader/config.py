"""The settings of assignment.toml that every kind of assignment has. An unknown key is an error."""

from abc import abstractmethod
from collections.abc import Mapping
from datetime import UTC, date, datetime, time, timedelta
from itertools import accumulate, pairwise
from typing import Annotated, Any, ClassVar, Literal, Self
from zoneinfo import ZoneInfo

import tomlkit
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from tomlkit.items import Table

from grader.findings import catalogue
from grader.scoring.metrics import Metric
from grader.terms import BaselineLevel, ModelName
from grader.wording.times import parse_time

NEVER_DEDUCTED = {
    **dict.fromkeys(
        ("pdf-unreadable", "pdf-no-text", "pdf-not-read", "grader-fault", "not-followed"),
        "tells what the grader could not do",
    ),
    **dict.fromkeys(("student-id-missing", "student-id-conflict"), "is given by `grader check` alone"),
    "predict-slow": "depends on the machine",
    "training-day-failure": "is about a day that gives no points",
}


CODE_ENDINGS = (".py", ".ipynb")
PointsRule = Literal["skill", "rank", "baselines"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    def as_stored(self, values: Mapping[str, Any]) -> Self:
        """Return these settings with the stored values. A setting that was not stored keeps its present value."""
        return self.model_validate({name: values.get(name, value) for name, value in self})


class HandInRules(Section):
    name: str = Field(
        "hw", pattern=r"^[a-z][a-z0-9]{0,29}$", description="The assignment's short name, as in <name>_<id>.zip."
    )
    required: tuple[str, ...] = Field(
        (), description='Files that a zip must hold beside its code: ".pdf" for <name>_<id>.pdf, or a whole name.'
    )
    starter_marks: tuple[str, ...] = Field(
        (),
        description="How the assignment's own starter code is recognised. The grader derives it from own_starter/.",
    )


class Training(Section):
    runtime: Literal["current", "2018"] = Field(
        "current", description='What runs the code: "current", or "2018" for TensorFlow 1.8 on one CPU thread.'
    )
    seed: int = Field(
        0, ge=0, lt=2**31, description="Seeds every random generator before each call of a student's code."
    )
    threads: int = Field(1, gt=0, description="CPU threads for one submission.")
    packages: tuple[str, ...] = Field((), description='Extra packages for student code, such as ["lightgbm"].')
    pins: tuple[str, ...] = Field((), description="The exact versions of those packages. The grader writes them.")


class Limits(Section):
    HARMLESS: ClassVar[tuple[str, ...]] = ("log_kb",)
    """These can change no result."""

    zip_mb: int = Field(100, gt=0, description="Size of a zip.")
    unpacked_mb: int = Field(300, gt=0, description="Size of its contents, and of the folder as training leaves it.")
    zip_members: int = Field(5000, gt=0, description="Files in a zip.")
    memory_mb: int = Field(4096, ge=1024, description="Memory of one sandbox.")
    processes: int = Field(256, ge=64, description="Processes and threads in one sandbox.")
    disk_mb: int = Field(1024, ge=16, description="Size of each writable folder of a sandbox.")
    files: int = Field(20000, ge=1000, description="Files in each writable folder of a sandbox.")
    output_mb: int = Field(100, gt=0, description="Size of one saved model or preprocessing file.")
    log_kb: int = Field(64, gt=0, description="Printed output that is kept. The rest is cut off, with no penalty.")
    setup_seconds: int = Field(300, gt=0, description="Top-level code that the models depend on.")
    train_seconds: int = Field(1800, gt=0, description="Training one model.")


class Scoring(Section):
    review_ratio: Annotated[float, Field(ge=0, le=1)] | Literal["auto"] = Field(
        "auto",
        description='"auto" holds a lead beyond luck, and zips with hidden values. A number holds any lower ratio.',
    )


class Schedule(Section):
    time_zone: str = Field("Asia/Taipei", description="The zone of the deadline, the daily quotas and all shown times.")
    opens: datetime | None = Field(
        None, description="Until then only staff see the assignment. A date alone means its start. Unset: at once."
    )
    deadline: datetime | None = Field(
        None, description='When uploads turn late, such as "2030-06-01 23:59:59". A date alone means its end.'
    )
    late_days: int = Field(3, ge=0, le=365, description="Days after the deadline on which uploads are taken, as late.")
    uploads_a_day: int = Field(5, ge=0, description="A student's uploads that may reach the hidden data in one day.")
    dry_runs_a_day: int = Field(10, ge=0, description="A student's dry runs on the server in one day.")
    regrade_days: int = Field(
        7, ge=0, le=365, description="Days for regrade requests, after a student's grade is published or changed."
    )
    regrade_until: datetime | None = Field(
        None, description="When regrade requests end instead. A grade that changes later still gets those days."
    )

    @field_validator("time_zone")
    @classmethod
    def _is_known(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError) as error:
            raise ValueError(f'there is no time zone {name!r}. Write one like "Asia/Taipei"') from error
        return name

    @field_validator("opens", "deadline", "regrade_until", mode="before")
    @classmethod
    def _read_the_time(cls, value: object, info: ValidationInfo) -> object:
        if isinstance(value, int | float):
            raise ValueError('write a date and a time, like "2030-06-01 23:59:59"')
        if not isinstance(value, str | date):
            return value
        text = value.isoformat() if isinstance(value, date) else value
        return parse_time(text, time.min) if info.field_name == "opens" else parse_time(text)

    @model_validator(mode="after")
    def _opens_in_time(self) -> Self:
        if self.opens_utc and self.deadline_utc and self.opens_utc >= self.deadline_utc:
            raise ValueError(
                f"the assignment opens after its deadline, on {self.opens:%Y-%m-%d}. "
                "Make `opens` earlier, or leave it out to open the assignment now"
            )
        return self

    def has_opened(self, stored: datetime) -> bool:
        return self.opens_utc is None or self.opens_utc <= stored

    @property
    def opens_utc(self) -> datetime | None:
        return self.to_utc(self.opens) if self.opens else None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def deadline_utc(self) -> datetime | None:
        return self.to_utc(self.deadline) if self.deadline else None

    def to_utc(self, moment: datetime) -> datetime:
        """As the database stores it. A time without a zone is on the course's clock."""
        return (moment if moment.tzinfo else moment.replace(tzinfo=self.zone)).astimezone(UTC).replace(tzinfo=None)

    @property
    def zone_name(self) -> str:
        """Name the zone for a student. A server often calls UTC `Etc/UTC`."""
        return "UTC" if self.time_zone == "Etc/UTC" else self.time_zone

    def to_local(self, stored: datetime) -> datetime:
        return stored.replace(tzinfo=UTC).astimezone(self.zone)

    def local_text(self, stored: datetime) -> str:
        return f"{self.to_local(stored):%Y-%m-%d %H:%M}"

    def days_after(self, stored: datetime, days: int) -> datetime:
        """By the course's wall clock, on which a day may have 23 or 25 hours."""
        return self.to_utc(self.to_local(stored) + timedelta(days=days)) if days else stored


class BoardRules(Section):
    members_only: bool = Field(False, description="Whether only those who are signed in may see the leaderboard.")


class Points(Section):
    report: float = Field(0, ge=0, description="The most points for the report, which the TA marks.")
    rubric: dict[str, Annotated[float, Field(gt=0, le=1e6)]] = Field(
        {}, description="Lines that share the report's points by weight: { Method = 3, Style = 1 }. Empty: the default."
    )
    kit_earns_points: bool = Field(False, description="Whether the untouched starter kit earns points for its models.")
    rule: PointsRule
    beat_naive: float = Field(0.2, ge=0, description="By baselines: the share that needs beating the last value.")
    beat_statistical: float = Field(0.1, ge=0, description="By baselines: the share that needs beating a linear model.")
    beat_reference: float = Field(0.1, ge=0, description="By baselines: the share that needs beating the reference.")
    last_share: float = Field(
        0.6, ge=0, le=1, description="By rank: the share for the last rank. Ranks between are spaced evenly."
    )
    ties_share_the_lead: bool = Field(
        True, description="By rank: whether an error within 2% of the leader's gets the leader's points."
    )
    late_penalty_a_day: float = Field(10, ge=0, description="Points taken off for each started day of lateness.")
    deductions: dict[str, NonNegativeFloat] = Field(
        {}, description="Points taken off for a finding, by its code, such as { file-missing = 5 }."
    )

    @field_validator("deductions")
    @classmethod
    def _name_findings(cls, deductions: dict[str, float]) -> dict[str, float]:
        for code in deductions:
            if code not in catalogue():
                raise ValueError(f"there is no finding {code!r}. docs/reference/findings.md lists the codes")
            if code in NEVER_DEDUCTED:
                raise ValueError(f"{code} {NEVER_DEDUCTED[code]}, so it cannot cost points. Take it out")
        return deductions

    @field_validator("rubric")
    @classmethod
    def _name_lines(cls, rubric: dict[str, float]) -> dict[str, float]:
        if not all(name.strip() and name.isprintable() for name in rubric):
            raise ValueError("each line needs a name, on one line")
        return rubric

    @model_validator(mode="after")
    def _shares_fit(self) -> Self:
        if round(sum(self.baseline_shares.values()), 6) > 1:
            raise ValueError("the shares for beating the baselines and the reference add up to more than 1")
        return self

    @property
    def baseline_shares(self) -> dict[BaselineLevel | Literal["reference"], float]:
        return {"naive": self.beat_naive, "statistical": self.beat_statistical, "reference": self.beat_reference}


class AssignmentConfig(Section):
    """Each kind of assignment extends this, and is chosen by `kind`."""

    DEFAULT_RUBRIC: ClassVar[tuple[str, ...]] = ("Report",)
    FIXED: ClassVar[dict[str, tuple[str, ...]]] = {}
    """The settings that the stored data was made for, by section."""
    NEVER_FOUND: ClassVar[frozenset[str]] = frozenset()
    """The codes of the findings that only another kind of assignment has."""

    kind: str
    title: str
    hand_in: HandInRules = HandInRules()
    training: Training = Training()
    limits: Limits
    scoring: Scoring = Scoring()
    schedule: Schedule = Schedule()
    board: BoardRules = BoardRules()
    points: Points

    @property
    @abstractmethod
    def contract(self) -> str:
        """Name the package whose `contract` and `handin` modules say how a student's work is read and run."""

    @property
    @abstractmethod
    def metric(self) -> Metric: ...

    @property
    @abstractmethod
    def model_points(self) -> dict[ModelName, float]: ...

    @property
    def models(self) -> tuple[ModelName, ...]:
        return tuple(self.model_points)

    @property
    def runs_code(self) -> bool:
        """Whether students' hand-ins are run, and so need a sandbox."""
        return True

    @property
    def bare_endings(self) -> tuple[str, ...]:
        """A file with one of these endings is a hand-in by itself, and needs no zip."""
        return CODE_ENDINGS

    @property
    def uploads_end(self) -> datetime | None:
        """In a live contest, no late day or extension reaches past this time, which is in UTC."""
        return None

    @property
    def other_metrics(self) -> tuple[Metric, ...]:
        """They are shown beside the one that ranks."""
        return ()

    @property
    def learning_share(self) -> float:
        """The share of a model's points that is for the learning check."""
        return 0

    @property
    def pass_share(self) -> float | None:
        """The share that the pass mark earns by skill. It is None where there are no such marks."""
        return None

    @property
    def board_facts(self) -> dict[str, int]:
        """What else the board's JSON says of how it is scored."""
        return {}

    def shows_baseline(self, level: BaselineLevel) -> bool:
        return True

    def scored_by(self) -> dict[str, Any]:
        """Return the settings that can change a score. With the data, they make a task version."""
        return self.model_dump(mode="json", include={"training", "scoring"}, exclude={"scoring": {"review_ratio"}})

    def rehearsed_by(self) -> dict[str, Any]:
        """Return the settings that training is not told, and that can yet fail a model before it is frozen."""
        return {}

    def updated(self, sections: Mapping[str, Mapping[str, Any]]) -> Self:
        """Return a checked copy, with some settings of some sections replaced."""
        values = self.model_dump()
        return self.model_validate(values | {name: values[name] | dict(new) for name, new in sections.items()})

    @property
    def rubric(self) -> dict[str, float]:
        """The most for each line, in hundredths that add up to the report's points."""
        weights = self.points.rubric or dict.fromkeys(self.DEFAULT_RUBRIC, 1.0)
        *sums, whole = accumulate(weights.values())
        cuts = [0, *(round(self.points.report * part / whole, 2) for part in sums), self.points.report]
        return {name: round(end - start, 6) for name, (start, end) in zip(weights, pairwise(cuts), strict=True)}

    def to_toml(self) -> str:
        """Write every setting under its description."""
        return tomlkit.dumps(_described(self, tomlkit.document()))


def _described(section: Section, table: Table | tomlkit.TOMLDocument) -> Table | tomlkit.TOMLDocument:
    for name, value in section:
        if isinstance(value, Section):
            table[name] = _described(value, tomlkit.table())
            continue
        table.add(tomlkit.comment(type(section).model_fields[name].description or ""))
        if value is None:
            table.add(tomlkit.comment(f"{name} ="))
        elif isinstance(value, dict):
            table[name] = tomlkit.inline_table()
            table[name].update(value)
        else:
            table[name] = value
    return table


def problems_in(error: ValidationError) -> str:
    problems = []
    for item in error.errors():
        problem = "no such setting" if item["type"] == "extra_forbidden" else item["msg"].removeprefix("Value error, ")
        problems.append(f"{'.'.join(map(str, item['loc']))}: {problem}" if item["loc"] else problem)
    return "; ".join(problems)
