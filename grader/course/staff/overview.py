"""The class at a glance, for the TA. It draws on private results."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import select

from grader.course.staff.reports import class_report
from grader.course.store.database import Database
from grader.course.store.tables import Entry, Exclusion, ManualMark, Student
from grader.homework import KINDS

_COMMONEST = 10


@dataclass(frozen=True)
class Line:
    """One student."""

    student_id: int
    label: str
    full_name: str
    pseudonym: str
    on_roster: bool
    status: str
    """A report's status, or `missing`."""
    days_late: int
    held: bool
    excluded: bool
    report_mark: float | None


@dataclass(frozen=True)
class CommonFinding:
    code: str
    severity: str
    students: int


@dataclass(frozen=True)
class Glance:
    title: str
    students: list[Line]
    findings: list[CommonFinding]
    """Errors and warnings, the commonest first."""

    def _with_status(self, *statuses: str) -> list[Line]:
        return [line for line in self.students if line.status in statuses]

    @property
    def missing(self) -> list[Line]:
        return self._with_status("missing")

    @property
    def failed(self) -> list[Line]:
        return self._with_status("failed")

    @property
    def partial(self) -> list[Line]:
        return self._with_status("partial")

    @property
    def waiting(self) -> list[Line]:
        return self._with_status("waiting")

    @property
    def errors(self) -> list[Line]:
        """The grader's own failures, which are no verdict."""
        return self._with_status("error")

    @property
    def late(self) -> list[Line]:
        return [line for line in self.students if line.days_late]

    @property
    def held(self) -> list[Line]:
        """Still to be released or excluded."""
        return [line for line in self.students if line.held]

    @property
    def excluded(self) -> list[Line]:
        return [line for line in self.students if line.excluded]

    @property
    def unmarked(self) -> list[Line]:
        return [line for line in self.students if line.status != "missing" and line.report_mark is None]

    @property
    def strangers(self) -> list[Line]:
        """Not on the roster, where there is one."""
        others = [line for line in self.students if not line.on_roster]
        return others if len(others) < len(self.students) else []


def glance(database: Database) -> Glance:
    whole = class_report(database)
    reports = {report.student_id: report for report in whole.students}
    lines = []
    counted_exclusions = select(Entry.student_id, Exclusion.kind).join(
        Exclusion, Exclusion.submission_id == Entry.submission_id
    )
    with database.reading() as session:
        excluded = {tuple(row) for row in session.execute(counted_exclusions)}
        marks = {mark.student_id: mark.points for mark in session.scalars(select(ManualMark).filter_by(item="report"))}
        for student in session.scalars(select(Student).filter_by(is_reference=False).order_by(Student.folded_name)):
            report = reports.get(student.id)
            if not (student.on_roster or report):
                continue
            out = {kind for kind in KINDS if (student.id, kind) in excluded}
            lines.append(
                Line(
                    student.id,
                    student.label,
                    student.full_name,
                    student.pseudonym,
                    student.on_roster,
                    report.status if report else "missing",
                    report.days_late if report else 0,
                    bool(report and any(model.held and kind not in out for kind, model in report.models.items())),
                    bool(out),
                    marks.get(student.id),
                )
            )
    counts = Counter(
        key
        for report in whole.students
        for key in {(item.code, item.severity) for item in report.findings if item.severity != "note"}
    )
    commonest = sorted(counts, key=lambda key: (-counts[key], key))[:_COMMONEST]
    return Glance(whole.title, lines, [CommonFinding(*key, counts[key]) for key in commonest])
