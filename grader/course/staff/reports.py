"""The TA's view of each student's counted submission. It holds private results: no student may see it."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from sqlalchemy import Select, and_, select
from sqlalchemy.orm import Session, selectinload

from grader.course.grades.late_entries import days_late_by_student
from grader.course.ranks.review import Review
from grader.course.ranks.revisions import until_changed
from grader.course.store.database import Database
from grader.course.store.tables import Entry, Job, Settings, StoredWalk, Student, Submission
from grader.errors import InputError
from grader.findings import Finding, by_importance, finding
from grader.homework import KINDS, PARTS, Kind, Part
from grader.intake.report import ReportAid
from grader.results import Environment, Preparation

Status = Literal["graded", "partial", "failed", "error", "waiting"]

# Forecasts this close to the last price are, typically, within a tenth of a one-minute move of it.
_BARELY_MOVES = 0.01
_BY_NAME = Student.folded_name, Student.is_reference


@dataclass(frozen=True)
class Mark:
    """One model on one part of the hidden days."""

    mse: float
    ratio: float
    coverage: float
    movement: float
    held: bool


@dataclass(frozen=True)
class ModelReport:
    marks: dict[Part, Mark]
    """Always has the public days."""
    literal_loss: float | None

    @property
    def held(self) -> bool:
        return any(mark.held for mark in self.marks.values())

    @property
    def barely_moves(self) -> bool:
        return self.marks["public"].movement < _BARELY_MOVES

    def as_json(self) -> dict[str, Any]:
        entry: dict[str, Any] = {}
        for part in PARTS:
            for figure in ("mse", "ratio", "coverage"):
                entry[f"{part}_{figure}"] = getattr(self.marks[part], figure) if part in self.marks else None
        return entry | {"literal_loss": self.literal_loss, "held": self.held, "barely_moves": self.barely_moves}


@dataclass(frozen=True)
class LmsUser:
    system: str
    user_id: str
    name: str


@dataclass(frozen=True)
class Report:
    student_id: int
    student: str
    pseudonym: str
    is_reference: bool
    file_name: str
    archive: str | None
    status: Status
    findings: list[Finding]
    models: dict[Kind, ModelReport]
    environment: Environment | None
    seconds: float
    fault: str | None
    lms: LmsUser | None
    days_late: int
    late: bool | None
    submitted_at: str | None

    def as_json(self) -> dict[str, Any]:
        return {
            "student": self.student,
            "pseudonym": self.pseudonym,
            "file": self.file_name,
            "sha256": self.archive,
            "lms": asdict(self.lms) if self.lms else None,
            "late": self.late,
            "submitted_at": self.submitted_at,
            "status": self.status,
            "findings": [item.as_json() for item in self.findings],
            "models": {kind: self.models[kind].as_json() if kind in self.models else None for kind in KINDS},
            "environment": self.environment.model_dump() if self.environment else None,
            "seconds": round(self.seconds, 1),
        }


@dataclass(frozen=True)
class ClassReport:
    title: str
    simulated: bool
    last_price_mse: dict[Part, float | None]
    reference: Report | None
    students: list[Report]


@dataclass(frozen=True)
class Dossier:
    """A report with its long texts."""

    report: Report
    simulated: bool
    log: str
    methods: dict[Part, str]
    staff_notes: list[str]
    reading_aid: ReportAid | None


@until_changed
def class_report(database: Database) -> ClassReport:
    with database.reading() as session:
        reader = _Reader(session)
        reports = [reader.report(*row) for row in session.execute(reader.entries())]
        settings, edition = reader.settings, reader.settings.edition
        return ClassReport(
            settings.title,
            settings.simulated,
            {"public": edition.public_last_price_mse, "private": edition.private_last_price_mse},
            next((report for report in reports if report.is_reference), None),
            [report for report in reports if not report.is_reference],
        )


def dossier(database: Database, name: str) -> Dossier:
    with database.reading() as session:
        named = (Student.folded_name == name.casefold()) | (Student.pseudonym == name.title())
        only = session.scalar(select(Student.id).join(Entry).where(named).order_by(*_BY_NAME))
        if only is None:
            raise InputError(f"No student with the ID or pseudonym {name} has handed in. `grader grade` lists them.")
        reader = _Reader(session, only)
        student, submission, job = session.execute(reader.entries().where(Student.id == only)).one()
        walks = _walks(job)
        return Dossier(
            reader.report(student, submission, job),
            reader.settings.simulated,
            job.preparation.log if job and job.preparation else "",
            {part: walk.method for part, walk in walks.items()},
            [f"{part} days: {note}" for part, walk in walks.items() for note in walk.staff_notes],
            Preparation.model_validate(job.preparation.outcome).report if job and job.preparation else None,
        )


class _Reader:
    def __init__(self, session: Session, only: int | None = None) -> None:
        self.settings = session.get_one(Settings, 1)
        self._days_late = days_late_by_student(session, only)
        self._reviews = {part: Review(session, self.settings, part, only=only) for part in PARTS}

    def entries(self) -> Select[Student, Submission, Job]:
        results = (Job.preparation, Job.public_walk, Job.private_walk, Job.literal)
        return (
            select(Student, Submission, Job)
            .join(Entry, Entry.student_id == Student.id)
            .join(Submission, Submission.id == Entry.submission_id)
            .outerjoin(Job, and_(Job.submission_id == Submission.id, Job.edition_key == self.settings.edition_key))
            .options(*map(selectinload, results), selectinload(Student.accounts), selectinload(Submission.attempt))
            .order_by(*_BY_NAME)
        )

    def report(self, student: Student, submission: Submission, job: Job | None) -> Report:
        preparation = Preparation.model_validate(job.preparation.outcome) if job and job.preparation else None
        walks = _walks(job)
        models = self._models(student, job) if job else {}
        status = self._status(submission, job, models)
        findings = [*(preparation.findings if preparation else ())]
        findings += [item for walk in walks.values() for item in walk.read_findings()]
        if submission.refusal:
            findings.append(finding("zip-too-large", submission.refusal))
        if status == "error":
            findings.insert(0, finding("grader-fault", "The grader failed while working on this submission."))
        results = (job.preparation, job.literal, *walks.values()) if job else ()
        account, attempt = next(iter(student.accounts), None), submission.attempt
        return Report(
            student.id,
            student.label,
            student.pseudonym,
            student.is_reference,
            submission.file_name,
            submission.archive,
            status,
            by_importance(findings),
            models,
            preparation.environment if preparation else None,
            sum(result.seconds for result in results if result),
            job.last_fault if job else None,
            LmsUser(account.lms, account.user_id, account.name) if account else None,
            self._days_late[student.id],
            self._is_late(submission),
            attempt.submitted_at if attempt else None,
        )

    def _is_late(self, submission: Submission) -> bool | None:
        """None where nobody knows."""
        if self._days_late[submission.student_id]:
            return True
        is_known = submission.source == "upload" or (submission.attempt and submission.attempt.late is not None)
        return False if is_known else None

    def _models(self, student: Student, job: Job) -> dict[Kind, ModelReport]:
        marks: dict[Kind, dict[Part, Mark]] = {kind: {} for kind in KINDS}
        for part, walk in _walks(job).items():
            for score in walk.scores:
                held = self._reviews[part].holds(job.submission_id, score.kind, score.mse, score.last_price_mse)
                marks[score.kind][part] = Mark(
                    score.mse,
                    score.mse / score.last_price_mse,
                    score.coverage,
                    score.movement,
                    held and not student.is_reference,
                )
        losses = job.literal.losses if job.literal else {}
        return {kind: ModelReport(marks[kind], losses.get(kind)) for kind in KINDS if "public" in marks[kind]}

    def _status(self, submission: Submission, job: Job | None, models: dict[Kind, ModelReport]) -> Status:
        if submission.refusal:
            return "failed"
        in_full = job is not None and (job.with_private or job.private_walk_key is not None)
        parts = PARTS if self.settings.edition.private_days and in_full else PARTS[:1]
        # The literal figure never ranks, so a verdict does not wait for it.
        if job is None or not _has_verdict(job, len(parts)):
            return "error" if job and job.state == "error" else "waiting"
        if sum(len(model.marks) for model in models.values()) == len(KINDS) * len(parts):
            return "graded"
        return "partial" if models else "failed"


def _has_verdict(job: Job, parts: int) -> bool:
    no_model = job.preparation is not None and job.preparation.bundle is None
    no_score = job.public_walk is not None and not job.public_walk.scores
    return no_model or no_score or len(_walks(job)) == parts


def _walks(job: Job | None) -> dict[Part, StoredWalk]:
    walks = zip(PARTS, (job.public_walk, job.private_walk), strict=True) if job else ()
    return {part: walk for part, walk in walks if walk}
