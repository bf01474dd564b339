"""Does a draft's long steps in a process of their own, so that a large table neither slows nor swells the server."""

import json
import subprocess
import sys
import threading
import traceback
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from grader.assignments.registry import parse_config, setup_of, task_type
from grader.assignments.task import SPLIT_FILES, File, Task
from grader.course.creating import create_assignment
from grader.course.planning import own_code_of, plan_assignment
from grader.course.store.database import is_disk_full
from grader.course.tasks.own_code import require_usable
from grader.errors import InputError
from leaderboard.drafts.answers import options_of, with_guesses
from leaderboard.drafts.preview import Preview
from leaderboard.drafts.store import Draft, DraftFolder, Step
from leaderboard.messages import worded

_FIRST_STAGES: dict[Step, str] = {
    "read": "Reading the table",
    "check": "Starting the check",
    "create": "Storing the data",
}
_SETTINGS = "task.json"


def start(folder: DraftFolder, draft: Draft, step: Step, lock: IO[str]) -> None:
    """`lock` is that of `folder.held`, which the process takes over."""
    draft.step, draft.progress, draft.problem = step, _FIRST_STAGES[step], ""
    folder.save(draft)
    _launch(folder, lock)


def _launch(folder: DraftFolder, lock: IO[str]) -> None:
    # -P keeps the working folder, which may hold students' files, out of the imports.
    command = [sys.executable, "-P", "-m", "leaderboard.drafts", str(folder.path.absolute())]
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, pass_fds=[lock.fileno()])
    threading.Thread(target=process.wait, daemon=True).start()


def carry_out(folder: DraftFolder) -> None:
    draft = folder.load()
    assert draft.step
    try:
        {"read": _read, "check": _check, "create": _create}[draft.step](folder, draft)
    except InputError as error:
        draft.problem = _worded(folder, error.message)
    except Exception as error:
        if not folder.path.exists():
            return  # It was discarded meanwhile.
        traceback.print_exc()
        cause = "the server's disk is full" if is_disk_full(error) else "of a fault that the server's log shows"
        draft.problem = f"This could not be finished, because {cause}."
    draft.step = None
    if folder.path.exists():
        folder.save(draft)


def _worded(folder: DraftFolder, message: str) -> str:
    """Word a message for the web, with each upload's name in place of its path."""
    text = worded(message)
    for path in folder.files().values():
        text = text.replace(str(path), path.name)
    return text


def _read(folder: DraftFolder, draft: Draft) -> None:
    setup = setup_of(draft.kind)
    if glance := setup.glance(folder.files()[setup.QUESTIONS[0].name]):
        draft.glance, draft.answers = glance, with_guesses(draft.kind, draft.answers, glance)


def _check(folder: DraftFolder, draft: Draft) -> None:
    def note(stage: str) -> None:
        draft.progress = stage
        folder.save(draft)

    plan = plan_assignment(draft.kind, options_of(draft.kind, draft.answers, folder.files()), note)
    require_usable(plan.task, plan.own)
    note("Scoring the baselines")
    preview = Preview.of(plan, partial(_worded, folder))
    _keep(plan.task, folder.checked)
    draft.preview = preview


def _create(folder: DraftFolder, draft: Draft) -> None:
    task = _kept(folder.checked)
    name = task.config.hand_in.name
    create_assignment(folder.course / name, task, own_code_of(folder.files(), task.config.limits), draft.by)
    draft.made, draft.glance, draft.preview = name, None, None
    folder.remove_data()


def _keep(task: Task, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for role in SPLIT_FILES:
        (folder / role).write_bytes(task.content(role))
    settings = {"config": task.config.model_dump(mode="json"), "simulated": task.simulated, "pattern": task.pattern}
    (folder / _SETTINGS).write_text(json.dumps(settings))


def _kept(folder: Path) -> Task:
    settings = json.loads((folder / _SETTINGS).read_text())
    config = parse_config(settings.pop("config"))
    files = {role: File(f"the {role} data", (folder / role).read_bytes()) for role in SPLIT_FILES}
    return replace(task_type(config).read(config, files), **settings)
