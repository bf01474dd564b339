"""All that can be said of a zip without running it."""

from dataclasses import dataclass

from grader.assignment import Limits
from grader.findings import Finding, Rejected, by_importance, finding
from grader.intake.identity import identify
from grader.intake.packages import check_packages
from grader.intake.reading import read_handin
from grader.intake.report import read_report

_UNKNOWN = "studentID"


@dataclass(frozen=True)
class Preview:
    student: str
    about_id: list[Finding]
    findings: list[Finding]
    """Those about the ID included."""


def preview(file_name: str, archive: bytes, limits: Limits, runtime: str = "current") -> Preview:
    identity, about_id = identify(file_name, archive, limits), []
    if identity.student is None:
        found = identity.conflict or f"Neither the name {file_name} nor the files in it give a student ID."
        about_id.append(finding("student-id-missing", found))
    elif identity.conflict:
        about_id.append(finding("student-id-conflict", identity.conflict))
    student = identity.student or _UNKNOWN
    findings = quick_findings(archive, student, limits, runtime)
    return Preview(student, about_id, by_importance([*about_id, *findings]))


def quick_findings(archive: bytes, student: str, limits: Limits, runtime: str | None = None) -> list[Finding]:
    """With a runtime, the imports are checked against it too."""
    try:
        handin = read_handin(archive, student, limits)
    except Rejected as rejection:
        return [rejection.finding]
    packages = check_packages(handin, runtime) if runtime else []
    return by_importance([*handin.findings, *packages, *read_report(handin.files, student, thorough=False)[1]])
