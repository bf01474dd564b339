"""Recognises the starter kit's code, whatever its ID, comments and layout."""

import ast
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.resources import files

from grader.findings import Finding, finding
from grader.intake import syntax

_ID = re.compile(r"hw4_\w*?_demo", re.IGNORECASE)
_READING = re.compile(r"pd\.read_csv\(in_x.*?\)\.iloc\[:, \d+\]")
"""Each course's kit reads its own training file."""


def check_is_own_work(trees: Iterable[ast.Module]) -> list[Finding]:
    """What is added beside the kit's code, and binds none of its names, changes nothing in it."""
    names, definitions = _kit()
    statements = [statement for tree in trees for statement in tree.body]
    with suppress(RecursionError, ValueError):  # The kit has nothing that cannot be spelled out again.
        if _definitions(statements, names) == definitions and not any(
            _replaces_by_import(it, names) for it in statements
        ):
            return [finding("starter-kit", "The code is the starter kit's, unchanged.")]
    return []


@cache
def _kit() -> tuple[frozenset[str], set[str]]:
    template = files("grader").joinpath("presets/homework/templates/skeleton.py.j2").read_text("utf-8")
    body = syntax.parse(template.replace("<<id>>", "id").replace("<<read_prices>>", "prices")).body
    own = [statement for statement in body if isinstance(statement, ast.Assign | ast.FunctionDef)]
    names = frozenset(
        {name for statement in own for name in _bound(statement)} - {"STUDENT"} | {"Dense", "LSTM", "Model"}
    )
    return names, _definitions(own, names)


def _definitions(statements: Iterable[ast.stmt], names: frozenset[str]) -> set[str]:
    return {_spelled(statement) for statement in statements if names & _bound(statement)}


def _bound(statement: ast.AST) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {_ID.sub("demo", statement.name)}
    if isinstance(statement, ast.Name) and not isinstance(statement.ctx, ast.Load):
        return {_ID.sub("demo", statement.id)}
    return {name for child in ast.iter_child_nodes(statement) for name in _bound(child)}


def _replaces_by_import(statement: ast.stmt, names: frozenset[str]) -> bool:
    if not isinstance(statement, ast.ImportFrom):
        return False
    is_keras = "keras" in (statement.module or "")
    return any(alias.asname in names or (alias.name in {"*", *names} and not is_keras) for alias in statement.names)


def _spelled(statement: ast.stmt) -> str:
    """Without the strings that stand alone, which are comments."""
    lines = [line for line in ast.unparse(statement).splitlines() if line.strip()]
    code = re.sub(r"(?ms)^\s*(\"\"\".*?\"\"\"|'[^\n]*')$\n?", "", "\n".join(lines))
    return _READING.sub("prices", _ID.sub("demo", code)).strip()
