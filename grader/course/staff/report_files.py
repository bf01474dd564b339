"""The report in a hand-in, its pages, and who handed in the very same file. For the TA."""

import threading
from collections import defaultdict
from dataclasses import dataclass, field

from cachetools import LRUCache, cached

from grader.assignment import Assignment
from grader.course.members import Member
from grader.course.staff.browsing import HAND_IN
from grader.course.store.database import Database, digest_of, get_blob
from grader.findings import Rejected
from grader.intake.archive import MB, unpack
from grader.intake.report import pictures
from grader.intake.report.reading import pick_report


@dataclass(frozen=True)
class Report:
    path: str
    """As the TA's list of files has it."""
    digest: str
    content: bytes = field(repr=False, compare=False)


def _all_that_decides(_: Database, archive: str, student: str, rules: Assignment) -> tuple[object, ...]:
    return archive, student, rules.hand_in.name, rules.limits


@cached(LRUCache(4), key=_all_that_decides, condition=threading.Condition())
def report_in(database: Database, archive: str, student: str, rules: Assignment) -> Report | None:
    """Also of a hand-in whose code failed. `student` is the ID that its files are named after."""
    with database.reading() as session:
        content = get_blob(session, archive)
    try:
        files = unpack(content, rules.limits)[0]
    except Rejected:
        return None
    name = pick_report(files, student, rules.hand_in.name)
    return Report(f"{HAND_IN}/{name}", digest_of(files[name]), files[name]) if name else None


@cached(LRUCache(1000), key=lambda report: report.digest, condition=threading.Condition())
def page_sizes(report: Report) -> list[tuple[int, int]]:
    return pictures.page_sizes(report.content)


@cached(LRUCache(64 * MB, len), key=lambda report, number: (report.digest, number), condition=threading.Condition())
def page_png(report: Report, number: int) -> bytes:
    return pictures.page_png(report.content, number)


def identical_reports(database: Database, students: list[Member], rules: Assignment) -> list[list[Member]]:
    """Each group's reports are the same, byte for byte."""
    groups = defaultdict(list)
    for student in students:
        archive = student.work.archive if student.work else None
        if archive and (digest := _digest(database, archive, student.label.partition("@")[0], rules)):
            groups[digest].append(student)
    return [group for group in groups.values() if len(group) > 1]


@cached(LRUCache(20_000), key=_all_that_decides, condition=threading.Condition())
def _digest(database: Database, archive: str, student: str, rules: Assignment) -> str | None:
    report = report_in(database, archive, student, rules)
    return report.digest if report and report.content else None
