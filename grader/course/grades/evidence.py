"""What a grade rests on, apart from the ranks: each student's counted submission and the TA's marks."""

from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import and_, select, true
from sqlalchemy.orm import Session, selectinload

from grader.course.grades.late_entries import days_late_by_student
from grader.course.store.tables import Entry, Exclusion, Job, ManualMark, MarkItem, Student, Submission
from grader.findings import Finding, by_importance, finding
from grader.homework import Kind, Part


@dataclass(frozen=True)
class Evidence:
    student: Student
    submission: Submission | None
    job: Job | None
    marks: dict[MarkItem, ManualMark]
    exclusions: dict[Kind, str]
    days_late: int

    def findings(self, up_to: Part) -> list[Finding]:
        found = []
        if self.submission and self.submission.refusal:
            found.append(finding("zip-too-large", self.submission.refusal))
        if self.job and self.job.preparation:
            found += [Finding(**fields) for fields in self.job.preparation.outcome["findings"]]
            walks = [self.job.public_walk, self.job.private_walk if up_to == "private" else None]
            found += [item for walk in walks if walk for item in walk.read_findings()]
        return by_importance(found)


def read_evidence(session: Session, edition_key: str, only: int | None = None) -> list[Evidence]:
    """Of everyone who is on the roster, has handed in or has a mark, or of `only` that student."""
    marks: dict[int, dict[MarkItem, ManualMark]] = defaultdict(dict)
    for mark in session.scalars(select(ManualMark)):
        marks[mark.student_id][mark.item] = mark
    exclusions: dict[int, dict[Kind, str]] = defaultdict(dict)
    for exclusion in session.scalars(select(Exclusion)):
        exclusions[exclusion.submission_id][exclusion.kind] = exclusion.reason
    days_late = days_late_by_student(session, only)
    rows = session.execute(
        select(Student, Submission, Job)
        .select_from(Student)
        .outerjoin(Entry, Entry.student_id == Student.id)
        .outerjoin(Submission, Submission.id == Entry.submission_id)
        .outerjoin(Job, and_(Job.submission_id == Submission.id, Job.edition_key == edition_key))
        .where(~Student.is_reference, true() if only is None else Student.id == only)
        .options(*map(selectinload, (Job.preparation, Job.public_walk, Job.private_walk)))
        .order_by(Student.folded_name)
    )
    return [
        Evidence(
            student,
            submission,
            job,
            marks[student.id],
            exclusions[submission.id] if submission else {},
            days_late.get(student.id, 0),
        )
        for student, submission, job in rows
        if submission or student.on_roster or marks[student.id]
    ]
