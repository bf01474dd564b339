"""Finds the file and the function to run."""

import ast
import posixpath
import re
from dataclasses import dataclass, replace
from enum import IntEnum

from grader.findings import Finding, Rejected, finding
from grader.intake import syntax
from grader.intake.archive import CODE
from grader.intake.identity import id_in_name, starts_with_assignment
from grader.intake.sources import MAX_CODE, Source, read_source
from grader.presets.homework.names import Names
from grader.wording.plural import listed

PARAMETERS = ("in_x", "in_y", "mode", "model_type", "header")
_MAX_FILES_READ = 12
_MENTION = re.compile(rb"demo|model_type", re.IGNORECASE)


class Match(IntEnum):
    """How close a name is to the homework's, best first."""

    EXACT = 0
    OTHER_CASE = 1
    OTHER_ID = 2
    NEAR = 3
    BY_PARAMETERS = 4


@dataclass(frozen=True)
class Demo:
    source: Source
    name: str
    match: Match
    definition: ast.FunctionDef | None
    """None where the name is imported or assigned."""


def find_demo(files: dict[str, bytes], names: Names) -> tuple[Demo, list[Source], list[Finding]]:
    """The demo function, the files that were read in looking for it, and what to say of the choice."""

    def preference(path: str) -> tuple[int, bool, bool, int, str]:
        stem = posixpath.splitext(posixpath.basename(path))[0].lower()
        is_theirs = id_in_name(path, names.assignment, exactly=True) == names.student.lower()
        named = 0 if stem == names.stem.lower() else 1 if is_theirs else 2
        is_other = not starts_with_assignment(stem, names.assignment)
        return named, is_other, not path.lower().endswith(".py"), path.count("/"), path

    code = sorted((path for path in files if path.lower().endswith(CODE)), key=preference)
    likely = [path for path in code if preference(path)[0] == 0 or _MENTION.search(files[path])] or code[:1]
    sources: list[Source] = []
    for path in likely[:_MAX_FILES_READ]:
        if sum(source.size for source in sources) < MAX_CODE:
            sources.append(read_source(path, files[path]))
    own = {source.name: _demo_in(source, names) for source in reversed(sources)}
    demos = [demo for source in sources if (demo := _demo_in(source, names) or _starred_in(source, own))]
    if not demos:
        raise Rejected(_why_none(sources, code, names))
    # A file with the homework's name wins even with a near miss: the others are likely drafts.
    chosen = min(demos, key=lambda demo: (preference(demo.source.path)[0], demo.match > Match.NEAR))
    _refuse_stale(chosen)

    notes = []
    first = sources[0]
    if first is not chosen.source and not first.is_notebook and preference(first.path)[0] == 0:
        cause = first.broken[0].reason if first.broken else f"{first.name} has no demo function."
        notes.append(finding("script-unusable", f"{cause} {chosen.source.name} was run instead."))
    notebook = next((demo.source for demo in demos if demo.source.is_notebook), None)
    if notebook and not chosen.source.is_notebook and (changed := _differences(chosen.source, notebook)):
        found = f"{chosen.source.name} and {notebook.name} differ in {listed(changed)}. The script counts."
        notes.append(finding("script-differs", found))
    return chosen, sources, notes


def parameters(definition: ast.FunctionDef) -> list[str]:
    arguments = definition.args
    return [argument.arg for argument in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]


def _demo_in(source: Source, names: Names) -> Demo | None:
    bound: dict[str, ast.FunctionDef | None] = {}
    for node in (node for tree in source.trees for node in syntax.top_level(tree)):
        if isinstance(node, ast.FunctionDef):
            bound[node.name] = node
        elif isinstance(node, ast.ImportFrom):
            bound |= {alias.asname or alias.name: None for alias in node.names}
        elif isinstance(node, ast.Assign):
            bound |= {target.id: None for target in node.targets if isinstance(target, ast.Name)}
    demos = [
        Demo(source, name, match, definition)
        for name, definition in reversed(bound.items())
        if (match := _match(name, definition, names)) is not None
    ]
    return min(demos, key=lambda demo: demo.match, default=None)


def _starred_in(source: Source, demos: dict[str, Demo | None]) -> Demo | None:
    """The demo function that `from helper import *` brings."""
    for name in (name for node in syntax.nodes(source.trees) for name in syntax.imported(node)):
        if name.endswith(".*") and (demo := demos.get(f"{name.split('.')[-2]}.py")):
            return replace(demo, source=source)
    return None


def _match(name: str, definition: ast.FunctionDef | None, names: Names) -> Match | None:
    if name == names.demo:
        return Match.EXACT
    if name.lower() == names.demo.lower():
        return Match.OTHER_CASE
    if re.fullmatch(rf"{names.assignment}_\w+_demo", name, re.IGNORECASE):
        return Match.OTHER_ID
    if definition is None:
        return None
    takes = [parameter.lower() for parameter in parameters(definition)]
    is_alike = "demo" in name.lower() or names.assignment in name.lower().replace("_", "")
    if is_alike and ("mode" in takes or len(takes) >= 4 or definition.args.kwarg):
        return Match.NEAR
    return Match.BY_PARAMETERS if {"mode", "model_type"} <= set(takes) and len(takes) >= 4 else None


def _refuse_stale(demo: Demo) -> None:
    """Where the last version of the function does not parse, an earlier draft must not be graded in its place."""
    versions = [broken for broken in demo.source.broken if f"def {demo.name}" in broken.text]
    if versions and not any(f"def {demo.name}" in cell.source for cell in demo.source.cells[versions[-1].position :]):
        raise Rejected(finding("code-unreadable", f"{versions[-1].reason} The demo function cannot be loaded."))


def _why_none(sources: list[Source], code: list[str], names: Names) -> Finding:
    for source in sources:
        for broken in source.broken:
            if not (source.is_notebook and broken.text) or "demo" in broken.text.lower():
                return finding("code-unreadable", f"{broken.reason} The demo function cannot be loaded.")
    where = f"in {listed(code)}" if code else "since the zip holds no .py or .ipynb file"
    return finding("demo-missing", f"No function {names.demo} was found {where}.")


def _differences(script: Source, notebook: Source) -> list[str]:
    """The functions, classes and constants that both define, but not alike. Experiments may differ freely."""

    def definitions(source: Source) -> dict[str, list[ast.AST]]:
        found: dict[str, list[ast.AST]] = {}
        for node in (node for tree in source.trees for node in tree.body):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                found[node.name] = [node]
            elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Constant):
                found[syntax.dotted(node.targets[0])] = [node.value]
        return found

    def shape(trees: list[ast.AST]) -> list[object]:
        return [
            (type(node), [value for _, value in ast.iter_fields(node) if not isinstance(value, ast.AST | list)])
            for node in syntax.nodes(trees)
        ]

    ours, theirs = definitions(script), definitions(notebook)
    return [
        name for name in ours.keys() & theirs.keys() if name.isidentifier() and shape(ours[name]) != shape(theirs[name])
    ]
