"""`grader setup` and `grader doctor`."""

from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.terminal import say, tell
from grader.wording.plural import count

if TYPE_CHECKING:
    from grader.assignment import Assignment

AnyCourse = Annotated[
    Path | None, typer.Option("--course", metavar="COURSE", help="The course's folder. By default this one, if it is.")
]
Runtime = Annotated[str | None, typer.Option(help="current or 2018. By default the course's, or else current.")]


def setup(course: AnyCourse = None, runtime: Runtime = None) -> None:
    """Install the runtime and the sandbox ahead of grading."""
    from grader.sandbox import open_backend

    runtime = runtime or _assignment(course).training.runtime
    backend = open_backend(runtime, say=say)
    tell(f"Ready to grade in {backend.name} sandboxes, on the {runtime} runtime.")


def doctor(course: AnyCourse = None, runtime: Runtime = None) -> None:
    """Prove the sandbox, grade a small hand-in in it, and report what grading will use."""
    from grader.cli.trial import try_grading
    from grader.course.jobs.capacity import jobs_at_once
    from grader.sandbox import open_backend
    from grader.sandbox.gpus import Wish
    from grader.sandbox.probes import examine

    assignment = _assignment(course)
    runtime = runtime or assignment.training.runtime
    backend = open_backend(runtime, say=say)
    tell(f"Sandbox: {backend.name}")
    tell(f"Runtime: {runtime}")
    if backend.has_gpu:
        tell(f"GPU: one card for each training, and at most {count(Wish.from_environment().jobs, 'job')} to a card")
    else:
        tell("GPU: none, so training runs on the CPU. If there should be one, set GRADER_GPUS=all to learn why not.")
    tell(f"Submissions at once: {jobs_at_once(assignment)}")

    remedies = []
    for verdict in chain(examine(backend), try_grading(backend, assignment, runtime)):
        mark, style = ("ok", "") if verdict.holds else ("FAILED", "red")
        tell(f"{mark:<6} {verdict.subject}: {verdict.seen}", style)
        if not verdict.holds:
            remedies.append(verdict.remedy)
    for remedy in dict.fromkeys(remedies):
        tell(remedy, "bold")
    if remedies:
        raise typer.Exit(1)


def _assignment(course: Path | None) -> "Assignment":
    from grader.assignment import Assignment, read_assignment
    from grader.course.folder import ASSIGNMENT

    path = (course or Path()) / ASSIGNMENT
    return read_assignment(path) if course or path.exists() else Assignment()
