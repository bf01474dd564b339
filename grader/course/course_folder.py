"""A course's folder, which holds its database. Its assignments lie in folders below it, or one in the folder itself."""

import os
import re
import shlex
import tempfile
from contextlib import closing
from pathlib import Path

from grader.course.store import moving
from grader.course.store.database import Database
from grader.course.store.schema import CourseState
from grader.course.store.state import RESERVED_NAMES, Listed, assignments_of
from grader.course.upgrade import finish_upgrade
from grader.errors import InputError
from grader.wording.plural import listed
from grader.wording.quoting import shown

DATABASE = "course.db"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,39}")
_KEPT_FROM_GIT = """\
# Hidden data, students' work, grades and sign-in links. Keep them out of any repository.
/*
!/.gitignore
"""
_IN_GIT_AT_ROOT = """\
!/assignment.toml
!/own_starter/
"""
_IN_GIT_IN_FOLDERS = """\
!/*/
/*/*
!/*/assignment.toml
!/*/own_starter/
"""


class Course:
    """`path` is the course's folder, or that of one of its assignments."""

    def __init__(self, path: Path) -> None:
        self.folder = require_course(path)
        self.has_moved = moving.has_moved(self.folder)
        self.database = moving.open_moved(self.folder) if self.has_moved else Database.at(self.folder / DATABASE)
        for assignment in self.assignments():
            finish_upgrade(self.database.of(assignment.id))

    def __enter__(self) -> "Course":
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def assignments(self) -> list[Listed]:
        return assignments_of(self.database)

    def folder_of(self, assignment: Listed) -> Path:
        return self.folder if assignment.is_at_root else self.folder / assignment.name

    def is_whole(self, path: Path) -> bool:
        """Return whether the path names the course, and not one assignment of it."""
        return path.resolve() == self.folder.resolve()

    def holds_several(self, path: Path) -> bool:
        return self.is_whole(path) and len(self.assignments()) > 1

    def retitle(self, title: str) -> None:
        with self.database.writing() as session:
            session.get_one(CourseState, 1).title = " ".join(title.split())

    def assignment_at(self, path: Path) -> Listed | None:
        """Return the assignment that a path names. The course's folder names its only one, or the one at its root."""
        assignments = self.assignments()
        if self.is_whole(path):
            return next((it for it in assignments if it.is_at_root or len(assignments) == 1), None)
        name = Path(os.path.abspath(path)).name
        if found := next((it for it in assignments if it.name == name), None):
            return found
        raise InputError(f"The course in {self.folder.resolve()} has no assignment {shown(name)}. {self.choices()}")

    def choices(self) -> str:
        if paths := [shlex.quote(str(self.folder / it.name)) for it in self.assignments()]:
            return f"Name one of these with --course: {listed(paths, 20)}."
        return f"Add one, as in `grader init {shlex.quote(str(self.folder / 'hw1'))}`."


def is_course(folder: Path) -> bool:
    return (folder / DATABASE).is_file() or moving.has_moved(folder)


def course_of(path: Path) -> Path | None:
    """Return the folder of the course's database, which is the path or its parent."""
    parent = Path(os.path.abspath(path)).parent if path.name in ("", "..") else path.parent
    return next(filter(is_course, (path, parent)), None)


def require_course(path: Path) -> Path:
    if folder := course_of(path):
        return folder
    raise InputError(
        f"{path.resolve()} is not a course: it has no {DATABASE}. "
        "Name one with --course, or make one with `grader init`."
    )


def require_free_name(name: str, assignments: list[Listed]) -> None:
    """An assignment's name is its folder's, a part of its addresses, and a column of the gradebook."""
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{shown(name)} cannot name an assignment. Use up to 40 letters, digits, - and _, such as hw1."
        )
    if name.lower() in RESERVED_NAMES:
        raise InputError(f"The course itself uses the name {name}. Choose another, such as hw1.")
    if taken := next((it.name for it in assignments if it.name.lower() == name.lower()), None):
        raise InputError(f"The course already has an assignment named {taken}. Choose another name.")


def create_course(folder: Path, title: str = "") -> None:
    """Make a course with no assignment yet. The folder may exist."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the course.")
    if is_course(folder):
        raise InputError(f"{folder} already holds a course, and a course is never overwritten. Name another folder.")
    is_new = not any(folder.glob("*"))
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".init-", dir=folder) as staging:
        with closing(new_database(Path(staging))) as database, database.writing() as session:
            session.get_one(CourseState, 1).title = " ".join(title.split())
        # Of two commands at once, only one creates this file.
        (folder / DATABASE).touch(exist_ok=False)
        (Path(staging) / DATABASE).replace(folder / DATABASE)
    if is_new:  # In a folder of the instructor's own, it would hide their files too.
        keep_from_git(folder, is_at_root=False)


def new_database(folder: Path) -> Database:
    (folder / DATABASE).touch(mode=0o600)
    return Database.at(folder / DATABASE)


def keep_from_git(folder: Path, is_at_root: bool) -> None:
    """Write the course's .gitignore. `is_at_root` says that an assignment's files lie in the course's own folder."""
    (folder / ".gitignore").write_text(_KEPT_FROM_GIT + (_IN_GIT_AT_ROOT if is_at_root else _IN_GIT_IN_FOLDERS))
