"""All that can be said of a zip without running it."""

from dataclasses import dataclass

from grader.assignment import Assignment
from grader.findings import Finding, Rejected, by_importance, finding
from grader.intake.identity import identify
from grader.intake.packages import check_packages
from grader.intake.report import read_report
from grader.pipeline.registry import read_handin

_UNKNOWN = "studentID"


@dataclass(frozen=True)
class Preview:
    student: str
    about_id: list[Finding]
    findings: list[Finding]
    """Those about the ID included."""


def preview(file_name: str, archive: bytes, rules: Assignment) -> Preview:
    identity, about_id = identify(file_name, archive, rules), []
    if identity.student is None:
        found = identity.conflict or f"Neither the name {file_name} nor the files in it give a student ID."
        about_id.append(finding("student-id-missing", found))
    elif identity.conflict:
        about_id.append(finding("student-id-conflict", identity.conflict))
    student = identity.student or _UNKNOWN
    findings = quick_findings(archive, student, rules)
    return Preview(student, about_id, by_importance([*about_id, *findings]))


def quick_findings(archive: bytes, student: str, rules: Assignment) -> list[Finding]:
    try:
        handin = read_handin(archive, student, rules)
    except Rejected as rejection:
        return [rejection.finding]
    packages = check_packages(handin, rules.training)
    _, about_report = read_report(handin.files, student, rules, thorough=False)
    return by_importance([*handin.findings, *packages, *about_report])
