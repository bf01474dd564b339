"""The class at a glance, for the TA."""

from collections import Counter
from collections.abc import Callable

from grader.course.results.entrants import Entrant, Work
from grader.course.results.outcomes import Status

_COMMONEST = 10
_OF_WORK: dict[str, tuple[str, Callable[[Work], object]]] = {
    "late": ("Late", lambda work: work.late),
    "days": ("Days late not entered", lambda work: work.days_late is None),
    "extended": ("Late in the LMS, perhaps within an extension", lambda work: work.in_doubt),
    "failed": ("Failed", lambda work: work.outcome.status is Status.FAILED),
    "partial": ("Partly graded", lambda work: work.outcome.status is Status.PARTIAL),
    "waiting": ("Waiting", lambda work: Status.WAITING in (work.outcome.status, work.contender)),
    "error": ("Grader errors", lambda work: Status.ERROR in (work.outcome.status, work.contender)),
    "unfollowed": ("No score, perhaps by our fault", lambda work: any(map(work.doubt, work.outcome.models))),
    "held": ("Held for review", lambda work: work.outcome.held),
    "excluded": ("Excluded", lambda work: work.outcome.excluded),
}


def groups(students: list[Entrant], has_report: bool = True) -> dict[str, tuple[str, list[Entrant]]]:
    """Sort the students into the groups of the class page, each with its title."""
    has_roster = any(student.on_roster for student in students)
    unmarked = [student for student in students if student.work and "report" not in student.marks]
    reports = {
        "unmarked": ("Report not marked", unmarked),
        "remark": ("Marked for another zip", [student for student in students if student.marked_another_zip]),
    }
    return {
        "missing": ("Missing", [student for student in students if student.work is None]),
        **{
            name: (title, [student for student in students if student.work and belongs(student.work)])
            for name, (title, belongs) in _OF_WORK.items()
        },
        "overridden": (
            "Overridden before they handed in",
            [student for student in students if student.early_overrides],
        ),
        "strangers": ("Not on the roster", [student for student in students if has_roster and not student.on_roster]),
        **(reports if has_report else {}),
    }


def commonest_findings(students: list[Entrant]) -> list[tuple[str, str, int]]:
    """List the commonest errors and warnings: the code, the severity, and how many students have it."""
    counts = Counter(
        key
        for student in students
        if student.work
        for key in {(item.code, item.severity) for item in student.work.outcome.findings if item.severity != "note"}
    )
    return [(*key, counts[key]) for key in sorted(counts, key=lambda key: (-counts[key], key))[:_COMMONEST]]
