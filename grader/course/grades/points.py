"""From ranks and marks to grades: pure functions. They rest on private results."""

from dataclasses import dataclass, replace
from typing import Literal

from grader.config import AssignmentConfig
from grader.course.grades.score_points import Competitors, for_model
from grader.course.ranks.boards import Board
from grader.course.ranks.ranking import Ranking
from grader.course.results.entrants import Entrant, RubricMark
from grader.course.results.outcomes import Status
from grader.course.store.schema import MarkItem
from grader.terms import HiddenSplit, ModelName
from grader.wording.plural import listed

AWAITS_VALUES = "The contest's values are not in yet."
NOT_PUBLISHED = "The final board is not published."
_EXCLUDED = "The TA excluded this score."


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
class ModelGrade:
    points: float | None
    rank: int | None
    error: float | None


@dataclass(frozen=True)
class Grade:
    student_id: int
    student: str
    full_name: str
    email: str
    state: Literal["graded", "pending", "missing"]
    submission: int | None
    """The number of the one that counts."""
    parts: dict[ModelName, ModelGrade]
    report: float | None
    days_late: int | None
    late_penalty: float
    deductions: dict[str, float]
    override: float | None
    total: float | None
    reason: str
    """Why there is no total. Empty where there is one."""
    lines: list[Line]
    rubric: tuple[RubricMark, ...] = ()
    comment: str = ""
    """On the report, for the student."""
    team_id: int | None = None
    team: str = ""

    @property
    def entrant_id(self) -> int:
        """Return the id under which the boards have their work."""
        return self.team_id or self.student_id

    @property
    def excluded(self) -> list[ModelName]:
        return [line.item for line in self.lines if line.why.endswith(_EXCLUDED)]


@dataclass(frozen=True)
class Gradebook:
    split: HiddenSplit
    """The split whose scores give the points."""
    models: list[ModelName]
    metric: str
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

    @property
    def missing(self) -> int:
        """Count the students who have neither a hand-in nor a mark."""
        return sum(grade.state == "missing" for grade in self.grades)

    def of(self, student_id: int) -> Grade | None:
        return next((grade for grade in self.grades if grade.student_id == student_id), None)


def gradebook(
    students: list[Entrant],
    board: Board,
    config: AssignmentConfig,
    competitors: dict[ModelName, Competitors],
    course_matters: list[str],
) -> Gradebook:
    grades = [_grade(student, board, config, competitors) for student in students if not student.members]
    graded = [student for student in students if not student.members]
    for team in students:
        for member in team.members:
            for_member = team.for_member(member)
            grades.append(_of_member(_grade(for_member, board, config, competitors), member))
            # A doubt about a member's own mark is settled on their page, and not on the team's.
            graded.append(replace(for_member, label=member.label) if member.marks else for_member)
    if any(grade.team for grade in grades):
        grades.sort(key=lambda grade: grade.student.casefold())
    matters = course_matters + _student_matters(graded, board, config)
    return Gradebook(board.split, board.models, board.metric.label, most_by_item(config)["total"], grades, matters)


def _of_member(grade: Grade, member: Entrant) -> Grade:
    """Put a team's grade under a member's name."""
    own = {"Report" if item == "report" else "Override" if item == "total" else item for item in member.marks}
    lines = [replace(it, why=f"{it.why} It is for this member alone.") if it.item in own else it for it in grade.lines]
    grade = replace(grade, team_id=grade.student_id, team=grade.student, lines=lines)
    return replace(
        grade, student_id=member.student_id, student=member.label, full_name=member.full_name, email=member.email
    )


def most_by_item(config: AssignmentConfig) -> dict[MarkItem, float]:
    parts = {"report": config.points.report, **config.model_points}
    return parts | {"total": round(sum(parts.values()), 6)}


