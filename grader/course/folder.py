"""An assignment's folder. Its files are what the TA edits; `sync` carries them into the database."""

import re
import shlex
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from grader.assignments.registry import read_config, task_type
from grader.assignments.task import HIDDEN_FILES, SPLIT_FILES, File, SplitFile, Task
from grader.config import AssignmentConfig
from grader.course.changes import FILES, Change, changing
from grader.course.course_folder import Course
from grader.course.settings.edits import is_in_force, put_in_force, require_fixed_settings
from grader.course.settings.reference import submit_reference
from grader.course.store.database import digest_of, put_blob
from grader.course.store.schema import now
from grader.course.store.state import config_in_force, note_trouble, state_of
from grader.course.tasks import own_code
from grader.course.tasks.pins import with_pins, write_pins
from grader.course.tasks.simulated import simulated_files
from grader.course.tasks.task_versions import task_in_force
from grader.course.upgrade.config_file import upgrade_config_file
from grader.errors import InputError
from grader.intake.disk import stats_of

ASSIGNMENT = "assignment.toml"
HIDDEN = "hidden_data"
INBOX = "submissions"
HIDDEN_NAMES = tuple(f"{split}.csv" for split in HIDDEN_FILES)


@dataclass(frozen=True)
class Contents:
    """What an assignment's folder holds."""

    task: Task
    own: Mapping[str, own_code.Files]

    def require_usable(self) -> None:
        own_code.require_usable(self.task, self.own)

    def put_in_force(self, change: Change) -> None:
        _take_files(change, self.task)
        _take_own_code(change, self.own)


class AssignmentFolder:
    """With no `course`, it opens the course itself, and closes it at the end of a `with`."""

    def __init__(self, path: Path, course: Course | None = None) -> None:
        self.course = course or Course(path)
        if (assignment := self.course.assignment_at(path)) is None:
            has = "several assignments" if self.course.assignments() else "no assignment yet"
            raise InputError(f"The course in {self.course.folder.resolve()} has {has}. {self.course.choices()}")
        self.name = assignment.name
        self.folder = self.course.folder_of(assignment)
        self.inbox = self.folder / INBOX
        self.database = self.course.database.of(assignment.id)
        self.training_file = task_type(config_in_force(self.database)).TRAINING_FILE
        self.own_files = (ASSIGNMENT, self.training_file, *(f"{HIDDEN}/{name}" for name in HIDDEN_NAMES))

    def __enter__(self) -> "AssignmentFolder":
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def config_as_written(self) -> AssignmentConfig:
        upgrade_config_file(self.database, self.folder / ASSIGNMENT)
        config = read_config(self.folder / ASSIGNMENT)
        require_fixed_settings(config_in_force(self.database), config)
        return config

    def config(self) -> AssignmentConfig:
        config = self._pinned()
        return own_code.knowing_the_starter(config, own_code.in_folder(self.folder, config.limits))

    def _pinned(self) -> AssignmentConfig:
        config = self.config_as_written()
        if (pinned := with_pins(config)) != config:
            write_pins(self.folder / ASSIGNMENT, pinned.training.pins)
        return pinned

    def read(self, config: AssignmentConfig) -> Contents:
        """Read the folder under these settings, whose packages are pinned."""
        own = own_code.in_folder(self.folder, config.limits)
        return Contents(_read_task(self.folder, own_code.knowing_the_starter(config, own)), own)

    def with_hidden_in_force(self) -> Task:
        """Return the task with the folder's config and training file, whatever has become of its hidden files."""
        in_force = replace(task_in_force(self.database), config=self.config())
        return in_force.with_training(_read(self.folder / self.training_file))

    def sync(self) -> AssignmentConfig:
        """Put the folder's files in force, and return the config. A refusal is also stored for the staff pages."""
        try:
            self._carry_edits()
        except (InputError, OSError) as error:
            note_trouble(self.database, "refused_edit", str(error))
            raise
        note_trouble(self.database, "refused_edit", None)
        return config_in_force(self.database)

    def _carry_edits(self) -> None:
        files = self.read(self._pinned())
        digests = {name: digest_of(own_code.as_zip(code)) for name, code in files.own.items()}
        with self.database.reading() as session:
            is_edited = not is_in_force(session, files.task) or state_of(session).own_code != digests
        if is_edited:
            files.require_usable()
            with changing(self.database, FILES) as change:
                files.put_in_force(change)

    def files_in_force(self) -> dict[str, bytes]:
        """Return each of `own_files`, as the database has it."""
        task = task_in_force(self.database)
        contents = [task.config.to_toml().encode(), *map(task.content, SPLIT_FILES)]
        return dict(zip(self.own_files, contents, strict=True))

    def addressed(self, words: str) -> str:
        """In a course of several, name this assignment in each command that the words suggest."""
        if len(self.course.assignments()) == 1:
            return words
        option = f" --course {shlex.quote(str(self.course.folder / self.name))}"
        return re.sub(r"`grader [^`\n]*(?=`)", lambda command: command[0] + option, words)

    def last_edit(self) -> list[int | None]:
        """Return a value that differs whenever `sync` may have something new to carry."""
        paths = [self.folder / name for name in (*self.own_files, *own_code.FOLDERS)]
        return [max(stat.st_ctime_ns for stat in stats_of(path)) if path.exists() else None for path in paths]

    def replace_hidden(self, task: Task, by: str = FILES) -> Path:
        """Returns the folder that keeps the old files."""
        own_code.require_usable(task, own_code.in_folder(self.folder, task.config.limits))
        folder = self.folder / HIDDEN
        folder.mkdir(mode=0o700, exist_ok=True)
        with changing(self.database, by) as change, tempfile.TemporaryDirectory(dir=folder) as staging:
            _take_files(change, task)
            kept = Path(tempfile.mkdtemp(prefix=f"replaced-{now():%Y-%m-%d}-", dir=folder))
            new_files = write_hidden(Path(staging), task)
            # All the old files leave first, so a half-made swap is refused instead of graded.
            for name in HIDDEN_NAMES:
                with suppress(FileNotFoundError):
                    (folder / name).rename(kept / name)
            for path in new_files:
                path.rename(folder / path.name)
        return kept


