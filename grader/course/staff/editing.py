"""An instructor's edit of the settings. It goes into assignment.toml, and is put in force as an edit by hand is."""

import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from tomlkit.exceptions import TOMLKitError

from grader.assignments.registry import parse_config
from grader.config import AssignmentConfig
from grader.course.changes import Change, changing
from grader.course.folder import ASSIGNMENT, AssignmentFolder
from grader.course.people.previewing import OutdatedError
from grader.course.settings.edits import edits_of
from grader.course.settings.effects import Effects, effects_of
from grader.course.settings.fields import RefusedValues, Setting, settings_of, with_typed
from grader.course.settings.rewriting import rewritten
from grader.course.store.state import config_in_force, note_trouble, trouble
from grader.course.tasks.pins import with_pins
from grader.errors import InputError
from grader.files.atomic import atomic_write

_OUTDATED = "Nothing was changed, because the settings or the class have changed since the preview."


@dataclass(frozen=True)
class Proposal:
    before: bytes
    after: bytes
    """The file as it is, and as it would be."""
    config: AssignmentConfig
    changes: list[tuple[Setting, Setting]]
    left_over: list[str]
    """What a refused edit by hand has left in the file. It comes into force too."""
    effects: Effects


def propose(assignment: AssignmentFolder, typed: Mapping[str, str]) -> Proposal | None:
    """Work out what it would do to give these settings the typed values. Return None if they have them."""
    with suppress(InputError, OSError):
        assignment.sync()  # An edit by hand is not put down to the instructor. This one may mend one that is refused.
    before = _content(assignment)
    old = assignment.config_as_written()
    config = with_typed(old, typed)
    if not _changes(old, config):
        return None
    try:
        config = with_pins(config)  # It may use the network, so no lock is held.
    except InputError as error:
        raise RefusedValues({"training.packages": str(error)}) from error
    changes = _changes(old, config)
    after = _written(before, config, [new for _, new in changes])
    is_refused = trouble(assignment.database, "refused_edit")
    left_over = list(edits_of(config_in_force(assignment.database), config)) if is_refused else []
    try:
        effects = effects_of(assignment.database, _edit(assignment, config))
    except InputError as error:
        if len(typed) > 1 or is_refused:
            raise InputError(f"Nothing was changed. {error}") from error
        raise RefusedValues(dict.fromkeys(typed, str(error))) from error
    return Proposal(before, after, config, changes, left_over, effects)


def adopt(assignment: AssignmentFolder, proposal: Proposal, by: str) -> None:
    """Carry out a proposal, if it still does just what its preview said."""
    edit = _edit(assignment, proposal.config)
    if effects_of(assignment.database, edit) != proposal.effects:
        raise OutdatedError(_OUTDATED)
    with changing(assignment.database, by) as change:
        edit(change)
        if _content(assignment) != proposal.before:
            raise OutdatedError(_OUTDATED)
        # The file is the master. If it cannot be written, nothing changes, and once it is, the watch would take it.
        try:
            with atomic_write(assignment.folder / ASSIGNMENT, overwrite=True) as file:
                file.write(proposal.after)
        except OSError as error:
            raise InputError(f"Nothing was changed: {ASSIGNMENT} cannot be written. {error.strerror}.") from error
    note_trouble(assignment.database, "refused_edit", None)


def _edit(assignment: AssignmentFolder, config: AssignmentConfig) -> Callable[[Change], None]:
    try:
        files = assignment.read(config)
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}. {error.strerror}.") from error
    files.require_usable()
    return files.put_in_force


def _content(assignment: AssignmentFolder) -> bytes:
    try:
        return (assignment.folder / ASSIGNMENT).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {ASSIGNMENT}. {error.strerror}.") from error


def _changes(old: AssignmentConfig, new: AssignmentConfig) -> list[tuple[Setting, Setting]]:
    pairs = zip(settings_of(old).values(), settings_of(new).values(), strict=True)
    return [(before, after) for before, after in pairs if before.text != after.text]


def _written(content: bytes, config: AssignmentConfig, changed: list[Setting]) -> bytes:
    """Read the new text back, since the file must mean what was previewed."""
    with suppress(TOMLKitError, ValueError, InputError):
        after = rewritten(content, changed)
        if not _changes(parse_config(tomllib.loads(after.decode("utf-8-sig"))), config):
            return after
    raise InputError(f"Nothing was changed. This edit does not fit the layout of {ASSIGNMENT}, so make it there.")
