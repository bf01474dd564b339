"""`grader check`: a student's own dry run."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.terminal import say
from grader.errors import InputError
from grader.homework import TRAINING_FILE

if TYPE_CHECKING:
    from grader.assignment import Assignment, Limits
    from grader.cli.readiness import Readiness
    from grader.intake.preview import Preview

_RULES_FILE = "assignment.toml"
# Any seed will do: these prices stand in for the training file, and nothing is hidden.
_PRACTICE_SEED = 2**127


def check(
    hand_in: Annotated[Path, typer.Argument(metavar="ZIP", help="Your zip, or the folder that you will zip.")],
    train: Annotated[
        Path | None, typer.Option(help=f"The training file. By default {TRAINING_FILE}, here or beside the zip.")
    ] = None,
    rules: Annotated[Path | None, typer.Option(help=f"The course's {_RULES_FILE}. Looked for in the same way.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Check the files and run nothing.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the report.")] = False,
) -> None:
    """Try a hand-in on public data. Exits with 0 when it is ready, and with 1 when it is not."""
    from grader.assignment import NEW_COURSE, read_assignment
    from grader.cli.readiness import Readiness

    if not hand_in.exists():
        raise InputError(f"{hand_in} does not exist.")
    folders = [*([train.parent] if train else []), Path(), hand_in.parent, hand_in]
    rules = rules or _look_for(_RULES_FILE, folders)
    assignment = read_assignment(rules) if rules else NEW_COURSE
    archive, seen = _preview(hand_in, assignment.limits, assignment.training.runtime)
    if quick or archive is None:
        readiness = Readiness(seen.student, seen.findings, assignment.limits)
    else:
        readiness = _run(archive, seen, train or _look_for(TRAINING_FILE, folders), assignment)
    if as_json:
        print(json.dumps([readiness.as_json()], indent=2))
    else:
        readiness.print()
    raise typer.Exit(0 if readiness.ready else 1)


def _look_for(name: str, folders: list[Path]) -> Path | None:
    return next((folder / name for folder in folders if (folder / name).is_file()), None)


def _preview(path: Path, limits: "Limits", runtime: str) -> tuple[bytes | None, "Preview"]:
    """The zip is None where there is nothing to run."""
    from grader.findings import finding
    from grader.intake.disk import read_within_limits
    from grader.intake.preview import Preview, preview

    name = f"{path.resolve().name}.zip" if path.is_dir() else path.name
    archive, refusal = read_within_limits(path, limits)
    seen = preview(name, archive or b"", limits, runtime)
    if refusal:
        return None, Preview(seen.student, [], [finding("zip-too-large", refusal)])
    runnable = all(item.severity != "error" or item in seen.about_id for item in seen.findings)
    return archive if runnable else None, seen


def _run(archive: bytes, seen: "Preview", train: Path | None, assignment: "Assignment") -> "Readiness":
    if sys.platform != "linux":
        raise InputError("Running your code needs Linux or WSL. Here, use `grader check --quick`.")

    from grader.cli.options import TRAIN_DAYS
    from grader.cli.readiness import Readiness
    from grader.findings import by_importance
    from grader.pipeline import Sandboxes, dry_run
    from grader.prices import read_training, require_gradable, simulate_prices
    from grader.sandbox import open_backend
    from grader.scoring.baselines import has_pattern

    if train:
        training = read_training(train.read_bytes(), str(train))
        require_gradable(training, train)
    else:
        training = simulate_prices(_PRACTICE_SEED, TRAIN_DAYS, 1, 0).training
    say(f"Training on {train}." if train else f"Found no {TRAINING_FILE}, so the prices are simulated.")
    # A card in a student's laptop is no reason to download CUDA.
    backend = open_backend(assignment.training.runtime, say=say, default_gpus="none")
    practice = assignment.points.learning_share > 0 and not has_pattern(training)
    with Sandboxes(backend, assignment) as sandboxes:
        run = dry_run(archive, seen.student, training, sandboxes, lambda stage: say(f"{stage} ...", "dim"), practice)
    findings = by_importance([*seen.about_id, *run.findings])
    return Readiness(seen.student, findings, assignment.limits, run, simulated=train is None)
