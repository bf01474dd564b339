"""From ranks and marks to grades, worked out when read. They rest on private results, so they are the TA's to show."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from grader.assignment import Points
from grader.course.editions import assignment_in_force
from grader.course.grades.evidence import Evidence, read_evidence
from grader.course.grades.marks import most_by_item
from grader.course.ranks.field import Entrant, read_field
from grader.course.ranks.revisions import until_changed
from grader.course.ranks.standings import Board, Ranking, final_board, final_edition
from grader.course.store.database import Database
from grader.course.store.tables import Edition, Settings
from grader.homework import KINDS, Kind, Part

_NAMES_SHOWN = 5


@dataclass(frozen=True)
class Line:
    """One step towards a total."""

    item: str
    points: float | None
    """None where it is not known yet."""
    why: str
    note: str = ""
    """The TA's own words. They may name another student, so they are for staff alone."""

    def __str__(self) -> str:
        points = "none yet" if self.points is None else f"{self.points:g}"
        return f"{self.item}: {points}. {self.why}" + (f" ({self.note})" if self.note else "")


@dataclass(frozen=True)
class PartGrade:
    points: float | None
    rank: int | None
    mse: float | None


@dataclass(frozen=True)
class Grade:
    student_id: int
    student: str
    full_name: str
    email: str
    state: Literal["graded", "pending", "missing"]
    parts: dict[Kind, PartGrade]
    report: float | None
    days_late: int
    late_penalty: float
    deductions: dict[str, float]
    override: float | None
    total: float | None
    reason: str
    """Why there is no total. Empty where there is one."""
    lines: list[Line]


@dataclass(frozen=True)
class Gradebook:
    title: str
    days: Part
    """The days whose ranks give the points."""
    maximum: float
    grades: list[Grade]
    provisional: list[str]
    """Why the grades may still change, in sentences."""

    @property
    def final(self) -> bool:
        return not self.provisional

    @property
    def standing(self) -> str:
        return "The grades are final." if self.final else f"The grades are provisional. {' '.join(self.provisional)}"

    def of(self, student_id: int) -> Grade | None:
        return next((grade for grade in self.grades if grade.student_id == student_id), None)


@until_changed
def grades(database: Database) -> Gradebook:
    board = final_board(database, preview=True)
    assert board is not None
    with database.reading() as session:
        settings, rule = session.get_one(Settings, 1), assignment_in_force(session).points
        edition = final_edition(settings)
        entrants = {each.student_id: each for each in read_field(session, settings, edition, board.part).entrants}
        everyone = read_evidence(session, edition.key)
        graded = [_grade(each, entrants.get(each.student.id), board, rule) for each in everyone]
        open_matters = [*_course_matters(settings, edition), *_student_matters(everyone, entrants, board, rule)]
    return Gradebook(board.title, board.part, rule.mlp + rule.lstm + rule.report, graded, open_matters)


def grade_of(database: Database, student_id: int) -> Grade | None:
    """As in the gradebook, without grading the rest of the class."""
    board = final_board(database, preview=True)
    assert board is not None
    with database.reading() as session:
        settings, rule = session.get_one(Settings, 1), assignment_in_force(session).points
        edition = final_edition(settings)
        entrant = next(iter(read_field(session, settings, edition, board.part, student_id).entrants), None)
        evidence = read_evidence(session, edition.key, student_id)
        return _grade(evidence[0], entrant, board, rule) if evidence else None


def rank_points(most: float, last_share: float, rank: int, ranked: int) -> float:
    behind = (rank - 1) / (ranked - 1) if ranked > 1 else 0
    return round(most * (1 - (1 - last_share) * behind), 2)


