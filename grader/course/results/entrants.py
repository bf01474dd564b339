"""Everyone in the course, each with the submission that counts and its outcome. It holds private results."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload, selectinload, undefer

from grader.config import AssignmentConfig
from grader.course.counting.conditions import may_count
from grader.course.counting.events import histories
from grader.course.people.membership import members_by_team
from grader.course.results.holds import Holds
from grader.course.results.outcomes import Run, Status, outcome_of, run_of
from grader.course.results.submissions import SubmissionResult
from grader.course.store.schema import (
    Account,
    ActiveSubmission,
    Extension,
    Job,
    LmsAttempt,
    Mark,
    MarkItem,
    StoredScore,
    Student,
    Submission,
    SubmissionSource,
    TaskVersion,
)
from grader.course.store.state import state_of
from grader.course.tasks.task_versions import has_learning_check
from grader.errors import Message
from grader.results import Learned
from grader.terms import HIDDEN_SPLITS, HiddenSplit, ModelName
from grader.wording.plural import count


@dataclass(frozen=True)
class LmsUser:
    system: str
    user_id: str
    name: str


@dataclass(frozen=True)
class RubricMark:
    """It keeps its own name and most, so no edit of the rubric changes it."""

    name: str
    points: float
    most: float

    def __str__(self) -> str:
        return f"{self.name} {self.points:g}/{self.most:g}"


@dataclass(frozen=True)
class ManualMark:
    """Points that a TA gave by hand."""

    points: float
    reason: str
    by: str
    comment: str = ""
    rubric: tuple[RubricMark, ...] = ()
    out_of: float | None = None
    submission_id: int | None = None

    @classmethod
    def of(cls, mark: Mark) -> "ManualMark":
        rubric = tuple(RubricMark(**line) for line in mark.rubric)
        return cls(mark.points, mark.reason, mark.actor, mark.comment, rubric, mark.out_of, mark.submission_id)

    def is_outdated(self, config: AssignmentConfig) -> bool:
        """Return whether a report's mark was given under another rubric or maximum than is in force."""
        lines = {line.name: line.most for line in self.rubric}
        return self.out_of != config.points.report or lines not in ({}, config.rubric)


@dataclass(frozen=True, kw_only=True)
class Work(SubmissionResult):
    """The result of the submission that counts, with what staff and the grades need besides."""

    archive: str | None
    ids: str
    """What its files may be named after."""
    late: bool | None
    """None where nobody knows."""
    submitted_at: str | None
    run: Run
    contender: Status | None
    """The status of another submission that has no verdict yet, and may displace this one."""
    lost: tuple[ModelName, ...]
    """Models that lack a score which they had in another task version."""
    ships_data: HiddenSplit | None
    in_doubt: int | None
    """The number of another submission, which counts instead if it came within the extension. Staff must say."""

    @property
    def why_held(self) -> str:
        found = f"zip contains hidden values of the {self.ships_data} test set"
        if self.ships_data and (self.ships_data == "public" or "checks" in self.outcome.due):
            return (
                f"Either the {found}, or it could not be searched for them. The second can be innocent: "
                "a compressed file in it is past the limits, needs a password or is of an unusual kind."
            )
        if self.ships_data:
            return f"The {found}."
        return "A score is too good to trust, or the same model is held or excluded in another of their zips."

    def doubt(self, model: ModelName) -> str | None:
        """Say why the lack of a score may be our doing. No retry mends that, and it is no zero."""
        if model in self.outcome.excluded:
            return None
        if model in self.lost:
            return f"The {model} had a score on other data or by other rules, and has none now."
        if self.outcome.of(model) and model in self.learning and self.learning[model].share is None:
            return f"The learning check gave the {model} no score."
        broke = any(item.code == "not-followed" and item.model in (model, None) for item in self.outcome.found)
        return "The grader could not follow the code." if broke and not self.outcome.of(model) else None


@dataclass(frozen=True)
class Entrant:
    student_id: int
    label: str
    full_name: str
    email: str
    pseudonym: str
    on_roster: bool
    is_reference: bool
    lms: LmsUser | None
    marks: dict[MarkItem, ManualMark]
    work: Work | None
    members: tuple["Entrant", ...] = ()
    """Only a team has any. Each has no work, and only the marks that hold for them alone."""

    def for_member(self, member: "Entrant") -> "Entrant":
        """Return the team as it is graded for one member, whose own marks take the place of the team's."""
        marks = self.marks | member.marks
        if (own := member.marks.get("report")) and (shared := self.marks.get("report")):
            # As with any new total, the comment stays, and so does a rubric that still adds up to it.
            rubric = shared.rubric if shared.points == own.points else ()
            marks["report"] = replace(own, comment=own.comment or shared.comment, rubric=own.rubric or rubric)
        return replace(self, marks=marks)

    @property
    def marked_another_zip(self) -> bool:
        mark = self.marks.get("report")
        return bool(mark and self.work and mark.submission_id not in (None, self.work.id))

    @property
    def overridden_before_hand_in(self) -> list[MarkItem]:
        """List the overrides that were set when nothing was handed in, if something is now."""
        overrides = (item for item in self.marks if item != "report")
        return [item for item in overrides if self.work and self.marks[item].submission_id is None]

    @property
    def early_overrides(self) -> list[tuple["Entrant", MarkItem]]:
        """Pair each override from before the hand-in with its owner: the entrant, or a member of the team."""
        people = self, *(replace(member, work=self.work) for member in self.members)
        return [(person, item) for person in people for item in person.overridden_before_hand_in]

    @property
    def questions(self) -> list[Message]:
        """Say what staff must settle before a hand-in can get its points, and how."""
        asked = [
            Message.of("overridden-before-hand-in", student=person.label, item=item, points=person.marks[item].points)
            for person, item in self.early_overrides
        ]
        if self.work and self.work.in_doubt:
            asked.append(Message.of("late-or-extended", student=self.label, number=self.work.in_doubt))
        return asked

    @property
    def lacks_learning(self) -> bool:
        """Return whether a learning check would decide any of their points, and has not run."""
        if self.is_reference or self.work is None or self.work.learning or "total" in self.marks:
            return False
        scored = self.work.outcome.scores.get("public", {})
        return bool(scored.keys() - self.work.outcome.excluded.keys() - self.marks.keys())


