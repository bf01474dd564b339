"""What a student sees of their own submissions. Until the TA publishes, no private work changes any of it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from grader.course.counting import Candidates
from grader.course.editions import training_of
from grader.course.jobs import queue
from grader.course.ranks.review import Review
from grader.course.store.database import Database
from grader.course.store.tables import Entry, Exclusion, Job, Settings, Source, StoredScore, StoredWalk, Submission, now
from grader.course.students.handing_in import allowance_at, why_not_pick
from grader.course.verdicts import has_public_verdict
from grader.findings import Finding, by_importance, finding, merged
from grader.homework import KINDS, Kind, Part
from grader.results import DryRun, Preparation, Score
from grader.scoring.timeline import scored_minutes

Status = Literal["queued", "running", "graded", "partial", "failed", "error"]


@dataclass(frozen=True)
class ScoreView:
    mse: float
    ratio: float
    coverage: float
    held: bool = False
    excluded: bool = False


@dataclass(frozen=True)
class Chart:
    """The last day of the training file, which every student has. The lists are of one length."""

    start: datetime
    minutes: list[int]
    prices: list[float]
    forecasts: dict[Kind, list[float | None]]


@dataclass(frozen=True)
class SubmissionView:
    id: int
    number: int
    """Among the student's own submissions, or their own dry runs."""
    file_name: str
    received_at: datetime
    dry_run: bool
    source: Source
    status: Status
    queue_position: int | None
    """1 is next."""
    stage: str
    stalled: bool
    """It waits, and the server cannot grade at present."""
    findings: list[Finding]
    public: dict[Kind, ScoreView]
    private: dict[Kind, ScoreView]
    """Empty until the final board is published."""
    training: dict[Kind, ScoreView]
    """On the last training day, so in-sample. A dry run has no other scores."""
    counts: bool
    picked: bool
    can_pick: bool
    days_late: int
    log: str
    chart: Chart | None

    @property
    def pending(self) -> bool:
        return self.status in ("queued", "running", "error")


def history(database: Database, student_id: int) -> list[SubmissionView]:
    """The newest first, without logs and charts."""
    with database.reading() as session:
        viewer = _Viewer(session, student_id)
        own = select(Submission).filter_by(student_id=student_id)
        items = sorted(session.scalars(own), key=lambda item: (item.offered_at or item.received_at, item.id))
        return [viewer.view(item, in_full=False) for item in reversed(items)]


def submission(database: Database, student_id: int, submission_id: int) -> SubmissionView | None:
    if not 0 < submission_id < 2**31:
        return None
    with database.reading() as session:
        item = session.scalar(select(Submission).filter_by(id=submission_id, student_id=student_id))
        return _Viewer(session, student_id).view(item, in_full=True) if item else None


