"""`grader backup` and `grader restore`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import HERE, CourseFolder
from grader.cli.private_files import new_private_file
from grader.cli.terminal import say, tell


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A new file, such as hw4-backup.zip.")],
    course: CourseFolder = HERE,
) -> None:
    """Save the whole course in one file. It may be served meanwhile."""
    from grader.course.folder import Course
    from grader.course.store.backup import back_up

    with Course(course) as opened, new_private_file(file) as target:
        left_out = back_up(opened, target)
    for name in opened.own_files:
        if not (course / name).is_file():
            say(f"{course / name} is missing. A restore writes it anew, as it was last in force.", "yellow")
    for path in left_out:
        say(f"{path} was left out: it is a link to a folder or to nothing, or no ordinary file.", "yellow")
    tell(f"Wrote {file}. It holds the hidden data and every student's work, so keep it private.")


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file that `grader backup` wrote.")],
    course: Annotated[Path, typer.Argument(metavar="COURSE", help="A new or empty folder.")],
) -> None:
    """Make a course from a backup."""
    from grader.course.store import backup

    backup.restore(file, course)
    tell(f"Restored the course to {course}. `grader serve` or `grader grade` carries on with unfinished work.")
