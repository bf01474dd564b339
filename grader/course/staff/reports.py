"""A member as JSON, and the long texts about them. No student may see either."""

from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import select

from grader.course.members import Member, Work
from grader.course.store.database import Database
from grader.course.store.schema import Job, Settings
from grader.intake.report import ReportAid
from grader.results import Preparation
from grader.terms import PARTS, Kind, Part


@dataclass(frozen=True)
class Dossier:
    log: str
    methods: dict[Part, str]
    staff_notes: list[str]
    reading_aid: ReportAid | None


def dossier(database: Database, work: Work) -> Dossier:
    current = select(Job).where(Job.edition_key.in_(select(Settings.edition_key)))
    with database.reading() as session:
        job = session.scalar(current.filter_by(submission_id=work.submission_id))
        if job is None or job.preparation is None:
            return Dossier("", {}, [], None)
        walks = {part: walk for part, walk in zip(PARTS, (job.public_walk, job.private_walk), strict=True) if walk}
        return Dossier(
            job.preparation.log,
            {part: walk.method for part, walk in walks.items()},
            [f"{part} data: {note}" for part, walk in walks.items() for note in walk.staff_notes],
            Preparation.model_validate(job.preparation.outcome).report,
        )


def as_json(member: Member, metric: str) -> dict[str, Any]:
    work = member.work
    assert work
    return {
        "student": member.label,
        "pseudonym": member.pseudonym,
        "submission": work.number,
        "file": work.file_name,
        "sha256": work.archive,
        "lms": asdict(member.lms) if member.lms else None,
        "late": work.late,
        "days_late": work.days_late,
        "submitted_at": work.submitted_at,
        "status": work.outcome.status,
        "findings": [item.as_json() for item in work.outcome.findings],
        "models": {kind: _model(work, kind, metric) for kind in work.outcome.kinds},
        "environment": work.run.environment.model_dump() if work.run.environment else None,
        "seconds": round(work.run.seconds, 1),
    }


def _model(work: Work, kind: Kind, metric: str) -> dict[str, Any] | None:
    if "public" not in (scores := work.outcome.of(kind)):
        return None
    figures = {
        f"{part}_{name}": getattr(scores.get(part), figure, None)
        for part in PARTS
        for name, figure in ((metric, "error"), ("ratio", "ratio"), ("coverage", "coverage"))
    }
    return figures | {
        "literal_loss": work.run.literal_losses.get(kind),
        "learning": work.learning[kind].as_json() if kind in work.learning else None,
        "held": kind in work.outcome.held,
        "excluded": kind in work.outcome.excluded,
        "barely_moves": scores["public"].barely_moves,
    }
