"""`grader setup` and `grader doctor`."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.terminal import say, tell
from grader.errors import InputError
from grader.wording.plural import count

if TYPE_CHECKING:
    from grader.assignment import Assignment, Training
    from grader.sandbox.interface import Backend

AnyCourse = Annotated[
    Path | None, typer.Option("--course", metavar="COURSE", help="The course's folder. By default this one, if it is.")
]
Runtime = Annotated[str | None, typer.Option(help="current or 2018. By default the course's, or else current.")]


def setup(course: AnyCourse = None, runtime: Runtime = None) -> None:
    """Install the runtime and the sandbox ahead of grading."""
    training = _assignment(course, runtime).training
    backend = _backend(training)
    added = f", with {', '.join(training.packages)}" if training.packages else ""
    tell(f"Ready to grade in {backend.name} sandboxes, on the {training.runtime} runtime{added}.")


def doctor(course: AnyCourse = None, runtime: Runtime = None) -> None:
    """Prove the sandbox, grade a small hand-in in it, and report what grading will use."""
    from grader.cli.trial import try_grading, try_packages
    from grader.course.jobs.capacity import jobs_at_once
    from grader.sandbox.gpus import Wish, framework
    from grader.sandbox.probes import examine

    assignment = _assignment(course, runtime)
    backend = _backend(assignment.training)
    tell(f"Sandbox: {backend.name}")
    tell(f"Runtime: {assignment.training.runtime}")
    if backend.has_gpu:
        user, jobs = framework(assignment.training.pins), count(Wish.from_environment().jobs, "job")
        tell(f"GPU: one card for each training, for {user}, and at most {jobs} to a card")
    else:
        tell("GPU: none, so training runs on the CPU. If there should be one, set GRADER_GPUS=all to learn why not.")
    tell(f"Submissions at once: {jobs_at_once(assignment)}")

    remedies = []
    trials = try_packages(backend, assignment), try_grading(backend, assignment, course or Path())
    for verdict in chain(examine(backend), *trials):
        mark, style = ("ok", "") if verdict.holds else ("FAILED", "red")
        tell(f"{mark:<6} {verdict.subject}: {verdict.seen}", style)
        if not verdict.holds:
            remedies.append(verdict.remedy)
    for remedy in dict.fromkeys(remedies):
        tell(remedy, "bold")
    if remedies:
        raise typer.Exit(1)


def _assignment(course: Path | None, runtime: str | None) -> "Assignment":
    """On that runtime, and with the pins that its packages come to if they were edited."""
    from grader.assignment import Assignment, read_assignment
    from grader.course.folder import ASSIGNMENT
    from grader.runtimes import require_known
    from grader.runtimes.packages import pinned

    path = (course or Path()) / ASSIGNMENT
    rules = read_assignment(path) if course or path.exists() else Assignment()
    require_known(runtime := runtime or rules.training.runtime)
    if rules.series and runtime != rules.training.runtime:
        raise InputError(f"A course of a series cannot use the {runtime} runtime.")
    pins = pinned(runtime, rules.training.packages, rules.training.pins)
    return rules.model_copy(update={"training": rules.training.model_copy(update={"runtime": runtime, "pins": pins})})


def _backend(training: "Training") -> "Backend":
    from grader.sandbox import open_backend

    return open_backend(training.runtime, say=say, pins=training.pins)
