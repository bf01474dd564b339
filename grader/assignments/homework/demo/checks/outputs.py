"""This module finds the homework's output files among those that one call wrote."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from grader.assignments.homework.config import HomeworkLimits
from grader.assignments.homework.names import MODEL_NAMES, Names, Output
from grader.findings import Finding, Rejected, finding
from grader.sandbox.client.replies import FolderEntry
from grader.terms import ModelName

_AFTER_THE_NAME = r".*[_ -](mlp|lstm)([_ -](?P<table>data|labels?)\.csv|\.csv|[_ -]model\.h5)"
# Other names that still leave no doubt, from the nearest to the loosest.
_LOOSE: dict[Output, tuple[str, ...]] = {
    "data": (r".*{model}[_ -]?data\.csv", r".*data[_ -]?{model}\.csv"),
    "labels": (r".*{model}[_ -]?labels?\.csv", r".*labels?[_ -]?{model}\.csv"),
    "report": (r".*{model}\.csv", r".*{model}[_ -]?(report|results?|model)\.csv"),
    "model": (r".*{model}[_ -]?model\.(h5|hdf5)", r".*{model}.*\.(h5|hdf5)", r".*\.(h5|hdf5)"),
}


def as_output(path: str, names: Names) -> re.Match[str] | None:
    return re.fullmatch(names.assignment + _AFTER_THE_NAME, PurePosixPath(path).name, re.IGNORECASE)


def _find(changed: Sequence[FolderEntry], names: Names, model: ModelName, output: Output) -> FolderEntry | None:
    expected = names.output(model, output)
    if exact := [entry for entry in changed if entry.path == expected]:
        return exact[0]
    other = next(name for name in MODEL_NAMES if name != model).lower()
    given = re.compile(f"{re.escape(names.student)}|{names.assignment}_", re.IGNORECASE)
    candidates = [entry for entry in changed if other not in given.sub("", entry.path).lower()]
    for pattern in (re.escape(expected), *(loose.format(model=model) for loose in _LOOSE[output])):
        matches = [
            entry for entry in candidates if re.fullmatch(pattern, PurePosixPath(entry.path).name, re.IGNORECASE)
        ]
        if matches:
            return matches[0] if len(matches) == 1 else None
    return None


def has_own_name(changed: Sequence[FolderEntry], names: Names, model: ModelName) -> bool:
    """Say whether the saved model is there under the homework's name, and so is not some checkpoint."""
    entry = _find(changed, names, model, "model")
    return entry is not None and entry.size > 0 and bool(as_output(entry.path, names))


def models_with_tables(changed: Sequence[FolderEntry], names: Names) -> list[ModelName]:
    return [
        model
        for model in MODEL_NAMES
        if _find(changed, names, model, "data") and _find(changed, names, model, "labels")
    ]


def require(
    changed: Sequence[FolderEntry], names: Names, model: ModelName, output: Output, limits: HomeworkLimits
) -> tuple[str, list[Finding]]:
    expected, entry = names.output(model, output), _find(changed, names, model, output)
    if entry is None:
        mode = "Preprocessing" if output in ("data", "labels") else "Train"
        others = ", ".join([entry.path for entry in changed if entry.nature != "folder"][:8]) or "no file"
        raise Rejected(finding("output-missing", f"{mode} mode did not write {expected}. It wrote {others}.", model))
    if entry.nature != "file":
        raise Rejected(finding("output-not-regular", f"{entry.path} is a {entry.nature}.", model))
    if entry.size > limits.output_mb << 20:
        found = f"{entry.path} has {entry.size >> 20} MB, and the limit is {limits.output_mb} MB."
        raise Rejected(finding("output-too-large", found, model))
    # The ID in the zip's name may be in either case, so its case here is no mistake.
    if entry.path in (expected, names._replace(student=names.student.upper()).output(model, output)):
        return entry.path, []
    return entry.path, [finding("output-misnamed", f"{entry.path} was used in place of {expected}.", model)]


def to_leave_out(
    entries: Sequence[FolderEntry], names: Names, limits: HomeworkLimits
) -> tuple[list[str], list[Finding]]:
    """Return what the frozen folder goes without: the tables, which every call writes anew, and any excess."""
    files = sorted((entry for entry in entries if entry.nature == "file"), key=lambda entry: entry.size)
    tables = [entry for entry in files if (name := as_output(entry.path, names)) and name["table"]]
    size, excess = 0, []
    for entry in files:
        size += 0 if entry in tables else entry.size
        if size > limits.unpacked_mb << 20:
            excess.append(entry.path)
    found = (
        f"After training, your folder was larger than {limits.unpacked_mb} MB, so these were not kept: "
        f"{', '.join(excess[-5:])}."
    )
    return [entry.path for entry in tables] + excess, [finding("folder-too-large", found)] if excess else []
