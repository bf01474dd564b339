"""Recognises a starter's code, whatever its ID, comments and layout. What is in doubt is the student's own work."""

import ast
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from grader.findings import Finding, finding
from grader.intake import syntax
from grader.intake.archive import CODE
from grader.intake.assembling import assemble
from grader.intake.sources import read_source

_DATA = "data:"
_PLACEHOLDER = "studentID"
_DEMO = re.compile(r"[a-z0-9]+_\w+_demo", re.IGNORECASE)
_HOLDS_THE_ID = re.compile(r"student(_?id)?", re.IGNORECASE)
_NO_INPUT = re.compile(
    r"\..*|readme.*|assignment\.toml|.*\.(py|pyc|ipynb|md|pdf|tex|tplx|bib|docx|html|png|jpg|whl)", re.IGNORECASE
)


def marks_of(files: Mapping[str, bytes]) -> tuple[str, ...]:
    """Return a digest for each script or notebook with the modules that it imports, and one for each data file.

    Leave the training file out, since the grader supplies its own.
    """
    sources = (read_source(path, content) for path, content in files.items() if path.lower().endswith(CODE))
    programs = [_statements(assemble(dict(files), source, [], "").trees) for source in sources]
    data = {path for path in files if not _NO_INPUT.fullmatch(PurePosixPath(path).name)}
    data.update(path for program in programs for path in _named_in(program, files))
    marks = {_digest(_spelled(program, _PLACEHOLDER)) for program in programs if program}
    return tuple(sorted(marks | _data_marks(data, files))) if marks else ()


def check_is_own_work(
    trees: Iterable[ast.Module], marks: Sequence[str], files: Mapping[str, bytes], student: str
) -> list[Finding]:
    """`trees` are the program's and its helpers'. `files` are the zip's, without the training file."""
    statements = _statements(trees)
    with suppress(RecursionError, ValueError):  # No starter has what cannot be spelled out.
        if (
            marks
            and any(_digest(_spelled(code, student)) in marks for code in (statements, _in_use(statements)))
            and _data_marks(_named_in(statements, files), files) <= set(marks)
            and {mark for mark in marks if mark.startswith(_DATA)} <= _data_marks(files, files)
        ):
            return [finding("starter-kit", "The code is the starter kit's, unchanged.")]
    return []


def _statements(trees: Iterable[ast.Module]) -> list[ast.stmt]:
    return [statement for tree in trees for statement in tree.body if not _does_nothing(statement)]


def _does_nothing(node: object) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Expr(ast.Call(ast.Name("print"), arguments, [])):
            return all(isinstance(argument, ast.Constant) for argument in arguments)
    return False


def _in_use(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Leave out the functions, constants and libraries whose names stand nowhere else."""
    mentions = Counter(word for text in _texts(statements) for word in re.findall(r"\w+", text))

    def is_idle(statement: ast.stmt) -> bool:
        match statement:
            case (
                ast.FunctionDef(name, decorator_list=[])
                | ast.Assign([ast.Name(name)], ast.Constant())
                | ast.Import([ast.alias(_, str(name)) | ast.alias(name, None)])
            ):
                # The grader calls a demo function, and Python the names between underscores.
                return mentions[name] == 1 and "demo" not in name.lower() and not name.startswith("__")
        return False

    return [statement for statement in statements if not is_idle(statement)]


def _texts(statements: list[ast.stmt]) -> Iterator[str]:
    """Yield every name and string."""
    return (value for node in syntax.nodes(statements) for _, value in ast.iter_fields(node) if isinstance(value, str))


def _named_in(statements: list[ast.stmt], paths: Iterable[str]) -> list[str]:
    """Return the files that a string names, whether to be opened or imported."""
    strings = (node.value for node in syntax.nodes(statements) if isinstance(node, ast.Constant))
    names = {re.split(r"[/\\]", text)[-1].lower() for text in strings if isinstance(text, str)}
    names |= {f"{name.rpartition('.')[2]}.py" for name in names}
    return [path for path in paths if PurePosixPath(path).name.lower() in names]


def _data_marks(paths: Iterable[str], files: Mapping[str, bytes]) -> set[str]:
    return {_DATA + _digest(f"{PurePosixPath(path).name} {hashlib.sha256(files[path]).hexdigest()}") for path in paths}


def _spelled(node: object, student: str) -> str:
    """ast.dump and ast.unparse change with Python's version. So do the empty fields, which are left out."""
    match node:
        case list():
            return f"[{','.join(_spelled(item, student) for item in node if not _does_nothing(item))}]"
        case ast.Assign([ast.Name(name)], ast.Constant(str())) if _HOLDS_THE_ID.fullmatch(name):
            return name
        case ast.JoinedStr(parts):
            return "f" + _spelled([part for part in parts if getattr(part, "value", None) != ""], student)
        case ast.AST():
            fields = sorted((name, value) for name, value in ast.iter_fields(node) if value not in (None, []))
            fields = [field for field in fields if field[0] != "kind"]  # The u of u"text".
            return f"{type(node).__name__}({','.join(f'{name}={_spelled(value, student)}' for name, value in fields)})"
        case str() if _DEMO.fullmatch(node):
            return "demo"
        case str():
            return ascii(re.sub(rf"(?i)(?<![a-z0-9])({re.escape(student)}|{_PLACEHOLDER})(?![a-z0-9])", "<id>", node))
    return ascii(node)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:12]