def folders_of(course: Course) -> list[AssignmentFolder]:
    return [AssignmentFolder(course.folder_of(it), course) for it in course.assignments()]


def _take_files(change: Change, files: Task) -> None:
    put_in_force(change, files)
    if change.state.simulated_files:
        change.state.simulated_files = simulated_files(change.session)


def _take_own_code(change: Change, own: Mapping[str, own_code.Files]) -> None:
    before = change.state.own_code
    change.state.own_code = after = {name: put_blob(change.session, own_code.as_zip(it)) for name, it in own.items()}
    for name in (name for name in own_code.FOLDERS if before.get(name) != after.get(name)):
        change.record(f"changed {name}")
        if name == own_code.REFERENCE:
            submit_reference(change)


def write_hidden(folder: Path, task: Task) -> list[Path]:
    """An empty split gets a file too, so that a lost file is never taken for one."""
    paths = [folder / name for name in HIDDEN_NAMES]
    for path, split in zip(paths, HIDDEN_FILES, strict=True):
        path.touch(mode=0o600)
        path.write_bytes(task.content(split))
    return paths


def _read(path: Path) -> File:
    return File(str(path), path.read_bytes())


def _read_task(root: Path, config: AssignmentConfig) -> Task:
    kind, folder = task_type(config), root / HIDDEN
    files: dict[SplitFile, File] = {"training": _read(root / kind.TRAINING_FILE)}
    for split, name in zip(HIDDEN_FILES, HIDDEN_NAMES, strict=True):
        if not (folder / name).is_file():
            raise InputError(f"{folder / name} is missing. Put it back, or run `grader hidden`.")
        files[split] = _read(folder / name)
    task = kind.read(config, files)
    task.require_in_order(folder)
    return task
