"""The `grader` command. Commands import what they need when they run, so that `--help` answers at once."""

import signal
import sys

import typer

from grader.cli import (
    backup,
    check,
    courses,
    exporting,
    grading,
    kit,
    lifecycle,
    machine,
    marking,
    people,
    serving,
    worker,
)
from grader.errors import Fault, InputError

app = typer.Typer(
    help="Grades and ranks Keras price forecasts, each made before the price is shown.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serving.demo,
    courses.init,
    kit.kit,
    grading.grade,
    check.check,
    serving.serve,
    grading.show,
    grading.release,
    people.roster,
    people.link,
    people.extend,
    people.merge,
    people.status,
    people.history,
    marking.mark,
    marking.override,
    marking.exclude,
    marking.files,
    marking.similarity,
    lifecycle.close,
    lifecycle.publish,
    lifecycle.reopen,
    lifecycle.regrade,
    courses.hidden,
    exporting.grades,
    exporting.export,
    backup.backup,
    backup.restore,
    worker.move,
    worker.worker,
    machine.setup,
    machine.doctor,
):
    app.command()(command)


def main() -> None:
    """Exits with 2 for input that cannot serve, and with 1 for a failure of the grader or the machine."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="grader")
    except Exception as error:
        from sqlalchemy.exc import DBAPIError

        from grader.cli.terminal import say
        from grader.course.store.database import DISK_FULL, is_disk_full

        if isinstance(error, DBAPIError) and is_disk_full(error):
            say(f"Error: {DISK_FULL}", "red")
        elif isinstance(error, DBAPIError):
            say(f"Error: The course's database cannot be used: {error.orig}.", "red")
        elif isinstance(error, InputError | Fault | OSError):
            say(f"Error: {error}", "red")
        else:
            raise
        sys.exit(2 if isinstance(error, InputError) else 1)