class _Viewer:
    def __init__(self, session: Session, student_id: int) -> None:
        self._session = session
        self._settings = session.get_one(Settings, 1)
        self._student_id = student_id
        self._reviews: dict[tuple[Part, str], Review] = {}
        self._candidates = Candidates(session, student_id)
        self._allowance = allowance_at(session, student_id, now())
        self._counted = session.scalar(select(Entry.submission_id).filter_by(student_id=student_id))

    def view(self, item: Submission, in_full: bool) -> SubmissionView:
        job, settled = self._job_to_show(item)
        dry_run = DryRun.model_validate(job.dry_run.outcome) if job and job.dry_run else None
        preparation = dry_run.preparation if dry_run else None
        if job and job.preparation:
            preparation = Preparation.model_validate(job.preparation.outcome)
        final = self._final_job(item)
        public = self._scores(job, "public")
        on_training_day = job.training_walk if job else None
        training: dict[Kind, Score | StoredScore] = {it.kind: it for it in _scores_of(on_training_day)}
        training.update(dry_run.scores if dry_run else {})

        status: Status = "queued"
        if settled or item.refusal:
            scored = len(training if dry_run else public)
            status = "graded" if scored == len(KINDS) else "partial" if scored else "failed"
        elif job and job.state == "error":
            status = "error"
        elif job and job.state == "running" and job.available_at > now():
            status = "running"

        outcome = dry_run or preparation
        findings = [*outcome.findings] if outcome else _quick_findings(item)
        for walk in (on_training_day, job.public_walk if job else None, final.private_walk if final else None):
            findings += walk.read_findings() if walk else []
        if status == "error":
            findings.append(finding("grader-fault", "The grader failed while working on this submission."))
        log, chart = "", None
        if in_full and job and preparation:
            log = job.preparation.log if job.preparation else preparation.log
            chart = self._chart(job, {kind: list(score.forecasts) for kind, score in training.items()})
        is_dry_run, counts = item.source == "dry-run", item.id == self._counted
        return SubmissionView(
            id=item.id,
            number=self._number(item),
            file_name=item.file_name,
            received_at=item.received_at,
            dry_run=is_dry_run,
            source=item.source,
            status=status,
            queue_position=queue.position(self._session, job) if job and status == "queued" else None,
            stage=job.stage if job and status == "running" else "",
            stalled=status == "queued" and self._settings.stalled is not None,
            findings=by_importance(merged(findings)),
            public=public,
            private=self._scores(final, "private"),
            training={
                kind: ScoreView(it.mse, it.mse / it.last_price_mse if it.last_price_mse else 1, it.coverage)
                for kind, it in training.items()
            },
            counts=counts,
            picked=counts and item.picked_at is not None,
            can_pick=not (is_dry_run or counts or why_not_pick(self._candidates, item, self._allowance)),
            days_late=self._candidates.days_late.get(item.id, 0),
            log=log,
            chart=chart,
        )

    def _number(self, item: Submission) -> int:
        is_dry_run = Submission.source == "dry-run"
        up_to_it = select(func.count()).where(Submission.student_id == item.student_id, Submission.id <= item.id)
        return self._session.scalars(up_to_it.where(is_dry_run if item.source == "dry-run" else ~is_dry_run)).one()

    def _job_to_show(self, item: Submission) -> tuple[Job | None, bool]:
        """Also whether it has its verdict. The board's edition comes first, so that the two agree."""
        rows = self._session.execute(select(Job, has_public_verdict()).where(Job.submission_id == item.id))
        board, current = self._settings.board_edition_key, self._settings.edition_key

        def preference(row: tuple[Job, bool]) -> tuple[bool, bool, bool, bool, int]:
            job, settled = row
            is_current = job.edition_key == current
            still_to_come = is_current and item.source != "dry-run" and item.id == self._counted
            return settled and job.edition_key == board, still_to_come, settled, is_current, job.id

        return max(((job, bool(settled)) for job, settled in rows), key=preference, default=(None, False))

    def _final_job(self, item: Submission) -> Job | None:
        if not self._settings.published_at or item.id != self._counted:
            return None
        edition = self._settings.final_edition_key
        return self._session.scalar(select(Job).filter_by(submission_id=item.id, edition_key=edition))

    def _scores(self, job: Job | None, part: Part) -> dict[Kind, ScoreView]:
        if job is None or not (scores := _scores_of(job.public_walk if part == "public" else job.private_walk)):
            return {}
        days = part, job.edition_key
        if days not in self._reviews:
            self._reviews[days] = Review(self._session, self._settings, part, job.edition, self._student_id)
        review = self._reviews[days]
        excluded = set(self._session.scalars(select(Exclusion.kind).filter_by(submission_id=job.submission_id)))
        return {
            score.kind: ScoreView(
                score.mse,
                score.mse / score.last_price_mse,
                score.coverage,
                review.holds(job.submission_id, score.kind, score.mse, score.last_price_mse),
                score.kind in excluded,
            )
            for score in scores
        }

    def _chart(self, job: Job, forecasts: dict[Kind, list[float | None]]) -> Chart | None:
        if not forecasts:
            return None
        day = training_of(self._session, job.edition).days[-1]
        minutes = scored_minutes(day, job.edition.rules["scoring"]["first_minute"])
        return Chart(day.start, minutes, day.prices[minutes].tolist(), forecasts)


def _scores_of(walk: StoredWalk | None) -> list[StoredScore]:
    return sorted(walk.scores, key=lambda score: KINDS.index(score.kind)) if walk else []


def _quick_findings(item: Submission) -> list[Finding]:
    if item.refusal:
        return [finding("zip-too-large", item.refusal)]
    return [Finding(**fields) for fields in item.quick_findings]
