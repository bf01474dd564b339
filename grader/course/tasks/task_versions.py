"""A task version is what scores are compared under: the data, the settings that score, and the scoring rule."""

from dataclasses import replace
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from grader.assignments import versions
from grader.assignments.registry import task_type, words_of
from grader.assignments.task import HIDDEN_FILES, File, SplitFile, Task
from grader.config import AssignmentConfig, Training
from grader.course.store.database import Database, digest_of, get_blob, insert_if_absent, key_of, put_blob
from grader.course.store.schema import AssignmentState, TaskVersion
from grader.course.store.scope import scope_of
from grader.course.store.state import state_of
from grader.errors import InputError
from grader.sandbox import runtimes
from grader.terms import HIDDEN_SPLITS


def stored_key(session: Session, task: Task) -> str | None:
    """Find the task's version by what it means, and not by its hash, which any new setting would change."""
    files = dict.fromkeys(f"{split}_file" for split in HIDDEN_FILES) | _digests(task)
    same_data = select(TaskVersion).filter_by(scoring_version=versions.SCORING_VERSION, **files)
    for version in session.scalars(same_data.order_by(TaskVersion.created_at)):
        if config_of(version, task.config).scored_by() == task.config.scored_by():
            return version.key
    return None


def store_task_version(session: Session, task: Task) -> str:
    """Return the key of the task's version, which is stored if it is new."""
    if key := stored_key(session, task):
        return key
    words = words_of(task.config)
    naive = {split: task.steps(split).naive_error for split in HIDDEN_SPLITS if task.is_answered(split)}
    for split, error in naive.items():
        if not error > 0:
            raise InputError(
                f"The {words.value} never moves in the scored {words.step}s of the {split} {words.period}s. "
                f"Choose other {words.period}s."
            )
    for content in _files(task).values():
        put_blob(session, content)
    figures = {f"{split}_naive_error": error for split, error in naive.items()}
    columns = {"scoring_version": versions.SCORING_VERSION, "config": task.config.scored_by(), **_digests(task)}
    key = key_of(columns | {"assignment": scope_of(session)})  # Two assignments may have the same data and rules.
    insert_if_absent(session, TaskVersion, key=key, **figures, **columns)
    return key


def _files(task: Task) -> dict[str, bytes]:
    hidden = {f"{split}_file": task.content(split) for split in HIDDEN_FILES if task.periods(split)}
    return {"training_file": task.content("training"), **hidden}


def _digests(task: Task) -> dict[str, str]:
    return {name: digest_of(content) for name, content in _files(task).items()}


def trains_alike(one: TaskVersion, other: TaskVersion) -> bool:
    """Return whether the frozen models of one serve the other."""
    first, second = (Training.model_validate(version.config["training"]) for version in (one, other))
    return one.training_file == other.training_file and first == second


def trainer(runtime: str) -> dict[str, Any]:
    """Return what of this grader can change a training. A CPU and a GPU agree, so both can serve one course."""
    pins = runtimes.fingerprint(runtimes.pins(runtime).read_text())
    return {"pipeline_version": versions.TRAINING_VERSION, "runtime_pins": pins}


def this_grader(runtime: str) -> str:
    """A worker of another version would put its results into one ranking with these."""
    return key_of(trainer(runtime) | {"scoring_version": versions.SCORING_VERSION})


def is_run_by_this_grader(state: AssignmentState) -> bool:
    return state.grader == this_grader(state.config.training.runtime)


def config_of(task_version: TaskVersion, in_force: AssignmentConfig) -> AssignmentConfig:
    """Return the version's settings. One that is newer than it has its default, and one of no score is as in force."""
    values = in_force.model_dump()
    for section, scored in in_force.scored_by().items():
        unscored = {name: value for name, value in values[section].items() if name not in scored}
        values[section] = task_version.config[section] | unscored
    return in_force.model_validate(values)


def task_of(session: Session, task_version: TaskVersion, with_hidden: bool = True) -> Task:
    state = state_of(session)
    config = config_of(task_version, state.config)
    kind = task_type(config)
    files: dict[SplitFile, File] = {"training": File(kind.TRAINING_FILE, get_blob(session, task_version.training_file))}
    for split in HIDDEN_FILES:
        if digest := task_version.file_of(split):
            files[split] = File(f"the stored {split} data", get_blob(session, digest))
    simulated = task_version.training_file in state.simulated_files
    task = kind.read(config, files) if with_hidden else kind.read_as_given(config, files)
    return replace(task, simulated=simulated, pattern=pattern_of(state, task_version))


def task_in_force(database: Database, with_hidden: bool = True) -> Task:
    with database.reading() as session:
        return task_of(session, state_of(session).task_version, with_hidden)


def pattern_of(state: AssignmentState, task_version: TaskVersion) -> dict[str, Any] | None:
    stored = state.pattern
    return stored if stored and stored["days"] == [task_version.public_file, task_version.private_file] else None


def has_learning_check(state: AssignmentState) -> bool:
    return state.config.learning_share > 0 and pattern_of(state, state.task_version) is None
