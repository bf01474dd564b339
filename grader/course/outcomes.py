"""Where a submission stands. The table, the JSON, the pages, the exports and the points all read this."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

from grader.course.ranks.holds import Holds
from grader.course.store.schema import Job, JobState, Source, StoredScore, Submission
from grader.findings import Finding, by_importance, finding, merged
from grader.results import DryRun, Environment, Preparation, Score
from grader.terms import PARTS, Days, Kind, Part

# Forecasts this close to the naive ones are, typically, within a tenth of one step's move of them.
_BARELY_MOVES = 0.01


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
    """One model on one part of the days."""

    walk_key: str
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
    kinds: tuple[Kind, ...]
    due: tuple[Days, ...]
    scores: dict[Days, dict[Kind, Scored]]
    """Of the days that have been walked."""
    found: tuple[Finding, ...]
    found_in_private: tuple[Finding, ...] = ()
    found_in_training: tuple[Finding, ...] = ()
    """Only an upload is walked on the last training day, so these cost no points."""
    has_no_model: bool = False
    has_faulted: bool = False
    excluded: dict[Kind, str] = field(default_factory=dict)
    """The reasons are for staff alone."""

    def on(self, part: Part) -> "Outcome":
        """As that board sees it. On the public days it holds nothing of the private ones."""
        if part == "private":
            return replace(self, due=PARTS)
        scores: dict[Days, dict[Kind, Scored]] = {
            days: models for days, models in self.scores.items() if days != "private"
        }
        known = replace(self, due=self.due[:1], scores=scores, found_in_private=())
        return replace(known, has_faulted=False) if known.is_settled else known

    @cached_property
    def status(self) -> Status:
        first = self.scores.get(self.due[0])
        if self.has_no_model or first == {}:
            return Status.FAILED
        if all(days in self.scores for days in self.due):
            return (
                Status.GRADED if all(len(self.scores[days]) == len(self.kinds) for days in self.due) else Status.PARTIAL
            )
        if len(self.excluded) == len(self.kinds):
            return Status.EXCLUDED
        return Status.ERROR if self.has_faulted else Status.WAITING

    @property
    def is_settled(self) -> bool:
        return self.status not in (Status.ERROR, Status.WAITING)

    @cached_property
    def findings(self) -> list[Finding]:
        ours = [finding("grader-fault", "The grader failed while working on this submission.")]
        found = (*self.found, *self.found_in_training, *self.found_in_private)
        return by_importance(merged([*ours * (self.status is Status.ERROR), *found], self.kinds))

    @property
    def held(self) -> list[Kind]:
        return [kind for kind in self.kinds if any(score.held for score in self.of(kind).values())]

    def of(self, kind: Kind) -> dict[Part, Scored]:
        return {part: self.scores[part][kind] for part in PARTS if kind in self.scores.get(part, {})}


@dataclass(frozen=True)
class Run:
    """How it was graded. For staff alone."""

    seconds: float = 0
    environment: Environment | None = None
    literal_losses: dict[Kind, float] = field(default_factory=dict)
    fault: str | None = None
    is_regrading: bool = False


def outcome_of(submission: Submission, job: Job | None, holds: Holds) -> Outcome:
    due: tuple[Days, ...] = ("training",) if submission.source is Source.DRY_RUN else ("public",)
    so_far = Outcome(holds.kinds, due, {}, _first_findings(submission), has_no_model=submission.archive is None)
    so_far = replace(so_far, excluded=holds.excluded(submission.id))
    if job is None:
        return so_far
    so_far = replace(so_far, has_faulted=job.state is JobState.ERROR)
    if job.dry_run:
        run = DryRun.model_validate(job.dry_run.outcome)
        models = {kind: _scored("", it) for kind, it in run.scores.items()}
        return replace(so_far, scores={"training": models}, found=run.findings)
    if job.preparation is None:
        return so_far

    scores: dict[Days, dict[Kind, Scored]] = {}
    found: dict[Days, list[Finding]] = {"training": [], "public": [], "private": []}
    for days, walk in zip(found, (job.training_walk, job.public_walk, job.private_walk), strict=True):
        if walk:
            found[days] = [Finding(**fields) for fields in walk.findings]
            scores[days] = {
                it.kind: _scored(walk.key, it) for it in sorted(walk.scores, key=lambda it: holds.kinds.index(it.kind))
            }
    for kind in holds.kinds:
        # A model that was too good on the public days is in doubt on the private ones too.
        held = False
        for part in PARTS:
            if score := scores.get(part, {}).get(kind):
                held = held or holds.holds(job, part, kind, score.walk_key, score.error)
                scores[part][kind] = replace(score, held=held)
    in_full = job.edition.private_days and (job.with_private or job.private_walk)
    prepared = [Finding(**fields) for fields in job.preparation.outcome["findings"]]
    return replace(
        so_far,
        due=PARTS if in_full else due,
        scores=scores,
        found=(*prepared, *found["public"]),
        found_in_training=tuple(found["training"]),
        found_in_private=tuple(found["private"]),
        has_no_model=job.preparation.bundle is None,
    )


def run_of(job: Job | None) -> Run:
    if job is None:
        return Run()
    results = job.preparation, job.public_walk, job.private_walk, job.literal
    return Run(
        sum(result.seconds for result in results if result),
        Preparation.model_validate(job.preparation.outcome).environment if job.preparation else None,
        job.literal.losses if job.literal else {},
        job.last_fault,
        job.rerun is not None and job.state is not JobState.ERROR,
    )


def _scored(walk_key: str, score: Score | StoredScore) -> Scored:
    ratio = score.error / score.naive_error if score.naive_error else 1
    return Scored(walk_key, score.error, ratio, score.coverage, score.movement)


def _first_findings(submission: Submission) -> tuple[Finding, ...]:
    if submission.refusal:
        return (finding("zip-too-large", submission.refusal),)
    return tuple(Finding(**fields) for fields in submission.quick_findings)
