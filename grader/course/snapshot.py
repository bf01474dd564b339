"""The course at one version, and all that is worked out from it."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.assignment import Assignment
from grader.course.grades.points import Gradebook, gradebook
from grader.course.grades.publications import Difference, Results, differences, read_publication
from grader.course.learning import has_learning_check
from grader.course.members import Member, read_members
from grader.course.outcomes import Status
from grader.course.ranks.boards import Board, Ranker
from grader.course.roster.enrolment import IS_REMOVED
from grader.course.store.database import Database
from grader.course.store.schema import Edition, Publication, Settings, Student, now
from grader.terms import PARTS, Part
from grader.wording.plural import count


class Phase(StrEnum):
    OPEN = "open"
    CLOSED = "closed"
    PUBLISHED = "published"


@dataclass(frozen=True)
class Extension:
    label: str
    until: datetime


class Snapshot:
    """It holds private results and the draft. Students may see `public_board`, and `published`."""

    def __init__(
        self, database: Database, session: Session, earlier: "Snapshot | None", edition: Edition | None = None
    ) -> None:
        settings = session.get_one(Settings, 1)
        edition = edition or settings.edition
        self.rules: Assignment = settings.rules
        self.simulated = settings.simulated
        self.phase = Phase.PUBLISHED if settings.published_at else Phase.CLOSED if settings.closed_at else Phase.OPEN
        self.naive_error = {part: edition.naive_error(part) for part in PARTS}
        self.final_part: Part = "private" if edition.private_days else "public"
        self._checks_learning = self.phase is not Phase.OPEN and has_learning_check(settings)
        self.is_rescoring = settings.board_edition_key != edition.key
        self.members = read_members(session, edition)
        self._on_the_board = read_members(session, settings.board_edition) if self.is_rescoring else self.members
        extended = (
            select(Student).where(Student.extension_until.is_not(None), ~IS_REMOVED).order_by(Student.folded_name)
        )
        self._extensions = [
            Extension(it.label, until) for it in session.scalars(extended) if (until := it.extension_until)
        ]

        self._database, self._edition_key, self._board_key = database, edition.key, settings.board_edition_key
        in_use = (self._board_key, "public"), (edition.key, self.final_part)
        inherited = earlier._rankers.copy() if earlier else {}
        self._rankers: dict[tuple[str, Part], Ranker] = {key: it for key, it in inherited.items() if key in in_use}
        stored = select(Publication.id).where(Publication.results.is_not(None))
        self.publications: int = session.scalar(stored.order_by(Publication.id.desc())) or 0
        self._drafts: dict[bool, Results] = {}
        self.last_published: Results | None = None
        if earlier and earlier.publications == self.publications:
            self.last_published = earlier.last_published
        elif self.publications:
            self.last_published = read_publication(session, self.publications)

    @cached_property
    def students(self) -> list[Member]:
        return [member for member in self.members if not member.is_reference]

    @property
    def reference(self) -> Member | None:
        return next((member for member in self.members if member.is_reference), None)

    def member(self, student_id: int) -> Member | None:
        return next((member for member in self.members if member.student_id == student_id), None)

    @property
    def published(self) -> Results | None:
        return self.last_published if self.phase is Phase.PUBLISHED else None

    @property
    def public_board(self) -> Board:
        return self.published.public if self.published else self._live_board

    @property
    def public_members(self) -> list[Member]:
        """Whose outcomes `public_board` shows."""
        return self.published.members if self.published else self._on_the_board

    @property
    def results(self) -> Results:
        """What the exports hold."""
        return self.published or self.draft

    @property
    def draft(self) -> Results:
        """As they would be published now. An extension runs out with no change to the course's version."""
        is_extended = bool(self.running_extensions())
        if is_extended not in self._drafts:
            self._drafts[is_extended] = self._draft(is_extended)
        return self._drafts[is_extended]

    def _draft(self, is_extended: bool) -> Results:
        # Moves from a board of other days would mean nothing.
        public = None if self.is_rescoring else self._live_board
        ranker = self._ranker(self._edition_key, self.final_part)
        final = ranker.board(self.members, self.rules, self.simulated, True, public)
        matters = {
            "The course is not closed.": self.phase is Phase.OPEN,
            "An extension is still running.": is_extended and self.phase is Phase.CLOSED,
            "The final board is not published.": self.final_part == "private" and self.phase is not Phase.PUBLISHED,
            "The learning check is not finished.": any(map(self._awaits_learning, self.members)),
            "The class is being scored again, on other data or by other rules.": self.is_rescoring,
        }
        book = gradebook(self.students, final, self.rules, [text for text, holds in matters.items() if holds])
        return Results(self._edition_key, self.members, self._live_board, final, book)

    @cached_property
    def differences(self) -> list[Difference]:
        """Who gains or loses what, if the draft is published."""
        return differences(self.last_published, self.draft) if self.last_published else []

    @property
    def draft_notice(self) -> str | None:
        if not self.published:
            return None
        stands = "Students and the exports have what was published"
        if self.unsettled:
            return f"A draft is being graded. {stands}."
        if self.differences or self.draft.book.provisional != self.published.book.provisional:
            changes = f"A draft changes the grades or ranks of {count(len(self.differences), 'student')}"
            return f"{changes}. {stands}, until you see the changes and publish again with `grader publish`."
        return None

    @cached_property
    def unsettled(self) -> list[Member]:
        """Those for whom a final board has to wait."""
        return [
            member
            for member in self.members
            if (work := member.work)
            and not (member.is_reference and work.outcome.status is Status.ERROR)
            and (
                work.contender
                or work.run.is_regrading
                or not work.outcome.on(self.final_part).is_settled
                or self._awaits_learning(member)
            )
        ]

    @property
    def faulted(self) -> list[Member]:
        return [
            member
            for member in self.unsettled
            if (work := member.work) and (work.contender is Status.ERROR or work.outcome.has_faulted)
        ]

    def _awaits_learning(self, member: Member) -> bool:
        return self._checks_learning and member.lacks_learning

    def running_extensions(self) -> list[Extension]:
        return [extension for extension in self._extensions if extension.until > now()]

    @cached_property
    def _live_board(self) -> Board:
        return self._ranker(self._board_key, "public").board(self._on_the_board, self.rules, self.simulated, False)

    def _ranker(self, edition_key: str, part: Part) -> Ranker:
        if (edition_key, part) not in self._rankers:
            self._rankers[edition_key, part] = Ranker(self._database, edition_key, part)
        return self._rankers[edition_key, part]


def snapshot(database: Database) -> Snapshot:
    def take(earlier: Snapshot | None) -> Snapshot:
        with database.reading() as session:
            return Snapshot(database, session, earlier)

    return database.cache.get(Snapshot, take)


def public_board(database: Database) -> Board:
    return snapshot(database).public_board


def final_board(database: Database, preview: bool = False) -> Board | None:
    """None until it is published. A preview is for the TA alone, and shows the private scores so far."""
    course = snapshot(database)
    return course.results.final if preview or course.published else None


def grades(database: Database) -> Gradebook:
    return snapshot(database).results.book
