"""The commands for an assignment's material: `kit` and `hidden`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.opening import folder_for_output, open_assignment, opened
from grader.cli.options import HERE, CourseFolder
from grader.cli.terminal import SIMULATED, tell, warn
from grader.errors import InputError

_AS_NOW = "By default, as many as now."


def kit(
    course: CourseFolder = HERE,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER_OR_ZIP", help="Where to write.  [default: COURSE/<name>_kit.zip]")
    ] = None,
    student: Annotated[str, typer.Option(metavar="ID", help="The ID in the files' names and code.")] = "studentID",
) -> None:
    """Write the starter kit to hand out to students."""
    from grader.assignments.kit import write_kit
    from grader.course.tasks.starter_kit import starter_kit

    with opened(course) as database:
        made = starter_kit(database, student)
    out = out or folder_for_output(course) / made.zip_name
    write_kit(made.files, out)
    tell(f"Wrote the starter kit to {out}: {', '.join(made.files)}.")
    if made.is_simulated:
        tell(SIMULATED, "yellow")


def hidden(
    data: Annotated[
        Path, typer.Option("--prices", "--series", metavar="FILE", help="The file with the new hidden data.")
    ],
    course: CourseFolder = HERE,
    public: Annotated[int | None, typer.Option("--public-days", "--public-steps", min=0, help=_AS_NOW)] = None,
    private: Annotated[int | None, typer.Option("--private-days", "--private-steps", min=0, help=_AS_NOW)] = None,
    add: Annotated[
        bool, typer.Option("--add", help="Keep the data, and add new private days or rows (1 by default).")
    ] = False,
    reveal: Annotated[bool, typer.Option("--reveal", help="Allow private test data to become public.")] = False,
    time: Annotated[str | None, typer.Option(metavar="COLUMN", help="Prices: the times, or DATE,TIME.")] = None,
    target: Annotated[str | None, typer.Option(metavar="COLUMN", help="Prices: the closes.")] = None,
    time_zone: Annotated[str | None, typer.Option(metavar="ZONE", help="Prices: such as America/Chicago.")] = None,
    time_format: Annotated[str | None, typer.Option(metavar="FORMAT", help="Prices: such as %d/%m/%Y %H:%M.")] = None,
) -> None:
    """Replace the hidden data, add some, or bring a live contest's values."""
    from grader.assignments.task import Declared
    from grader.course import hidden_data
    from grader.course.changes import COMMAND_LINE
    from grader.course.counting.contest_end import contest_end
    from grader.course.store.state import state_of

    declared = Declared(time, target, time_zone, time_format)
    if add and public is not None:
        raise InputError("--add appends private data only. To change the public part, leave it out.")
    with open_assignment(course) as opened:
        if add:
            new = hidden_data.add_hidden(opened, data, COMMAND_LINE, 1 if private is None else private, declared)
        else:
            new = hidden_data.replace_hidden(opened, data, COMMAND_LINE, public, private, reveal, declared)
        with opened.database.reading() as session:
            is_open_contest = contest_end(session, new.task.config) and not state_of(session).closed_at
    for note in new.task.notes:
        warn(note)
    tell(f"{new} That is {new.task.size('public')} and {new.task.size('private')}.")
    if new.kept is None:
        return
    tell("The boards stay as they are until the submissions are scored on the new data. Nothing is trained again.")
    tell("A running server does that, or else run `grader grade`.")
    if is_open_contest:
        tell("Students can no longer upload or pick. `grader close` scores their uploads on the private values.")
