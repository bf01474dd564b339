"""The course at one version, and all that is worked out from it."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from grader.assignments.registry import words_of
from grader.config import AssignmentConfig
from grader.course.counting.contest_end import contest_end
from grader.course.grades.points import AWAITS_VALUES, NOT_PUBLISHED, Grade, Gradebook, gradebook
from grader.course.grades.score_points import Competitors
from grader.course.people.enrolment import IS_REMOVED
from grader.course.publishing.differences import Difference, differences
from grader.course.publishing.results import Published, Results, StudentResults, read_publication, stored_form
from grader.course.ranks.boards import Board, Ranker
from grader.course.ranks.ranking import OVERALL, Ranking
from grader.course.results.entrants import Entrant, Work, read_entrants, teams_among
from grader.course.results.outcomes import Status
from grader.course.results.submissions import SubmissionReader, SubmissionResult
from grader.course.store.database import Database
from grader.course.store.schema import Extension, Phase, Publication, Student, TaskVersion, now
from grader.course.store.state import state_of
from grader.course.tasks.task_versions import has_learning_check
from grader.errors import Message
from grader.terms import HIDDEN_SPLITS, HiddenSplit, ModelName
from grader.wording.plural import count


@dataclass(frozen=True)
class MoreTime:
    label: str
    until: datetime


class Snapshot:
    """It holds private results and the draft. Students may see `public_board`, and `published`."""

    def __init__(
        self, database: Database, session: Session, earlier: "Snapshot | None", task_version: TaskVersion | None = None
    ) -> None:
        state = state_of(session)
        task_version = task_version or state.task_version
        self.config: AssignmentConfig = state.config
        self.simulated = state.simulated
        self.phase = state.phase
        self.naive_error = {split: task_version.naive_error(split) for split in HIDDEN_SPLITS}
        self.final_split: HiddenSplit = "private" if task_version.private_file else "public"
        self.has_public_split = task_version.public_file is not None
        self.awaits_values = self.final_split not in task_version.scored_splits
        self.contest_end = contest_end(session, self.config)
        self._has_live_board = state.board_task_version.public_file is not None
        self._checks_learning = self.phase is not Phase.OPEN and has_learning_check(state)
        self.is_rescoring = state.board_task_key != task_version.key
        self.entrants = read_entrants(session, task_version)
        self._on_the_board = read_entrants(session, state.board_task_version) if self.is_rescoring else self.entrants
        extended = select(Student, Extension.until).join(Extension).where(~IS_REMOVED)
        self._teams = {member.student_id: team for team in self.entrants for member in team.members}
        teams = {team.student_id for team in self._teams.values()}
        self._extensions = [
            MoreTime(student.label, min(until, self.contest_end or until))
            for student, until in session.execute(extended.order_by(Student.folded_name))
            if (student.id in teams if student.is_team else student.id not in self._teams)
        ]

        self._database, self._task_key, self._board_key = database, task_version.key, state.board_task_key
        in_use = (self._board_key, "public"), (task_version.key, self.final_split)
        inherited = earlier._rankers.copy() if earlier else {}
        self._rankers: dict[tuple[str, HiddenSplit], Ranker] = {
            key: it for key, it in inherited.items() if key in in_use
        }
        self.publications: int = session.scalar(select(func.max(Publication.id))) or 0
        if earlier and earlier.publications == self.publications and "last_published" in vars(earlier):
            self.last_published = earlier.last_published

    @cached_property
    def last_published(self) -> Published | None:
        with self._database.reading() as session:
            return read_publication(session, self.publications) if self.publications else None

    @cached_property
    def students(self) -> list[Entrant]:
        return [entrant for entrant in self.entrants if not entrant.is_reference]

    @property
    def reference(self) -> Entrant | None:
        return next((entrant for entrant in self.entrants if entrant.is_reference), None)

    def entrant(self, student_id: int) -> Entrant | None:
        """Return the entrant of this id. For a member of a team, that is the team."""
        return self.team_of(student_id) or next((it for it in self.entrants if it.student_id == student_id), None)

    def team_of(self, student_id: int) -> Entrant | None:
        """Return the team that a student is in now, whatever was published."""
        return self._teams.get(student_id)

    def shown_as(self, student_id: int) -> int:
        """Return the id under which the boards that students see have this student's work."""
        return self.shown_teams.get(student_id, student_id)

    @cached_property
    def shown_teams(self) -> dict[int, int]:
        """Return each member's team by id. Publishing freezes who was in a team."""
        if self.published:
            return {grade.student_id: grade.team_id for grade in self.published.book.grades if grade.team_id}
        return {member: team.student_id for member, team in self._teams.items()}

    @property
    def published(self) -> Published | None:
        return self.last_published if self.phase is Phase.PUBLISHED else None

    @property
    def public_board(self) -> Board:
        return self.published.public if self.published else self._live_board

    def shown_to(self, student_id: int) -> tuple[str, SubmissionResult | None]:
        """Return a student's pseudonym and the submission that counts, as `public_board` has them."""
        if self.published:
            student = self.published.student(student_id)
            return (student.pseudonym, student.counted) if student else ("", None)
        entrant = self._on_the_board_by_id.get(self.shown_as(student_id))
        return (entrant.pseudonym, entrant.work) if entrant else ("", None)

    @cached_property
    def _on_the_board_by_id(self) -> dict[int, Entrant]:
        return {entrant.student_id: entrant for entrant in self._on_the_board}

    @property
    def results(self) -> Results:
        """Return what the exports hold."""
        return self.published or self.draft

    @property
    def draft(self) -> Results:
        """Return the results as they would be published now."""
        # An extension runs out with no change to the version, so what is cached says nothing of it.
        if self.phase is Phase.CLOSED and self.running_extensions():
            book = self._draft.book
            provisional = ["An extension is still running.", *book.provisional]
            return replace(self._draft, book=replace(book, provisional=provisional))
        return self._draft

    @cached_property
    def _draft(self) -> Results:
        final = self._final_board()
        return Results(self._task_key, self._live_board, final, self.gradebook(final, self._competitors(final)))

    def _competitors(self, final: Board) -> dict[ModelName, Competitors]:
        return {model: Competitors.of(self.students, final, model, self.config.points) for model in final.models}

    def team_grade(self, team: Entrant) -> Grade:
        """Return the draft grade of a member who has no points of their own. The gradebook lists only people."""
        final, as_one = self._draft.final, replace(team, members=())
        return gradebook([as_one], final, self.config, self._competitors(final), []).grades[0]

    def _final_board(self) -> Board:
        if self.awaits_values:
            return _unscored_board(self.entrants, self.config, self.simulated, True, self.final_split)
        # Moves from a board of other days would mean nothing.
        public = self._live_board if self._has_live_board and not self.is_rescoring else None
        ranker = self._ranker(self._task_key, self.final_split)
        return ranker.board(self.entrants, self.config, self.simulated, True, public)

    def gradebook(self, final: Board, competitors: dict[ModelName, Competitors]) -> Gradebook:
        matters = {
            AWAITS_VALUES: self.awaits_values,
            "The assignment is not closed.": self.phase is Phase.OPEN,
            NOT_PUBLISHED: self.final_split == "private" and self.phase is not Phase.PUBLISHED,
            "The learning check is not finished.": any(map(self._awaits_learning, self.entrants)),
            "The class is being scored again, on other data or by other rules.": self.is_rescoring,
            "The points depend on the reference solution, which has no verdict yet.": self._awaits_reference,
        }
        open_matters = [text for text, holds in matters.items() if holds]
        return gradebook(self.students, final, self.config, competitors, open_matters)

    def to_publish(self, session: Session) -> Published:
        reader, draft = SubmissionReader(session, self._task_key), self.draft
        students = [
            StudentResults(it.student_id, it.pseudonym, reader.to_publish(it.student_id, it.work))
            for it in self.students
        ]
        return Published(draft.task_key, draft.public, draft.final, draft.book, students)

    @cached_property
    def differences(self) -> list[Difference]:
        """List who gains or loses what, if the draft is published."""
        return differences(self.last_published.book, self.draft.book) if self.last_published else []

    @cached_property
    def draft_notice(self) -> str | None:
        if not self.published:
            return None
        if self.unsettled or self.is_rescoring:
            return "A draft is being graded. Students and the exports have what was published."
        if self.differences:
            changes = f"A draft changes the grades or ranks of {count(len(self.differences), 'student')}"
            return Message.of("publish-again", change=changes, step="see the changes and publish again")
        with self._database.reading() as session:
            if stored_form(self.to_publish(session)) == stored_form(self.published):
                return None
        changes = "A draft changes what students read about their results, but no grade or rank"
        return Message.of("publish-again", change=changes, step="publish again")

    @property
    def standing(self) -> str:
        """Say if the grades of the exports are final. Beside a draft, it must be plain which grades are meant."""
        standing = self.results.book.standing
        if self.draft_notice:
            return f"{standing.replace('The grades', 'The published grades', 1)} A draft is not published yet."
        return standing

    @property
    def open_matters(self) -> list[str]:
        """List why the grades would stay provisional if they were published now."""
        return [matter for matter in self.draft.book.provisional if matter != NOT_PUBLISHED]

    @cached_property
    def unsettled(self) -> list[Entrant]:
        """List those for whom a final board has to wait."""
        return [
            entrant
            for entrant in self.entrants
            if (work := entrant.work)
            and not (entrant.is_reference and work.outcome.status is Status.ERROR)
            and (
                work.contender or work.run.is_regrading or not self._has_verdict(work) or self._awaits_learning(entrant)
            )
        ]

    @property
    def faulted(self) -> list[Entrant]:
        return [
            entrant
            for entrant in self.unsettled
            if (work := entrant.work) and (work.contender is Status.ERROR or work.outcome.has_faulted)
        ]

    @property
    def _awaits_reference(self) -> bool:
        """A fault of ours on the reference must not lower the bar for the class unseen."""
        work = self.reference.work if self.reference else None
        sets_a_bar = self.config.pass_share is not None or self.config.points.rule == "baselines"
        return sets_a_bar and work is not None and not self._has_verdict(work)

    def _has_verdict(self, work: Work) -> bool:
        """Say whether all is scored that can be so far."""
        return work.outcome.on("public" if self.awaits_values else self.final_split).is_settled

    def _awaits_learning(self, entrant: Entrant) -> bool:
        return self._checks_learning and entrant.lacks_learning

    def running_extensions(self) -> list[MoreTime]:
        return [extension for extension in self._extensions if extension.until > now()]

    @cached_property
    def _live_board(self) -> Board:
        if not self._has_live_board:
            return _unscored_board(self._on_the_board, self.config, self.simulated, False, "public")
        return self._ranker(self._board_key, "public").board(self._on_the_board, self.config, self.simulated, False)

    def _ranker(self, task_key: str, split: HiddenSplit) -> Ranker:
        if (task_key, split) not in self._rankers:
            self._rankers[task_key, split] = Ranker(self._database, task_key, split)
        return self._rankers[task_key, split]


def _unscored_board(
    entrants: list[Entrant], config: AssignmentConfig, simulated: bool, final: bool, split: HiddenSplit
) -> Board:
    """Return a board of no periods and no rows. It only counts the students who have handed in."""
    outcomes = [it.work.outcome.on(split) for it in entrants if it.work and not it.is_reference]
    contests = [*config.models, OVERALL] if len(config.models) > 1 else config.models
    return Board(
        simulated=simulated,
        final=final,
        split=split,
        periods=0,
        facts=config.board_facts,
        metric_name=config.metric.name,
        words=words_of(config),
        students=len(outcomes),
        teams=teams_among(it for it in entrants if it.work),
        waiting=sum(not outcome.is_settled for outcome in outcomes),
        rankings={contest: Ranking([], 0, frozenset(), 0) for contest in contests},
        points_by=config.points.rule,
    )


def snapshot(database: Database) -> Snapshot:
    def take(earlier: Snapshot | None) -> Snapshot:
        with database.reading() as session:
            return Snapshot(database, session, earlier)

    return database.cache.get(Snapshot, take)


def grades(database: Database) -> Gradebook:
    return snapshot(database).results.book
