"""What a student sees of their own submissions. Until the TA publishes, no private work changes any of it."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.course.counting.offers import history_of
from grader.course.counting.rule import Act
from grader.course.editions import task_of
from grader.course.jobs import queue
from grader.course.jobs.conditions import has_public_verdict
from grader.course.outcomes import Outcome, Scored, Status, outcome_of
from grader.course.ranks.holds import Holds
from grader.course.ranks.yardsticks import forecasts_of
from grader.course.snapshot import snapshot
from grader.course.store.database import Database
from grader.course.store.schema import Job, JobState, Settings, Source, StoredPreparation, Submission, now
from grader.course.students.allowance import allowance_at
from grader.course.students.handing_in import why_refused
from grader.results import DryRun, Learned, Stage
from grader.terms import Kind


@dataclass(frozen=True)
class Chart:
    """The end of the training file, which every student has."""

    times: list[datetime]
    truth: list[float]
    naive: list[float]
    forecasts: dict[Kind, list[float | None]]


@dataclass(frozen=True)
class SubmissionView:
    id: int
    number: int
    """Among the student's own submissions, or their own dry runs."""
    file_name: str
    received_at: datetime
    source: Source
    outcome: Outcome
    """It holds private scores only as they were published."""
    queue_position: int | None
    """1 is next."""
    stage: Stage | None
    """None unless it is running."""
    stalled: bool
    """It waits, and the server cannot grade at present."""
    counts: bool
    why_not: str
    picked: bool
    can_pick: bool
    can_unpick: bool
    days_late: int | None
    log: str
    chart: Chart | None
    learning: dict[Kind, Learned]
    """A dry run's practice, or the check as it was published."""

    @property
    def dry_run(self) -> bool:
        return self.source is Source.DRY_RUN

    @property
    def scores(self) -> dict[Kind, Scored]:
        """On the public days, or of a dry run on the end of the training file."""
        return self.outcome.scores.get(self.outcome.due[0], {})


def history(database: Database, student_id: int, draft: bool = False) -> list[SubmissionView]:
    """The newest first, without logs and charts. The TA's `draft` shows what counts now, not what was published."""
    with database.reading() as session:
        viewer = _Viewer(database, session, student_id, draft)
        return [viewer.view(item, in_full=False) for item in reversed(viewer.own)]


def submission(database: Database, student_id: int, submission_id: int) -> SubmissionView | None:
    with database.reading() as session:
        viewer = _Viewer(database, session, student_id, draft=False)
        return next((viewer.view(item, in_full=True) for item in viewer.own if item.id == submission_id), None)


class _Viewer:
    def __init__(self, database: Database, session: Session, student_id: int, draft: bool) -> None:
        self._session, self._student_id = session, student_id
        self._settings = settings = session.get_one(Settings, 1)
        self.own = session.scalars(select(Submission).filter_by(student_id=student_id).order_by(Submission.id)).all()
        self._history = history_of(session, student_id)
        self._allowance = allowance_at(session, student_id, now())
        self._holds: dict[str, Holds] = {}
        published = snapshot(database).published if settings.published_at and not draft else None
        member = published.member(student_id) if published else None
        self._published = member.work if member else None
        self._edition_key = published.edition_key if published else settings.board_edition_key
        # With an extension, a student still has to see what their uploads come to.
        self._is_frozen = published is not None and not self._allowance.is_open
        self._counted = (
            (self._published and self._published.submission_id) if self._is_frozen else self._history.counted
        )

    def view(self, item: Submission, in_full: bool) -> SubmissionView:
        job, history = self._job_to_show(item), self._history
        published = self._published if self._published and self._published.submission_id == item.id else None
        outcome = published.outcome if published else self._outcome(item, job)
        is_waiting = outcome.status is Status.WAITING
        is_running = is_waiting and job and job.state is JobState.RUNNING and job.available_at > now()
        stage = Stage.named_by(job.stage) if job and is_running else None
        is_queued, is_dry_run = is_waiting and stage is None, item.source is Source.DRY_RUN
        picked = history.picked == item.id
        run = DryRun.model_validate(job.dry_run.outcome) if in_full and job and job.dry_run else None
        return SubmissionView(
            id=item.id,
            number=sum(it.id <= item.id and (it.source is Source.DRY_RUN) == is_dry_run for it in self.own),
            file_name=item.file_name,
            received_at=item.received_at,
            source=item.source,
            outcome=outcome,
            queue_position=queue.position(self._session, job) if job and is_queued else None,
            stage=stage,
            stalled=is_queued and self._settings.stalled is not None,
            counts=item.id == self._counted,
            why_not="" if is_dry_run or self._is_frozen else history.why_not(item.id),
            picked=picked,
            can_pick=not picked and not why_refused(history, Act.PICKED, item.id, self._allowance),
            can_unpick=not why_refused(history, Act.UNPICKED, item.id, self._allowance),
            days_late=0 if is_dry_run else (published or history.candidates[item.id]).days_late,
            log=self._log(run, (published or job).preparation_key) if in_full and job else "",
            chart=self._chart(job, run, outcome) if in_full and job else None,
            learning=published.learning if published else run.learning if run else {},
        )

    def _outcome(self, item: Submission, job: Job | None) -> Outcome:
        edition = job.edition if job else self._settings.edition
        if edition.key not in self._holds:
            self._holds[edition.key] = Holds(self._session, edition, self._student_id)
        return outcome_of(item, job, self._holds[edition.key]).on("public")

    def _job_to_show(self, item: Submission) -> Job | None:
        """That of the board's edition comes first, so that the two agree."""
        rows = self._session.execute(select(Job, has_public_verdict()).where(Job.submission_id == item.id))

        def preference(row: tuple[Job, bool]) -> tuple[bool, bool, bool, bool, int]:
            job, settled = row
            is_current = job.edition_key == self._settings.edition_key
            still_to_come = is_current and item.id == self._counted
            return settled and job.edition_key == self._edition_key, still_to_come, settled, is_current, job.id

        return max(((job, bool(settled)) for job, settled in rows), key=preference, default=(None, False))[0]

    def _log(self, run: DryRun | None, preparation_key: str | None) -> str:
        if run:
            return run.preparation.log
        return self._session.get_one(StoredPreparation, preparation_key).log if preparation_key else ""

    def _chart(self, job: Job, run: DryRun | None, outcome: Outcome) -> Chart | None:
        forecasts = {
            kind: [*run.scores[kind].forecasts] if run else forecasts_of(self._session, score.walk_key, kind)
            for kind, score in outcome.scores.get("training", {}).items()
        }
        if not forecasts:
            return None
        steps = task_of(self._session, job.edition, with_hidden=False).steps("training")
        return Chart(list(steps.times), steps.truth.tolist(), steps.naive.tolist(), forecasts)
