"""What has come of each of a student's submissions, whether or not it counts."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cache

from sqlalchemy import select, true
from sqlalchemy.orm import Session, selectinload, undefer

from grader.course.counting.conditions import has_public_verdict
from grader.course.counting.events import histories
from grader.course.counting.rule import History
from grader.course.results.holds import Holds
from grader.course.results.outcomes import Outcome, outcome_of
from grader.course.store.schema import Job, Submission, SubmissionSource
from grader.course.store.state import state_of
from grader.results import Learned
from grader.terms import ModelName


@dataclass(frozen=True, kw_only=True)
class SubmissionResult:
    id: int
    number: int
    """Among the student's own submissions, or their own dry runs."""
    file_name: str
    task_key: str
    training_key: str | None
    outcome: Outcome
    counts: bool
    picked: bool = False
    """Only a `SubmissionReader` fills in this and `why_not`."""
    why_not: str = ""
    days_late: int | None
    learning: dict[ModelName, Learned] = field(default_factory=dict)
    failures: tuple[str, ...] = ()
    """Why models failed on hidden data, in the sandbox's own words. They may hold hidden values."""

    @property
    def is_the_kit(self) -> bool:
        return any(item.code == "starter-kit" for item in self.outcome.found)


class SubmissionReader:
    """Reads the submissions of one student, or of the whole class. It prefers the results of one task version."""

    def __init__(self, session: Session, task_key: str, only: int | None = None) -> None:
        self._task_key, self._state = task_key, state_of(session)
        theirs = true() if only is None else Submission.student_id == only
        self._histories = histories(session, None if only is None else [only])
        self._holds = cache(lambda task_version: Holds(session, task_version, only))
        self.submissions: dict[int, list[Submission]] = defaultdict(list)
        """By student, the oldest first."""
        every = select(Submission).where(theirs).options(undefer(Submission.quick_findings)).order_by(Submission.id)
        for item in session.scalars(every):
            self.submissions[item.student_id].append(item)
        self._jobs: dict[int, list[tuple[Job, bool]]] = defaultdict(list)
        results = Job.training_result, Job.training_backtest, Job.public_backtest, Job.private_backtest
        jobs = select(Job, has_public_verdict()).join(Submission).where(theirs).options(*map(selectinload, results))
        for job, is_settled in session.execute(jobs):
            self._jobs[job.submission_id].append((job, bool(is_settled)))

    def history(self, student_id: int) -> History:
        return self._histories.get(student_id, History([], {}))

    def job(self, item: Submission) -> Job | None:
        """Choose the job whose results are shown, so that they agree with the board."""
        counts = item.id == self.history(item.student_id).counted

        def preference(candidate: tuple[Job, bool]) -> tuple[bool, bool, bool, bool, int]:
            job, is_settled = candidate
            is_current = job.task_key == self._state.task_key
            is_on_the_board = is_settled and job.task_key == self._task_key
            return is_on_the_board, is_current and counts, is_settled, is_current, job.id

        return max(self._jobs[item.id], key=preference, default=(None, False))[0]

    def result(self, item: Submission) -> SubmissionResult:
        """Return the submission's public result. It holds nothing of the private data."""
        job, history = self.job(item), self.history(item.student_id)
        task_version = job.task_version if job else self._state.task_version
        is_dry_run = item.source is SubmissionSource.DRY_RUN
        alike = [
            it for it in self.submissions[item.student_id] if (it.source is SubmissionSource.DRY_RUN) == is_dry_run
        ]
        return SubmissionResult(
            id=item.id,
            number=alike.index(item) + 1,
            file_name=item.file_name,
            task_key=task_version.key,
            training_key=job.training_key if job else None,
            outcome=outcome_of(item, job, self._holds(task_version)).on("public"),
            counts=item.id == history.counted,
            picked=item.id in history.picks,
            why_not="" if is_dry_run else history.why_not(item.id),
            days_late=0 if is_dry_run else history.candidates[item.id].days_late,
        )

    def failures(self, item: Submission) -> tuple[str, ...]:
        job = self.job(item)
        backtests = (job.public_backtest, job.private_backtest) if job else ()
        return tuple(note for backtest in backtests if backtest and backtest.findings for note in backtest.staff_notes)

    def to_publish(self, student_id: int, work: SubmissionResult | None) -> list[SubmissionResult]:
        """Return a student's hand-ins, with the private results of the `work` that counts."""
        found = []
        for item in self.submissions[student_id]:
            if item.source is SubmissionSource.DRY_RUN:
                continue
            result = replace(self.result(item), counts=False)
            if work and work.id == item.id:
                result = replace(result, counts=True, task_key=work.task_key, training_key=work.training_key)
                result = replace(result, outcome=work.outcome, learning=work.learning, failures=self.failures(item))
            # The reason for an exclusion may name another student.
            outcome = replace(result.outcome, excluded=dict.fromkeys(result.outcome.excluded, ""))
            found.append(replace(result, outcome=outcome))
        return found
