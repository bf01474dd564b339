"""What the grader tells a student. Every code is defined once, in catalogue/."""

import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

from grader.terms import ModelName
from grader.wording.quoting import printable

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")
_MAX_FOUND = 2000


@dataclass(frozen=True)
class FindingType:
    """An error costs a score, a warning is a broken rule of form or a likely mistake, a note is information."""

    severity: Severity
    expected: str
    advice: str


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    found: str
    expected: str
    advice: str
    model: ModelName | None = None

    @property
    def message(self) -> str:
        subject = f"{self.model}: " if self.model else ""
        return subject + " ".join(part for part in (self.found, self.expected, self.advice) if part)

    def as_json(self) -> dict[str, str | None]:
        return {"code": self.code, "severity": self.severity, "model": self.model, "message": self.message}


class Rejected(Exception):
    """A stage cannot go on, for a reason that is the student's to mend."""

    def __init__(self, reason: Finding) -> None:
        super().__init__(reason.message)
        self.finding = reason


@cache
def catalogue() -> dict[str, FindingType]:
    pages = sorted((Path(__file__).parent / "catalogue").glob("*.toml"))
    return {
        code: FindingType(**entry) for page in pages for code, entry in tomllib.loads(page.read_text("utf-8")).items()
    }


def finding(code: str, found: str, model: ModelName | None = None) -> Finding:
    """`found` is a whole sentence. It may quote a student's text, so it is cut and made printable."""
    entry = catalogue()[code]
    return Finding(code, entry.severity, printable(found[:_MAX_FOUND]), entry.expected, entry.advice, model)


def by_importance(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(dict.fromkeys(findings), key=lambda item: SEVERITIES.index(item.severity))


def merged(findings: Iterable[Finding], models: Sequence[ModelName]) -> list[Finding]:
    """What was found of all the models is said once."""
    found = list(findings)

    def of_all(item: Finding) -> bool:
        return all(replace(item, model=model) in found for model in models)

    return list(dict.fromkeys(replace(item, model=None) if of_all(item) else item for item in found))
