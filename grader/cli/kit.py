"""`grader kit`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import HERE, CourseFolder
from grader.cli.terminal import SIMULATED, tell
from grader.errors import InputError


def kit(
    course: CourseFolder = HERE,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER_OR_ZIP", help="Where to write.  [default: COURSE/<name>_kit.zip]")
    ] = None,
    student: Annotated[str, typer.Option(metavar="ID", help="The ID in the files' names and code.")] = "studentID",
) -> None:
    """Write the starter kit to hand out to students."""
    from grader.course.folder import Course
    from grader.kit import students_wheel, write_kit

    with Course(course) as opened:
        task = opened.with_hidden_in_force()
    if leaked := task.known_but_hidden():
        raise InputError(
            f"{course / task.TRAINING_FILE} holds the hidden {task.words(task.assignment).period} {leaked}, so no kit "
            "was written. Put the course's own training file back, or choose other data with `grader hidden`."
        )
    files = task.kit(student) | students_wheel()
    out = out or course / f"{task.assignment.hand_in.name}_kit.zip"
    write_kit(files, out)
    tell(f"Wrote the starter kit to {out}: {', '.join(files)}.")
    if task.simulated:
        tell(SIMULATED, "yellow")
