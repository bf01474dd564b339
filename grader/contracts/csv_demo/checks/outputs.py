"""Finds the homework's output files among those that one call wrote."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from grader.assignment import Limits
from grader.findings import Finding, Rejected, finding
from grader.presets.homework.names import KINDS, Output, output_name
from grader.remote.replies import Entry
from grader.terms import Kind

_OUTPUT = re.compile(r"hw4.*[_ -](mlp|lstm)([_ -](?P<table>data|labels?)\.csv|\.csv|[_ -]model\.h5)", re.IGNORECASE)
# Other names that still leave no doubt, from the nearest to the loosest.
_LOOSE: dict[Output, tuple[str, ...]] = {
    "data": (r".*{kind}[_ -]?data\.csv", r".*data[_ -]?{kind}\.csv"),
    "labels": (r".*{kind}[_ -]?labels?\.csv", r".*labels?[_ -]?{kind}\.csv"),
    "report": (r".*{kind}\.csv", r".*{kind}[_ -]?(report|results?|model)\.csv"),
    "model": (r".*{kind}[_ -]?model\.(h5|hdf5)", r".*{kind}.*\.(h5|hdf5)", r".*\.(h5|hdf5)"),
}


def is_output(path: str) -> bool:
    return _OUTPUT.fullmatch(PurePosixPath(path).name) is not None


def _find(changed: Sequence[Entry], student: str, kind: Kind, output: Output) -> Entry | None:
    expected = output_name(student, kind, output)
    if exact := [entry for entry in changed if entry.path == expected]:
        return exact[0]
    other = next(name for name in KINDS if name != kind).lower()
    candidates = [entry for entry in changed if other not in entry.path.lower().replace(student.lower(), "")]
    for pattern in (re.escape(expected), *(loose.format(kind=kind) for loose in _LOOSE[output])):
        matches = [
            entry for entry in candidates if re.fullmatch(pattern, PurePosixPath(entry.path).name, re.IGNORECASE)
        ]
        if matches:
            return matches[0] if len(matches) == 1 else None
    return None


def has_own_name(changed: Sequence[Entry], student: str, kind: Kind, output: Output) -> bool:
    """Whether the output is there under the homework's name, and so is not some checkpoint."""
    entry = _find(changed, student, kind, output)
    return entry is not None and entry.size > 0 and is_output(entry.path)


def kinds_with_tables(changed: Sequence[Entry], student: str) -> list[Kind]:
    return [kind for kind in KINDS if _find(changed, student, kind, "data") and _find(changed, student, kind, "labels")]


def require(
    changed: Sequence[Entry], student: str, kind: Kind, output: Output, limits: Limits
) -> tuple[str, list[Finding]]:
    expected, entry = output_name(student, kind, output), _find(changed, student, kind, output)
    if entry is None:
        mode = "Preprocessing" if output in ("data", "labels") else "Train"
        others = ", ".join([entry.path for entry in changed if entry.nature != "folder"][:8]) or "no file"
        raise Rejected(finding("output-missing", f"{mode} mode did not write {expected}. It wrote {others}.", kind))
    if entry.nature != "file":
        raise Rejected(finding("output-not-regular", f"{entry.path} is a {entry.nature}.", kind))
    if entry.size > limits.output_mb << 20:
        found = f"{entry.path} has {entry.size >> 20} MB, and the limit is {limits.output_mb} MB."
        raise Rejected(finding("output-too-large", found, kind))
    # The ID in the zip's name may be in either case, so its case here is no mistake.
    if entry.path.replace(student.upper(), student) == expected:
        return entry.path, []
    return entry.path, [finding("output-misnamed", f"{entry.path} was taken for {expected}.", kind)]


def to_leave_out(entries: Sequence[Entry], limits: Limits) -> tuple[list[str], list[Finding]]:
    """The files that the frozen folder goes without: the tables, which every call writes anew, and any excess."""
    files = sorted((entry for entry in entries if entry.nature == "file"), key=lambda entry: entry.size)
    tables = [entry for entry in files if (name := _OUTPUT.fullmatch(PurePosixPath(entry.path).name)) and name["table"]]
    size, excess = 0, []
    for entry in files:
        size += 0 if entry in tables else entry.size
        if size > limits.unpacked_mb << 20:
            excess.append(entry.path)
    found = (
        f"After training your folder passed {limits.unpacked_mb} MB, so these were not kept: {', '.join(excess[-5:])}."
    )
    return [entry.path for entry in tables] + excess, [finding("folder-too-large", found)] if excess else []