def _grade(
    student: Entrant, board: Board, config: AssignmentConfig, competitors: dict[ModelName, Competitors]
) -> Grade:
    work, marks, rule = student.work, student.marks, config.points
    missing = work is None and not marks
    lines, parts = [], {}
    for model in config.models:
        line = _part_line(student, model, board, config, competitors[model])
        if mark := marks.get(model):
            earned = "" if line.points is None else f", in place of {line.points:g}"
            line = Line(model, mark.points, f"Set by the TA{earned}. {line.why}", mark.reason)
        row = board.rankings[model].row_of(student.student_id)
        parts[model] = ModelGrade(
            None if missing else line.points, row.rank if row else None, row.error if row else None
        )
        lines.append(line)

    report = marks.get("report")
    if report:
        lines.append(Line("Report", report.points, f"Marked out of {report.out_of or rule.report:g}.", report.reason))
    elif rule.report:
        lines.append(Line("Report", None, "The report is not marked yet."))

    late = work.days_late if work else 0
    penalty = round((late or 0) * rule.late_penalty_a_day, 2)
    if work and work.in_doubt:
        why = f"The LMS marks submission {work.in_doubt} late, and staff have yet to check it against the extension."
        lines.append(Line("Late", None, why))
    elif penalty:
        lines.append(Line("Late", -penalty, f"Started days late: {late}, at {rule.late_penalty_a_day:g} points each."))
    elif late is None and rule.late_penalty_a_day:
        lines.append(Line("Late", None, "The LMS says that it is late, and the TA has yet to enter the days."))
    codes = {item.code for item in (*work.outcome.found, *work.outcome.found_in_private)} if work else set()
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
        student_id=student.student_id,
        student=student.label,
        full_name=student.full_name,
        email=student.email,
        state="missing" if missing else "pending" if total is None else "graded",
        submission=work.number if work else None,
        parts=parts,
        report=report.points if report else None,
        days_late=late,
        late_penalty=penalty,
        deductions=deductions,
        override=override.points if override else None,
        total=total,
        reason=" ".join(unknown) if total is None else "",
        lines=lines,
        rubric=report.rubric if report else (),
        comment=report.comment if report else "",
    )


def _part_line(
    student: Entrant, model: ModelName, board: Board, config: AssignmentConfig, competitors: Competitors
) -> Line:
    if not board.periods:
        return Line(model, None, AWAITS_VALUES)
    if student.work is None:
        return Line(model, 0, "Nothing was handed in.")
    ranking, outcome = board.rankings[model], student.work.outcome.on(board.split)
    if model in outcome.excluded:
        return Line(model, 0, _EXCLUDED, outcome.excluded[model])
    if student.student_id in ranking.held_students:
        return Line(model, None, f"The {model} score is held for review.")
    if (row := ranking.row_of(student.student_id)) and row.rank:
        return Line(model, *for_model(student.work, row, model, board, config, competitors))
    if doubt := student.work.doubt(model):
        return Line(model, None, f"{doubt} The TA overrides or excludes the model.")
    if outcome.is_settled:
        return Line(model, 0, "The model has no score. The findings say why.")
    if outcome.status is Status.ERROR:
        return Line(model, None, "The grader failed on this submission, and has to run again.")
    why = f"Scoring on the {board.split} {board.words.period}s is not finished."
    if board.split == "private":
        why += " For an upload, it starts when the assignment is closed."
    return Line(model, None, why)


def _student_matters(students: list[Entrant], board: Board, config: AssignmentConfig) -> list[str]:
    """One unranked entry moves everybody's points, even if the TA has set its own."""
    matters: dict[str, list[str]] = {}
    most, rule = most_by_item(config), config.points
    for student in students:
        work, marks = student.work, student.marks
        is_open, report = "total" not in marks, marks.get("report")
        for matter, applies in {
            "Held for review": any(
                student.student_id in board.rankings[model].held_students for model in config.models
            ),
            "Not yet scored": board.periods
            and work
            and (work.contender or not work.outcome.on(board.split).is_settled),
            "No score, perhaps by our fault": work
            and any(work.doubt(model) and model not in marks for model in config.models if is_open),
            "No points, as a baseline or the reference makes no error": is_open
            and any(_has_no_goal(student, board.rankings[model]) for model in config.models if model not in marks),
            "Being regraded": work and work.run.is_regrading,
            "Days late not entered": is_open and rule.late_penalty_a_day and work and work.days_late is None,
            "Late in the LMS, perhaps within an extension": is_open and work and work.in_doubt,
            "Overridden before they handed in": student.overridden_before_hand_in,
            "Report not marked": is_open and rule.report and (work or marks) and "report" not in marks,
            "Report marked for an earlier zip": is_open and rule.report and student.marked_another_zip,
            "Report marked out of another maximum than [points] now gives": is_open
            and report
            and report.out_of != rule.report
            and report.points <= rule.report,
            "Marked above the most that [points] now gives": any(
                mark.points > most[item] + 1e-9 for item, mark in marks.items()
            ),
        }.items():
            if applies:
                matters.setdefault(matter, []).append(student.label)
    return [f"{matter}: {listed(dict.fromkeys(labels))}." for matter, labels in matters.items()]


def _has_no_goal(student: Entrant, ranking: Ranking) -> bool:
    row = ranking.row_of(student.student_id)
    return bool(row and ranking.marks and ranking.marks.goal == 0 < row.error)
