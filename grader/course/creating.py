"""Makes an assignment: as a course of its own, or in the course that holds its folder."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path

from sqlalchemy import func, select

from grader.assignments.task import Task
from grader.course.changes import COMMAND_LINE, CourseChange, changing_course
from grader.course.course_folder import DATABASE, Course, course_of, keep_from_git, new_database, require_free_name
from grader.course.folder import ASSIGNMENT, HIDDEN, HIDDEN_NAMES, INBOX, write_hidden
from grader.course.store import moving
from grader.course.store.schema import AssignmentState, Identity, RecordLine, TaskVersion
from grader.course.store.scope import EVERYWHERE, scoped_to
from grader.course.store.state import Listed, name_at_root
from grader.course.tasks import own_code
from grader.course.tasks.task_versions import store_task_version, this_grader
from grader.errors import InputError

NOT_YET = "2099-01-01"
"""When an assignment opens that was added to a running course, until the instructor says otherwise."""


def is_running(folder: Path) -> bool:
    """Return whether the folder lies in a course to which a student can sign in."""
    if course_of(folder) is None:
        return False
    with Course(folder) as course, course.database.everything.reading() as session:
        return session.scalar(select(Identity.id).where(Identity.student_id.is_not(None)).limit(1)) is not None


def create_assignment(folder: Path, task: Task, own: Mapping[str, own_code.Files] = {}, by: str = COMMAND_LINE) -> None:
    """Make the whole assignment or nothing. The folder may exist, as long as none of its files would be replaced."""
    _refuse_to_overwrite(folder, task, own)
    own_code.require_usable(task, own)
    if course_of(folder) is None:
        _create_alone(folder, task, own)
        return
    name = Path(os.path.abspath(folder)).name
    # The transaction ends first, so the files are taken back if it fails.
    with Course(folder) as course, ExitStack() as undo:
        with changing_course(course.database, by) as change:
            require_free_name(name, [Listed(it.id, it.name, it.is_at_root) for it in change.states])
            _write_files(folder, task, own, undo)
            number = _store(change, task, name, is_at_root=False)
            change.session.add(RecordLine(assignment_id=number, actor=by, action="made the assignment"))
        undo.pop_all()


def _create_alone(folder: Path, task: Task, own: Mapping[str, own_code.Files]) -> None:
    is_new = not any(folder.glob("*"))
    with ExitStack() as undo:
        _write_files(folder, task, own, undo)
        with tempfile.TemporaryDirectory(prefix=".init-", dir=folder) as staging:
            with closing(new_database(Path(staging))) as database, changing_course(database, COMMAND_LINE) as change:
                _store(change, task, name_at_root(task.config.hand_in.name), is_at_root=True)
            # The database comes last, since it marks a folder as a course.
            undo.callback(remove, folder / DATABASE)
            shutil.move(Path(staging) / DATABASE, folder / DATABASE)
        if is_new:  # In a folder of the TA's own, it would hide their files too.
            keep_from_git(folder, is_at_root=True)
        undo.pop_all()


def _write_files(folder: Path, task: Task, own: Mapping[str, own_code.Files], undo: ExitStack) -> None:
    for path, mode in ((folder, 0o777), (folder / HIDDEN, 0o700), (folder / INBOX, 0o700)):
        if not path.is_dir():
            path.mkdir(mode=mode, parents=True)
            undo.callback(path.rmdir)
    (folder / HIDDEN).chmod(0o700)
    with tempfile.TemporaryDirectory(prefix=".init-", dir=folder) as staging:
        staged = [*_stage_code(Path(staging), own), *_stage(Path(staging), task)]
        # Of two inits at once, only one creates this file.
        (folder / ASSIGNMENT).touch(exist_ok=False)
        undo.callback(remove, folder / ASSIGNMENT)
        for path in staged:
            target = folder / path.relative_to(staging)
            if path.name != task.TRAINING_FILE or not target.exists():
                undo.callback(remove, target)
                shutil.move(path, target)


def _refuse_to_overwrite(folder: Path, task: Task, own: Mapping[str, own_code.Files]) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the assignment.")
    taken = [name for name in (ASSIGNMENT, DATABASE, moving.NOTE, *own) if (folder / name).exists()]
    taken += [f"{HIDDEN}/{name}" for name in HIDDEN_NAMES if (folder / HIDDEN / name).exists()]
    if (training := folder / task.TRAINING_FILE).exists() and training.read_bytes() != task.content("training"):
        taken.append(training.name)
    if DATABASE in taken and ASSIGNMENT not in taken:
        raise InputError(f"{folder} is a course. Name a new folder in it for the assignment, such as {folder / 'hw1'}.")
    if taken:
        raise InputError(
            f"{folder} already holds {', '.join(taken)}, and an assignment is never overwritten. Name another folder."
        )


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _stage_code(staging: Path, own: Mapping[str, own_code.Files]) -> list[Path]:
    for name, files in own.items():
        (staging / name).mkdir(mode=0o700)
        for path, content in files.items():
            (staging / name / path).parent.mkdir(parents=True, exist_ok=True)
            (staging / name / path).write_bytes(content)
    return [staging / name for name in own]


def _stage(staging: Path, task: Task) -> list[Path]:
    (staging / ASSIGNMENT).write_text(task.config.to_toml(), "utf-8")
    (staging / task.TRAINING_FILE).write_bytes(task.content("training"))
    (staging / HIDDEN).mkdir()
    return [staging / ASSIGNMENT, staging / task.TRAINING_FILE, *write_hidden(staging / HIDDEN, task)]


def _store(change: CourseChange, task: Task, name: str, is_at_root: bool) -> int:
    """Add the assignment's row and its first task version, and return its id."""
    session, config = change.session, task.config
    # A deleted assignment leaves its task versions behind, so its id is never given again.
    number = (session.scalar(select(func.max(TaskVersion.assignment_id)), execution_options=EVERYWHERE) or 0) + 1
    with scoped_to(session, number):
        key = store_task_version(session, task)
        task_version = session.get_one(TaskVersion, key)
        days = {"days": [task_version.public_file, task_version.private_file]}
        state = AssignmentState(id=number, name=name, is_at_root=is_at_root, version=1)
        state.task_key = state.board_task_key = key
        state.stored_config = config.model_dump(mode="json")
        state.grader = this_grader(config.training.runtime)
        state.pattern = task.pattern | days if task.pattern else None
        state.simulated_files = task_version.files if task.simulated else []
        session.add(state)
    return number
