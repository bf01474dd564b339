"""`grader kit`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import HERE, CourseFolder
from grader.cli.terminal import SIMULATED, tell
from grader.errors import InputError
from grader.homework import TRAINING_FILE

_DEFAULT_NAME = "hw4_kit.zip"


def kit(
    course: CourseFolder = HERE,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER_OR_ZIP", help=f"Where to write.  [default: COURSE/{_DEFAULT_NAME}]")
    ] = None,
    student: Annotated[str, typer.Option(metavar="ID", help="The ID in the files' names and code.")] = "studentID",
) -> None:
    """Write the starter kit to hand out to students."""
    from grader.course.folder import Course
    from grader.course.store.schema import Settings
    from grader.kit import kit_files, students_wheel, write_kit

    with Course(course) as opened:
        assignment, training, hidden = opened.assignment(), opened.training(), opened.hidden_in_force()
        with opened.database.reading() as session:
            simulated = session.get_one(Settings, 1).simulated
    hidden_dates = {day.start.date() for day in (*hidden.context, *hidden.public, *hidden.private)}
    if leaked := hidden_dates & {day.start.date() for day in training.days}:
        raise InputError(
            f"{course / TRAINING_FILE} holds the hidden day {min(leaked)}, so no kit was written. "
            "Put the course's own training file back, or choose other days with `grader hidden`."
        )
    files = kit_files(assignment, training, simulated, student) | students_wheel()
    out = out or course / _DEFAULT_NAME
    write_kit(files, out)
    tell(f"Wrote the starter kit to {out}: {', '.join(files)}.")
    if simulated:
        tell(SIMULATED, "yellow")