def _grade(evidence: Evidence, entrant: Entrant | None, board: Board, rule: Points) -> Grade:
    student, submission, marks = evidence.student, evidence.submission, evidence.marks
    missing = submission is None and not marks
    lines, parts = [], {}
    for kind in KINDS:
        line = _part_line(evidence, entrant, kind, board, rule)
        if mark := marks.get(kind):
            earned = "" if line.points is None else f", in place of {line.points:g}"
            line = Line(kind, mark.points, f"Set by the TA{earned}. {line.why}", mark.reason)
        row = board.rankings[kind].row_of(student.id)
        parts[kind] = PartGrade(None if missing else line.points, row.rank if row else None, row.mse if row else None)
        lines.append(line)

    report = marks.get("report")
    if report:
        lines.append(Line("Report", report.points, f"Marked out of {rule.report:g}.", report.reason))
    elif rule.report:
        lines.append(Line("Report", None, "The report is not marked yet."))

    late = evidence.days_late
    penalty = round(late * rule.late_penalty_a_day, 2)
    if penalty:
        lines.append(Line("Late", -penalty, f"Started days late: {late}, at {rule.late_penalty_a_day:g} points each."))
    codes = [item.code for item in evidence.findings(board.part)]
    deductions = {code: cost for code, cost in rule.deductions.items() if cost and code in codes}
    lines += [Line("Deduction", -cost, f"For the finding {code}.") for code, cost in deductions.items()]

    unknown = dict.fromkeys(line.why for line in lines if line.points is None)
    total = None if unknown else round(sum(line.points or 0 for line in lines), 2)
    if total is not None and total < 0:
        lines.append(Line("Floor", -total, "A grade is never below zero."))
        total = 0
    override = marks.get("total")
    if override:
        total = override.points
        lines.append(Line("Override", total, "The TA set the total, in place of the lines above.", override.reason))
    if missing:
        total, unknown, lines = None, {"Nothing was handed in.": None}, []
    return Grade(
        student_id=student.id,
        student=student.label,
        full_name=student.full_name,
        email=student.email,
        state="missing" if missing else "pending" if total is None else "graded",
        parts=parts,
        report=report.points if report else None,
        days_late=late,
        late_penalty=penalty,
        deductions=deductions,
        override=override.points if override else None,
        total=total,
        reason=" ".join(unknown) if total is None else "",
        lines=lines,
    )


def _part_line(evidence: Evidence, entrant: Entrant | None, kind: Kind, board: Board, rule: Points) -> Line:
    ranking, most = board.rankings[kind], rule.mlp if kind == "MLP" else rule.lstm
    if entrant is None:
        return Line(kind, 0, "Nothing was handed in.")
    if kind in evidence.exclusions:
        return Line(kind, 0, "The TA excluded this score.", evidence.exclusions[kind])
    if _is_held(entrant, kind, ranking):
        return Line(kind, None, f"The {kind} score is held for review.")
    if (row := ranking.row_of(entrant.student_id)) and row.rank:
        place = f"Rank {row.rank} of {ranking.ranked} on the {board.part} days"
        if row.rank > 1 and row.tied_with_leader and rule.ties_share_the_lead:
            return Line(kind, most, f"{place}. It cannot be told from the leader, so it gets the leader's points.")
        scale = f"The first rank gets {most:g} and the last {most * rule.last_share:g}."
        return Line(kind, rank_points(most, rule.last_share, row.rank, ranking.ranked), f"{place}. {scale}")
    # A model without a row was scored after the board was read.
    if entrant.settled and kind not in entrant.models:
        return Line(kind, 0, "The model has no score. The findings say why.")
    if evidence.job and evidence.job.state == "error":
        return Line(kind, None, "The grader failed on this submission, and has to run again.")
    return Line(kind, None, f"Scoring on the {board.part} days is not finished.")


def _is_held(entrant: Entrant, kind: Kind, ranking: Ranking) -> bool:
    return kind in entrant.held or entrant.student_id in ranking.held_students


def _course_matters(settings: Settings, edition: Edition) -> Iterator[str]:
    if not settings.closed_at:
        yield "The course is not closed."
    if edition.private_days and not settings.published_at:
        yield "The final board is not published."
    if settings.edition_key != edition.key or (not edition.private_days and settings.board_edition_key != edition.key):
        yield "The class is being scored again, on other days or by other rules."


def _student_matters(everyone: list[Evidence], entrants: dict[int, Entrant], board: Board, rule: Points) -> list[str]:
    """One unranked entry moves everybody's points, even if the TA has set its own."""
    matters: dict[str, list[str]] = {}
    for each in everyone:
        entrant, marks = entrants.get(each.student.id), each.marks
        lines = [_part_line(each, entrant, kind, board, rule) for kind in KINDS]
        held = entrant is not None and bool(entrant.held)
        for matter, applies in {
            "Held for review": held,
            "Not yet scored": not held and any(line.points is None for line in lines),
            "Being regraded": each.job and each.job.rerun,
            "Report not marked": rule.report and (entrant or marks) and not marks.keys() & {"report", "total"},
            "Marked above the most that [points] now gives": _over_the_most(each, rule),
        }.items():
            if applies:
                matters.setdefault(matter, []).append(each.student.label)
    return [f"{matter}: {_some(labels)}." for matter, labels in matters.items()]


def _over_the_most(evidence: Evidence, rule: Points) -> bool:
    most = most_by_item(rule)
    return any(mark.points > most[item] + 1e-9 for item, mark in evidence.marks.items())


def _some(labels: list[str]) -> str:
    more = len(labels) - _NAMES_SHOWN
    return ", ".join(labels[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
