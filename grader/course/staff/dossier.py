"""An entrant's dossier: their results as JSON, and the long texts about them. No student may see it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from typing import Any

from sqlalchemy import select

from grader.course.ranks.side_figures import SideFigures
from grader.course.results.entrants import Entrant, Work
from grader.course.results.hold_thresholds import forecasts_of
from grader.course.store.database import Database
from grader.course.store.schema import AssignmentState, Job
from grader.course.tasks.task_versions import task_in_force
from grader.intake.report import ReportAid
from grader.results import TrainingResult
from grader.terms import HIDDEN_SPLITS, HiddenSplit, ModelName


@dataclass(frozen=True)
class Dossier:
    log: str
    speed_ups: dict[HiddenSplit, str]
    """It holds only the splits whose backtest used any."""
    staff_notes: list[str]
    reading_aid: ReportAid | None


def dossier(database: Database, work: Work) -> Dossier:
    current = select(Job).where(Job.task_key.in_(select(AssignmentState.task_key)))
    with database.reading() as session:
        job = session.scalar(current.filter_by(submission_id=work.id))
        if job is None or job.training_result is None:
            return Dossier("", {}, [], None)
        backtests = {
            split: backtest
            for split, backtest in zip(HIDDEN_SPLITS, (job.public_backtest, job.private_backtest), strict=True)
            if backtest
        }
        return Dossier(
            job.training_result.log,
            {split: it.method for split, it in backtests.items() if it.method not in ("plain", "none")},
            [f"{split} data: {note}" for split, backtest in backtests.items() for note in backtest.staff_notes],
            TrainingResult.model_validate(job.training_result.outcome).report,
        )


def class_as_json(database: Database, entrants: Sequence[Entrant]) -> list[dict[str, Any]]:
    """Add to each model its scores by the other metrics, and how often its intervals held."""
    task = task_in_force(database)
    config, steps_of = task.config, cache(task.steps)
    entries = [as_json(entrant, config.metric.name) for entrant in entrants]
    with database.reading() as session:
        for entry, entrant in zip(entries, entrants, strict=True):
            assert entrant.work
            for model, fields in entry["models"].items():
                for split, score in entrant.work.outcome.of(model).items():
                    if config.other_metrics or steps_of(split).levels:
                        forecasts = forecasts_of(session, score.backtest_key, model)
                        fields |= _side_fields(split, SideFigures.of(steps_of(split), config.other_metrics, forecasts))
    return [each for entry, entrant in zip(entries, entrants, strict=True) for each in _by_student(entry, entrant)]


def _by_student(entry: dict[str, Any], entrant: Entrant) -> list[dict[str, Any]]:
    """Each member of a team has the team's entry, under their own ID."""
    return [entry | {"student": member.label, "team": entrant.label} for member in entrant.members] or [entry]


def _side_fields(split: HiddenSplit, side: SideFigures) -> dict[str, Any]:
    fields: dict[str, Any] = {f"{split}_{name}": error for name, error in side.errors.items()}
    if side.interval_coverage:
        fields[f"{split}_interval_coverage"] = side.interval_coverage
    return fields


def as_json(entrant: Entrant, metric: str) -> dict[str, Any]:
    work = entrant.work
    assert work
    return {
        "student": entrant.label,
        "pseudonym": entrant.pseudonym,
        "submission": work.number,
        "file": work.file_name,
        "sha256": work.archive,
        "lms": asdict(entrant.lms) if entrant.lms else None,
        "late": work.late,
        "days_late": work.days_late,
        "submitted_at": work.submitted_at,
        "status": work.outcome.status,
        "findings": [item.as_json() for item in work.outcome.findings],
        "models": {model: _model(work, model, metric) for model in work.outcome.models},
        "environment": work.run.environment.model_dump() if work.run.environment else None,
        "seconds": round(work.run.seconds, 1),
    }


def _model(work: Work, model: ModelName, metric: str) -> dict[str, Any] | None:
    if not (scores := work.outcome.of(model)):
        return None
    figures = {
        f"{split}_{name}": getattr(scores.get(split), figure, None)
        for split in HIDDEN_SPLITS
        for name, figure in ((metric, "error"), ("ratio", "ratio"), ("coverage", "coverage"))
    }
    return figures | {
        "literal_loss": work.run.literal_losses.get(model),
        "learning": work.learning[model].as_json() if model in work.learning else None,
        "held": model in work.outcome.held,
        "excluded": model in work.outcome.excluded,
        "barely_moves": next(iter(scores.values())).barely_moves,
    }
