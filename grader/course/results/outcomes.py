"""Where a submission stands. The table, the JSON, the pages, the exports and the points all read this."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, partial
from typing import Literal

from grader.course.results.holds import Holds
from grader.course.store.schema import Job, JobState, StoredScore, Submission, SubmissionSource
from grader.findings import Finding, by_importance, finding, merged
from grader.results import DryRun, Environment, Score
from grader.terms import HIDDEN_SPLITS, HiddenSplit, ModelName, Split

# Forecasts this close to the naive ones are, typically, within a tenth of one step's move of them.
_BARELY_MOVES = 0.01

Trial = Split | Literal["checks"]
"""What a model has to pass. Where nothing is scored for the student, the checks take the first split's place."""


class Status(StrEnum):
    GRADED = "graded"
    PARTIAL = "partial"
    FAILED = "failed"
    EXCLUDED = "excluded"
    """It has no verdict, and needs none."""
    ERROR = "error"
    WAITING = "waiting"


@dataclass(frozen=True)
class Scored:
    """One model's score on one split."""

    backtest_key: str
    error: float
    ratio: float
    coverage: float
    movement: float
    held: bool = False

    @property
    def barely_moves(self) -> bool:
        return self.movement < _BARELY_MOVES


@dataclass(frozen=True)
class Outcome:
    models: tuple[ModelName, ...]
    due: tuple[Trial, ...]
    scores: dict[Trial, dict[ModelName, Scored]]
    """It holds the splits that have been backtested."""
    found: tuple[Finding, ...]
    found_in_private: tuple[Finding, ...] = ()
    found_in_training: tuple[Finding, ...] = ()
    """Only an upload is backtested on the last training day, so these cost no points."""
    has_no_model: bool = False
    has_faulted: bool = False
    excluded: dict[ModelName, str] = field(default_factory=dict)
    """The reasons are for staff alone."""
    failed_checks: tuple[ModelName, ...] = ()
    """It is filled in only where the checks are due."""

    def on(self, split: HiddenSplit) -> "Outcome":
        """Return the outcome as that split's board sees it. The public one holds nothing of the private split."""
        if split == "private":
            return replace(self, due=(self.due[0], "private"))
        scores: dict[Trial, dict[ModelName, Scored]] = {
            name: models for name, models in self.scores.items() if name != "private"
        }
        known = replace(self, due=self.due[:1], scores=scores, found_in_private=())
        return replace(known, has_faulted=False) if known.is_settled else known

    @cached_property
    def status(self) -> Status:
        passed = [self._passed(trial) for trial in self.due]
        if self.has_no_model or passed[0] == {}:
            return Status.FAILED
        if None not in passed:
            is_complete = all(len(models or ()) == len(self.models) for models in passed)
            return Status.GRADED if is_complete else Status.PARTIAL
        if len(self.excluded) == len(self.models):
            return Status.EXCLUDED
        return Status.ERROR if self.has_faulted else Status.WAITING

    def _passed(self, trial: Trial) -> Collection[ModelName] | None:
        """Return the models that passed, or None until that is known."""
        if trial == "checks":
            return [model for model in self.models if model not in self.failed_checks]
        return self.scores.get(trial)

    @property
    def is_only_checked(self) -> bool:
        """Say whether it passed the checks, and no score is due so far."""
        return self.due == ("checks",)

    @property
    def label(self) -> str:
        """Return the status as staff read it."""
        return "checked" if self.is_only_checked and self.status is Status.GRADED else self.status.value

    @property
    def has_a_score(self) -> bool:
        return any(self.scores.get(split) for split in HIDDEN_SPLITS)

    @property
    def is_settled(self) -> bool:
        return self.status not in (Status.ERROR, Status.WAITING)

    @cached_property
    def findings(self) -> list[Finding]:
        found = [*self.found, *self.found_in_training, *self.found_in_private]
        if self.status is Status.ERROR:
            found.insert(0, finding("grader-fault", "The grader failed while working on this submission."))
        return by_importance(merged(found, self.models))

    @property
    def held(self) -> list[ModelName]:
        return [model for model in self.models if any(score.held for score in self.of(model).values())]

    def of(self, model: ModelName) -> dict[HiddenSplit, Scored]:
        return {split: self.scores[split][model] for split in HIDDEN_SPLITS if model in self.scores.get(split, {})}


