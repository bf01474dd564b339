"""The course folder. Its files are what the TA edits; `sync` carries them into the database."""

import shutil
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

from grader.assignment import NEW_COURSE, Assignment, read_assignment
from grader.course.changes import FILES, changing
from grader.course.editions import Materials, materials_of, rules_in_force, this_grader
from grader.course.edits import is_in_force, put_in_force
from grader.course.store import moving
from grader.course.store.database import Database
from grader.course.store.schema import Edition, Settings, now
from grader.course.upgrade import finish_upgrade
from grader.errors import InputError
from grader.homework import TRAINING_FILE
from grader.prices import CoursePrices, read_days, read_training, require_gradable, write_days
from grader.prices.days import HiddenDays, TrainingFile

ASSIGNMENT = "assignment.toml"
DATABASE = "course.db"
HIDDEN = "hidden_data"
INBOX = "submissions"
_HIDDEN_FILES = ("context.csv", "public.csv", "private.csv")
OWN_FILES = (ASSIGNMENT, TRAINING_FILE, *(f"{HIDDEN}/{name}" for name in _HIDDEN_FILES))


class Course:
    def __init__(self, folder: Path) -> None:
        require_course(folder)
        self.folder = folder
        self.inbox = folder / INBOX
        self.has_moved = moving.has_moved(folder)
        self.database = moving.open_moved(folder) if self.has_moved else Database.at(folder / DATABASE)
        finish_upgrade(self.database)

    def __enter__(self) -> "Course":
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def assignment(self) -> Assignment:
        return read_assignment(self.folder / ASSIGNMENT)

    def training(self) -> TrainingFile:
        path = self.folder / TRAINING_FILE
        training = read_training(path.read_bytes(), str(path))
        require_gradable(training, path)
        return training

    def hidden_in_force(self) -> HiddenDays:
        with self.database.reading() as session:
            return materials_of(session, session.get_one(Settings, 1).edition).hidden

    def sync(self) -> Assignment:
        """Returns the rules that are then in force."""
        training = self.training()
        files = Materials(self.assignment(), training, _read_hidden(self.folder / HIDDEN, training))
        with self.database.reading() as session:
            is_edited = not is_in_force(session, files)
        if is_edited:
            with changing(self.database, FILES) as change:
                put_in_force(change, files)
        return rules_in_force(self.database)

    def files_in_force(self) -> dict[str, bytes]:
        """Each of `OWN_FILES`, as the database has it."""
        with self.database.reading() as session:
            materials = materials_of(session, session.get_one(Settings, 1).edition)
            rules = session.get_one(Settings, 1).rules.to_toml().encode()
        days = materials.hidden.context, materials.hidden.public, materials.hidden.private
        return dict(zip(OWN_FILES, [rules, materials.training.content, *map(write_days, days)], strict=True))

    def last_edit(self) -> list[int | None]:
        """Differs whenever `sync` may have something new to carry."""
        paths = [self.folder / name for name in OWN_FILES]
        return [path.stat().st_ctime_ns if path.exists() else None for path in paths]

    def replace_hidden(self, hidden: HiddenDays, by: str = FILES) -> Path:
        """Returns the folder that keeps the old files."""
        materials = Materials(self.assignment(), self.training(), hidden)
        folder = self.folder / HIDDEN
        folder.mkdir(mode=0o700, exist_ok=True)
        with changing(self.database, by) as change, tempfile.TemporaryDirectory(dir=folder) as staging:
            put_in_force(change, materials)
            kept = Path(tempfile.mkdtemp(prefix=f"replaced-{now():%Y-%m-%d}-", dir=folder))
            new_files = _write_hidden(Path(staging), hidden)
            # All the old files leave first, so a half-made swap is refused instead of graded.
            for name in _HIDDEN_FILES:
                with suppress(FileNotFoundError):
                    (folder / name).rename(kept / name)
            for path in new_files:
                path.rename(folder / path.name)
        return kept


def is_course(folder: Path) -> bool:
    return (folder / DATABASE).is_file() or moving.has_moved(folder)


def require_course(folder: Path) -> None:
    if not is_course(folder):
        raise InputError(
            f"{folder.resolve()} is not a course: it has no {DATABASE}. "
            "Name one with --course, or make one with `grader init`."
        )


