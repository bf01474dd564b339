"""Reads a script, a notebook or a helper module as cells of Python 3."""

import ast
import json
import posixpath
import re
from dataclasses import dataclass, field
from functools import cached_property

from grader.intake import magics, python2, syntax
from grader.intake.handin import Cell

MAX_CODE = 1_000_000
"""One file may hold so many characters of code. Parsing takes a hundred times that in memory."""
MAX_PYTHON2 = 200_000
_MAX_MAGIC_EFFORT = 3_000_000
_MAX_CELLS = 2000
_MAX_NOTEBOOK_VALUES = 2_000_000
_BINDERS = (ast.Import, ast.ImportFrom, ast.ClassDef, ast.Try)


@dataclass(frozen=True)
class Broken:
    """This code cannot run, and `reason` says why."""

    reason: str
    text: str = ""
    """It is empty where the whole file is unreadable."""
    position: int = 0
    """So many working cells come before it."""


@dataclass
class SourceFile:
    path: str
    typed: list[Cell] = field(default_factory=list)
    """These cells parse on Python 2 or 3, and their magics are turned into Python."""
    cells: list[Cell] = field(default_factory=list)
    broken: list[Broken] = field(default_factory=list)
    written: dict[str, str] = field(default_factory=dict)
    """The notebook makes these modules with %%writefile."""
    size: int = 0
    kernel: str = ""
    """A notebook names this major version of Python."""
    python2: bool = False
    """It is true if the file itself shows that it is Python 2."""

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def is_notebook(self) -> bool:
        return self.path.lower().endswith(".ipynb")

    @cached_property
    def trees(self) -> list[ast.Module]:
        return [syntax.parse(cell.source) for cell in self.cells]

    def from_python2(self) -> list[Cell] | None:
        """Convert the cells, or return None if they cannot be Python 2. The caller decides whether they are."""
        futures = python2.futures_in("\n".join(cell.source for cell in self.typed))
        unconverted = (syntax.parse(cell.source) for cell in self.typed if syntax.parses(cell.source))
        if python2.ruled_out(unconverted, futures):
            return None
        cells = []
        for cell in self.typed:
            text = magics.unwrap_line_magics(cell.source) if syntax.parses(cell.source) else cell.source
            converted = python2.convert(text, futures, meaning=True)
            if converted is None:
                return None
            cells.append(Cell(cell.place, magics.unwrap_line_magics(converted)))
        return cells


def read_source(path: str, content: bytes) -> SourceFile:
    source = SourceFile(path)
    try:
        if source.is_notebook:
            cells, kernel = notebook_cells(source.name, content)
        else:
            cells, kernel = _script(source.name, content), ""
        if sum(len(cell.source) for cell in cells) > MAX_CODE or len(cells) > _MAX_CELLS:
            raise ValueError(f"it holds more than {MAX_CODE:,} characters or {_MAX_CELLS} cells of code")
    except (ValueError, LookupError, SyntaxError, RecursionError) as error:
        source.broken.append(Broken(f"{source.name} cannot be read: {error}."))
        return source

    source.kernel, source.size = kernel, sum(len(cell.source) for cell in cells)
    effort_left = _MAX_MAGIC_EFFORT
    futures = python2.futures_in("\n".join(cell.source for cell in cells))
    for cell in cells:
        if written := magics.written_file(cell.source):
            source.written[written[0]] = written[1]
        text = magics.without_cell_magic(cell.source) if source.is_notebook else cell.source
        if not syntax.parses(text):
            effort_left -= magics.effort(text)
            text = magics.as_python(text) if effort_left >= 0 else text
        try:
            syntax.parse(text)
            runnable = text
        except SyntaxError as error:
            converted = python2.convert(text, futures, meaning=False) if source.size <= MAX_PYTHON2 else None
            if converted is None:
                source.broken.append(
                    Broken(syntax.describe(_likelier(error, text), cell.place), text, len(source.cells))
                )
                continue
            runnable = converted
            # One stray `print x` that failed in a Python 3 notebook says nothing of the other cells.
            source.python2 |= kernel != "3" or "def " in text
        source.typed.append(Cell(cell.place, text))
        source.cells.append(Cell(cell.place, magics.unwrap_line_magics(runnable)))
    source.python2 |= kernel == "2" or python2.uses_its_names(_in_use(source))
    return source


def _in_use(source: SourceFile) -> list[ast.stmt]:
    """Leaves out what may never have run: an uncalled function, and a Python 3 notebook's loose statements."""
    statements = [node for tree in source.trees for node in tree.body]
    functions = {node.name for node in statements if isinstance(node, ast.FunctionDef)}
    demos = {name for name in functions if "demo" in name.lower()}
    used = demos | {node.id for node in syntax.nodes(statements) if isinstance(node, ast.Name)} if demos else functions
    return [
        node
        for node in statements
        if (
            node.name in used
            if isinstance(node, ast.FunctionDef)
            else source.kernel != "3" or isinstance(node, _BINDERS)
        )
    ]


def _likelier(error: SyntaxError, text: str) -> SyntaxError:
    """In Python 2 code with a mistake, the first print statement is not the mistake."""
    try:
        syntax.parse(re.sub(r"(?m)^([ \t]*)print +(?=[\w'\"])", r"\1_ = ", text))
    except SyntaxError as other:
        return other
    return error


def _script(name: str, content: bytes) -> list[Cell]:
    text = syntax.decode(content[: 4 * MAX_CODE + 4])
    if "\0" in text:
        raise ValueError("it is UTF-16 or not text at all, and Python needs it saved as UTF-8")
    return [Cell(name, text)] if len(text) > MAX_CODE else magics.split_exported(Cell(name, text))


def notebook_cells(name: str, content: bytes) -> tuple[list[Cell], str]:
    """Return the code cells, numbered among all cells, and the major version of Python that the notebook names."""
    if sum(map(content.count, (b",", b"[", b"{"))) > _MAX_NOTEBOOK_VALUES:
        raise ValueError("its saved outputs are too large; clear them")
    try:
        book = json.loads(content.decode("utf-8-sig", "replace"), strict=False)
        # Format 3 keeps its cells in worksheets, and their text under "input".
        entries = book["cells"] if "cells" in book else [c for sheet in book["worksheets"] for c in sheet["cells"]]
        texts = [
            (number, "".join(entry.get("source") or entry.get("input") or ""))
            for number, entry in enumerate(entries, 1)
            if entry["cell_type"].lower() == "code"
        ]
        about = book.get("metadata") or {}
        version = about.get("language_info", {}).get("version") or about.get("kernelspec", {}).get("name", "")
    except (json.JSONDecodeError, KeyError, TypeError, AttributeError) as error:
        raise ValueError("it is not a Jupyter notebook, or it is cut off or damaged") from error
    cells = [
        Cell(f"{name}, cell {number}", re.sub(r"\r\n?", "\n", text.encode("utf-8", "replace").decode()))
        for number, text in texts
        if text.strip()
    ]
    return cells, str(version).removeprefix("python")[:1]