def teams_among(entrants: Iterable[Entrant]) -> int:
    return sum(bool(entrant.members) for entrant in entrants)


def headcount(entrants: int, teams: int) -> str:
    """Say how many entrants there are, as in `2 teams and 1 student`."""
    if not teams:
        return count(entrants, "student")
    alone = entrants - teams
    return f"{count(teams, 'team')} and {count(alone, 'student')}" if alone else count(teams, "team")


def read_entrants(session: Session, task_version: TaskVersion) -> list[Entrant]:
    """List by ID whoever is on the roster, has handed in or has a mark: the reference too, but nobody removed.

    A team stands in for its members.
    """
    marks: dict[int, dict[MarkItem, ManualMark]] = defaultdict(dict)
    for mark in session.scalars(select(Mark)):
        marks[mark.student_id][mark.item] = ManualMark.of(mark)
    accounts = {
        account.student_id: LmsUser(account.lms, account.user_id, account.name)
        for account in session.scalars(select(Account).order_by(Account.id.desc()))
    }
    # While these rows are held, the session finds each submission's student without a query.
    everyone = session.scalars(select(Student).order_by(Student.folded_name, Student.is_reference)).all()
    work, teams = _read_work(session, task_version), members_by_team(session)
    in_teams = {member.id for members in teams.values() for member in members}

    def as_entrant(student: Student) -> Entrant:
        entrant = Entrant(
            *(student.id, student.label, student.full_name, student.email, student.pseudonym, student.on_roster),
            *(student.is_reference, accounts.get(student.id), marks[student.id], work.get(student.id)),
        )
        if not student.is_team:
            return entrant
        members = tuple(map(as_entrant, teams[student.id]))
        names = ", ".join(f"{member.label} {member.full_name}".strip() for member in members)
        return replace(entrant, members=members, full_name=names, on_roster=any(it.on_roster for it in members))

    def takes_part(student: Student) -> bool:
        if student.is_team or student.removed_at:
            return student.id in teams
        return student.id not in in_teams and bool(student.on_roster or student.id in work or marks[student.id])

    return list(map(as_entrant, filter(takes_part, everyone)))


def _read_work(session: Session, task_version: TaskVersion) -> dict[int, Work]:
    backtests = Job.training_backtest, Job.public_backtest, Job.private_backtest
    results = Job.training_result, *backtests, Job.literal, Job.learning
    in_version = select(Job).where(Job.task_key == task_version.key, may_count(Job.submission_id))
    jobs = {job.submission_id: job for job in session.scalars(in_version.options(*map(selectinload, results)))}
    loading = joinedload(Submission.attempt), undefer(Submission.quick_findings)
    submissions = {
        it.id: it for it in session.scalars(select(Submission).where(may_count(Submission.id)).options(*loading))
    }
    holds, has_check = Holds(session, task_version), has_learning_check(state_of(session))
    outcomes = {key: outcome_of(submission, jobs.get(key), holds) for key, submission in submissions.items()}

    other_versions = select(Job.submission_id, StoredScore.model).where(Job.task_key != task_version.key)
    had = {
        (submission, model, split)
        for split, backtest in zip(HIDDEN_SPLITS, (Job.public_backtest_key, Job.private_backtest_key), strict=True)
        for submission, model in session.execute(other_versions.where(StoredScore.backtest_key == backtest))
    }

    marked_late = select(Submission.student_id).join(LmsAttempt).where(LmsAttempt.late.is_(True))
    with_extension = marked_late.join(Extension, Extension.student_id == Submission.student_id).distinct()
    extended = session.scalars(with_extension).all()
    theirs = histories(session, extended) if extended else {}
    in_doubt = {student: it.number(key) for student, it in theirs.items() if (key := it.in_doubt)}

    def work_of(active: ActiveSubmission) -> Work:
        submission, attempt = submissions[active.submission_id], submissions[active.submission_id].attempt
        job, outcome = jobs.get(submission.id), outcomes[submission.id]
        lacking = {
            (submission.id, model, split)
            for model in outcome.models
            for split in outcome.due
            if split not in outcome.of(model)
        }
        is_timed = submission.source is SubmissionSource.UPLOAD or (attempt is not None and attempt.late is not None)
        learned = job.learning.models if job and job.learning and has_check else {}
        return Work(
            id=submission.id,
            number=active.number,
            file_name=submission.file_name,
            task_key=task_version.key,
            training_key=job.training_key if job else None,
            outcome=outcome,
            counts=True,
            days_late=active.days_late,
            learning={model: Learned(**it) for model, it in learned.items()},
            archive=submission.archive,
            ids=submission.ids,
            late=active.days_late != 0 or (False if is_timed else None),
            submitted_at=attempt.submitted_at if attempt else None,
            run=run_of(job),
            contender=outcomes[active.contender_id].on("public").status if active.contender_id else None,
            lost=tuple(sorted({model for _, model, _ in lacking & had if outcome.is_settled})),
            ships_data=job.ships_data if job else None,
            in_doubt=in_doubt.get(active.student_id),
        )

    return {active.student_id: work_of(active) for active in session.scalars(select(ActiveSubmission))}
