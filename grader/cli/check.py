"""`grader check`: a student's own dry run."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.terminal import say
from grader.errors import InputError

if TYPE_CHECKING:
    from grader.assignments.preview import Preview
    from grader.cli.readiness import Readiness
    from grader.config import AssignmentConfig
    from grader.sandbox.interface import Backend

_RULES_FILE = "assignment.toml"


def check(
    hand_in: Annotated[Path, typer.Argument(metavar="FILE", help="Your zip, notebook, script or table, or a folder.")],
    train: Annotated[
        Path | None,
        typer.Option(help="The training file. By default, the kit's file in this folder or next to your hand-in."),
    ] = None,
    rules: Annotated[
        Path | None, typer.Option(help=f"The assignment's {_RULES_FILE}. By default, it is found in the same way.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Check the names and the code, and run nothing.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the report.")] = False,
) -> None:
    """Try a hand-in on public data. Exits with 0 when it is ready, and with 1 when it is not."""
    from grader.assignments.registry import parse_config, read_config
    from grader.cli.readiness import Readiness

    if not hand_in.exists():
        raise InputError(f"{hand_in} does not exist.")
    folders = [*([train.parent] if train else []), Path(), hand_in.parent, hand_in]
    rules = rules or _look_for(_RULES_FILE, folders)
    if not rules:
        say(f"Found no {_RULES_FILE}, so the 2018 homework's rules apply. For yours, run this in the kit's folder.")
    config = read_config(rules) if rules else parse_config({})
    archive, seen = _preview(hand_in, config)
    if quick or archive is None:
        readiness = Readiness(seen.student, seen.findings, config)
    else:
        readiness = _run(archive, seen, train, folders, config)
    if as_json:
        print(json.dumps([readiness.as_json()], indent=2))
    else:
        readiness.print()
    raise typer.Exit(0 if readiness.ready else 1)


def _look_for(name: str, folders: list[Path]) -> Path | None:
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def _preview(path: Path, config: "AssignmentConfig") -> tuple[bytes | None, "Preview"]:
    """The zip is None where there is nothing to run."""
    from grader.assignments.preview import Preview, preview
    from grader.findings import finding
    from grader.intake.bare import needs_wrapping, wrapped
    from grader.intake.disk import read_within_limits

    name = f"{path.resolve().name}.zip" if path.is_dir() else path.name
    archive, refusal = read_within_limits(path, config.limits)
    is_bare = path.is_file() and needs_wrapping(name, config)
    if archive is not None and is_bare:
        archive = wrapped({name: archive})
    seen = preview(name, archive or b"", config)
    if is_bare and any(it.code == "student-id-missing" for it in seen.about_id):
        # The site and an LMS know whose a file is, whatever its name.
        found = f"{name} has no student ID in its name. Name it {config.hand_in.name}_<your ID>{path.suffix}."
        about_id = [finding("file-misnamed", found)]
        others = [item for item in seen.findings if item not in seen.about_id]
        seen = Preview(seen.student, about_id, [*others, *about_id])
    if refusal:
        return None, Preview(seen.student, [], [finding("zip-too-large", refusal)])
    # What concerns one model does not keep the others from running.
    runnable = all(item.severity != "error" or item.model or item in seen.about_id for item in seen.findings)
    return archive if runnable else None, seen


def _run(
    archive: bytes, seen: "Preview", train: Path | None, folders: list[Path], config: "AssignmentConfig"
) -> "Readiness":
    if config.runs_code and sys.platform != "linux":
        raise InputError("Running your code needs Linux or WSL. Here, use `grader check --quick`.")

    from grader.assignments.dry_run import dry_run
    from grader.assignments.registry import task_type
    from grader.assignments.running.sandboxes import Sandboxes
    from grader.assignments.task import File
    from grader.cli.readiness import Readiness
    from grader.findings import by_importance
    from grader.sandbox import open_backend
    from grader.sandbox.deferred import OnFirstUse
    from grader.sandbox.runtimes.packages import pinned

    def beside(name: str) -> File:
        if not (path := _look_for(name, folders)):
            raise InputError(f"Found no {name}. Run this in the kit's folder, or name its training file with --train.")
        return File(str(path), path.read_bytes())

    def opened() -> "Backend":
        training = config.training
        pins = pinned(training.runtime, training.packages, training.pins)
        # A card in a student's laptop is no reason to download CUDA.
        return open_backend(training.runtime, say=say, default_gpus="none", pins=pins)

    task_class = task_type(config)
    if train := train or _look_for(task_class.TRAINING_FILE, folders):
        task = task_class.read_kit(config, File(str(train), train.read_bytes()), beside)
    else:
        task = task_class.stand_in(config)
    if config.runs_code:
        say(f"Training on {train}." if train else f"Found no {task_class.TRAINING_FILE}, so the data is simulated.")
    backend = opened() if config.runs_code else OnFirstUse(opened)
    practice = config.learning_share > 0 and task.needs_learning_check()
    with Sandboxes(backend, config) as sandboxes:
        run = dry_run(archive, seen.student, task, sandboxes, _say_stage, practice)
    findings = by_importance([*seen.about_id, *run.findings])
    return Readiness(seen.student, findings, config, run, simulated=train is None, task=task)


def _say_stage(doing: str) -> None:
    from grader.results import Stage

    # Jobs are stored with the stages' own names, so those cannot change.
    plain = {Stage.REHEARSING: "testing", Stage.SCORING_HELD_OUT: "scoring the end of the training set"}
    stage = Stage.named_by(doing)
    say(f"{doing.replace(stage, plain.get(stage, stage), 1)} ...", "dim")