@dataclass(frozen=True)
class Run:
    """How it was graded. For staff alone."""

    seconds: float = 0
    environment: Environment | None = None
    literal_losses: dict[ModelName, float] = field(default_factory=dict)
    fault: str | None = None
    is_regrading: bool = False


def outcome_of(submission: Submission, job: Job | None, holds: Holds) -> Outcome:
    due: tuple[Trial, ...] = ("training",) if submission.source is SubmissionSource.DRY_RUN else ("public",)
    has_faulted = job is not None and job.state is JobState.ERROR
    outcome = partial(Outcome, holds.models, has_faulted=has_faulted, excluded=holds.excluded(submission.id))
    if job and job.dry_run:
        run = DryRun.model_validate(job.dry_run.outcome)
        if run.training_result.ready and run.training_result.environment is None:  # No code ran, so nothing is scored.
            return outcome(due=("checks",), scores={}, found=run.findings)
        models = {model: _scored("", it) for model, it in run.scores.items()}
        return outcome(due=due, scores={"training": models}, found=run.findings)
    if job is None or job.training_result is None:
        return outcome(due=due, scores={}, found=_first_findings(submission), has_no_model=submission.archive is None)

    scores: dict[Trial, dict[ModelName, Scored]] = {}
    found: dict[Split, list[Finding]] = {"training": [], "public": [], "private": []}
    for stored_split, backtest in zip(
        found, (job.training_backtest, job.public_backtest, job.private_backtest), strict=True
    ):
        if backtest:
            found[stored_split] = [Finding(**fields) for fields in backtest.findings]
            scores[stored_split] = {
                it.model: _scored(backtest.key, it)
                for it in sorted(backtest.scores, key=lambda it: holds.models.index(it.model))
            }
    failed_checks: tuple[ModelName, ...] = ()
    if job.public_backtest and not job.task_version.public_file:
        del scores["public"]
        due = ("checks",)
        failed_checks = tuple(it for it in holds.models if it not in job.working_models)
    for model in holds.models:
        # A model that was too good on the public days is in doubt on the private ones too.
        held = False
        for split in HIDDEN_SPLITS:
            score = scores.get(split, {}).get(model)
            if score and (held or holds.holds(job, split, model, score.backtest_key, score.error)):
                scores[split][model] = replace(score, held=True)
                held = True
    in_full = "private" in job.task_version.scored_splits and (job.with_private or job.private_backtest)
    prepared = [Finding(**fields) for fields in job.training_result.outcome["findings"]]
    return outcome(
        due=(*due, "private") if in_full else due,
        scores=scores,
        found=(*prepared, *found["public"]),
        found_in_training=tuple(found["training"]),
        found_in_private=tuple(found["private"]),
        has_no_model=job.training_result.bundle is None,
        failed_checks=failed_checks,
    )


def run_of(job: Job | None) -> Run:
    if job is None:
        return Run()
    results = job.training_result, job.public_backtest, job.private_backtest, job.literal
    environment = job.training_result.outcome.get("environment") if job.training_result else None
    return Run(
        sum(result.seconds for result in results if result),
        Environment.model_validate(environment) if environment else None,
        job.literal.losses if job.literal else {},
        job.last_fault,
        job.rerun is not None and job.state is not JobState.ERROR,
    )


def _scored(backtest_key: str, score: Score | StoredScore) -> Scored:
    ratio = score.error / score.naive_error if score.naive_error else 1
    return Scored(backtest_key, score.error, ratio, score.coverage, score.movement)


def _first_findings(submission: Submission) -> tuple[Finding, ...]:
    if submission.refusal:
        return (finding("zip-too-large", submission.refusal),)
    return tuple(Finding(**fields) for fields in submission.quick_findings)
