"""Ranks and grades as they were published. Their JSON is a stored format: a new field needs a default."""

from dataclasses import dataclass, replace

from pydantic import TypeAdapter
from sqlalchemy.orm import Session

from grader.course.grades.points import Grade, Gradebook
from grader.course.members import Member
from grader.course.ranks.boards import Board
from grader.course.store.schema import Publication
from grader.errors import InputError


@dataclass(frozen=True)
class Results:
    edition_key: str
    members: list[Member]
    public: Board
    final: Board
    book: Gradebook

    def member(self, student_id: int) -> Member | None:
        return next((member for member in self.members if member.student_id == student_id), None)


@dataclass(frozen=True)
class Difference:
    student_id: int
    student: str
    before: float | None
    after: float | None
    details: list[str]

    def __str__(self) -> str:
        gain = "" if self.before is None or self.after is None else f" ({round(self.after - self.before, 2):+g})"
        return f"{_points(self.before)} → {_points(self.after)}{gain}. {'; '.join(self.details)}".strip()


_JSON = TypeAdapter(Results)


def store(publication: Publication, results: Results) -> None:
    public, final = (replace(board, rankings=dict(board.rankings)) for board in (results.public, results.final))
    publication.results = _JSON.dump_python(replace(results, public=public, final=final), mode="json")


def read_publication(session: Session, number: int) -> Results:
    if (publication := session.get(Publication, number)) is None:
        raise InputError(f"There is no publication {number}. `grader history` lists them.")
    return _JSON.validate_python(publication.results)


def differences(old: Results, new: Results) -> list[Difference]:
    """The greatest loss first."""
    before, after = ({grade.student_id: grade for grade in each.book.grades} for each in (old, new))
    found = []
    for key, grade in (before | after).items():
        was, now = _figures(before.get(key)), _figures(after.get(key))
        totals = was.pop("total", None), now.pop("total", None)
        details = [
            f"{name} {_points(was.get(name))} → {_points(now.get(name))}"
            for name in was | now
            if was.get(name) != now.get(name)
        ]
        said, says = _feedback(before.get(key)), _feedback(after.get(key))
        details += [f"{name} {said[name]} → {says[name]}" for name in said if said[name] != says[name]]
        if details or totals[0] != totals[1]:
            found.append(Difference(key, grade.student, *totals, details))
    return sorted(found, key=lambda item: (item.after or 0) - (item.before or 0))


def _figures(grade: Grade | None) -> dict[str, float | None]:
    if grade is None:
        return {}
    figures = {"total": grade.total, "submission": grade.submission, "report": grade.report, "override": grade.override}
    for kind, part in grade.parts.items():
        figures |= {f"{kind} points": part.points, f"{kind} rank": part.rank}
    return figures | {"penalties": grade.late_penalty + sum(grade.deductions.values()) or None}


def _feedback(grade: Grade | None) -> dict[str, str]:
    rubric, comment = (grade.rubric, grade.comment) if grade else ((), "")
    return {"rubric": ", ".join(map(str, rubric)) or "none", "comment": f"“{comment}”" if comment else "none"}


def _points(value: float | None) -> str:
    return "none" if value is None else f"{value:g}"