def create_course(folder: Path, prices: CoursePrices, assignment: Assignment = NEW_COURSE) -> None:
    """Makes a whole course or nothing. The folder may exist, as long as none of its files would be replaced."""
    _refuse_to_overwrite(folder, prices.training)
    with ExitStack() as undo:
        for path, mode in ((folder, 0o777), (folder / HIDDEN, 0o700), (folder / INBOX, 0o700)):
            if not path.is_dir():
                path.mkdir(mode=mode, parents=True)
                undo.callback(path.rmdir)
        (folder / HIDDEN).chmod(0o700)
        with tempfile.TemporaryDirectory(prefix=".init-", dir=folder) as staging:
            staged = _stage(Path(staging), prices, assignment)
            # Of two inits at once, only one creates this file.
            (folder / ASSIGNMENT).touch(exist_ok=False)
            for path in staged:
                target = folder / path.relative_to(staging)
                if path.name != TRAINING_FILE or not target.exists():
                    undo.callback(target.unlink, missing_ok=True)
                    shutil.move(path, target)
        undo.pop_all()


def _refuse_to_overwrite(folder: Path, training: TrainingFile) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the course.")
    taken = [name for name in (ASSIGNMENT, DATABASE, moving.NOTE) if (folder / name).exists()]
    taken += [f"{HIDDEN}/{name}" for name in _HIDDEN_FILES if (folder / HIDDEN / name).exists()]
    if (folder / TRAINING_FILE).exists() and (folder / TRAINING_FILE).read_bytes() != training.content:
        taken.append(TRAINING_FILE)
    if taken:
        raise InputError(
            f"{folder} already holds {', '.join(taken)}, and a course is never overwritten. Name another folder."
        )


def _stage(staging: Path, prices: CoursePrices, assignment: Assignment) -> list[Path]:
    """The database comes last in the list, since it marks a folder as a course."""
    (staging / ASSIGNMENT).write_text(assignment.to_toml(), "utf-8")
    (staging / TRAINING_FILE).write_bytes(prices.training.content)
    (staging / HIDDEN).mkdir()
    hidden_files = _write_hidden(staging / HIDDEN, prices.hidden)
    (staging / DATABASE).touch(mode=0o600)
    database = Database.at(staging / DATABASE)
    try:
        with database.writing() as session:
            key = Materials(assignment, prices.training, prices.hidden).store(session)
            edition = session.get_one(Edition, key)
            days = {"days": [edition.public_days, edition.private_days]}
            rules = {
                "pattern": asdict(prices.pattern) | days if prices.pattern else None,
                "assignment": assignment.model_dump(mode="json"),
                "grader": this_grader(assignment.training.runtime),
            }
            session.add(
                Settings(id=1, version=1, edition_key=key, board_edition_key=key, simulated=prices.simulated, **rules)
            )
    finally:
        database.close()
    return [staging / ASSIGNMENT, staging / TRAINING_FILE, *hidden_files, staging / DATABASE]


def _write_hidden(folder: Path, hidden: HiddenDays) -> list[Path]:
    """A part with no days gets a file too, so that a lost file is never taken for one."""
    paths = [folder / name for name in _HIDDEN_FILES]
    for path, days in zip(paths, (hidden.context, hidden.public, hidden.private), strict=True):
        path.touch(mode=0o600)
        path.write_bytes(write_days(days))
    return paths


def _read_hidden(folder: Path, training: TrainingFile) -> HiddenDays:
    paths = [folder / name for name in _HIDDEN_FILES]
    for path in paths:
        if not path.is_file():
            raise InputError(f"{path} is missing. Put it back, or run `grader hidden --prices FILE`.")
    hidden = HiddenDays(*(read_days(path.read_bytes(), str(path)) for path in paths))
    if not hidden.public:
        raise InputError(f"{folder / 'public.csv'} holds no day, and a course needs at least one public day.")
    dates = [day.start.date() for day in (*hidden.context, *hidden.public, *hidden.private)]
    for earlier, later in pairwise(dates):
        if later <= earlier:
            raise InputError(
                f"In {folder}, the day {later} stands after {earlier}. "
                f"The days must run in time order through {', '.join(_HIDDEN_FILES)}."
            )
    if known := set(dates) & {day.start.date() for day in training.days}:
        raise InputError(f"The day {min(known)} stands both in {folder} and in {TRAINING_FILE}, so it is not hidden.")
    return hidden
