"""Each preset's contract. They are loaded by name, so that reading a zip loads nothing that runs one."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from grader.assignment import Assignment
from grader.intake.handin import HandIn

if TYPE_CHECKING:
    from grader.contracts.contract import Contract

_CONTRACTS = {
    "homework": "grader.contracts.csv_demo",
    "series": "grader.contracts.plain",
}


def contract_of(rules: Assignment) -> "Contract[Any]":
    found: Contract[Any] = resolve_name(f"{_CONTRACTS[rules.preset]}.contract:CONTRACT")
    return found


def read_handin(archive: bytes, student: str, rules: Assignment) -> HandIn:
    found: HandIn = resolve_name(f"{_CONTRACTS[rules.preset]}.reading:read_handin")(archive, student, rules)
    return found
