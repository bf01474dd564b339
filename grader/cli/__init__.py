"""The `grader` command. Commands import what they need when they run, so that `--help` answers at once."""

import io
import signal
import sys
from typing import Annotated, NoReturn

import typer

from grader.cli import (
    check,
    deciding,
    deploying,
    exporting,
    grading,
    init,
    lifecycle,
    lms,
    mailing,
    marking,
    material,
    operating,
    people,
    reviewing,
    sending,
    serving,
)
from grader.cli.terminal import say, tell
from grader.errors import Fault, InputError

app = typer.Typer(
    help="Grades and ranks students' forecasts, each made before its answer is shown.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    serving.demo,
    init.init,
    init.course,
    material.kit,
    grading.grade,
    check.check,
    serving.serve,
    grading.show,
    deciding.release,
    deciding.exclude,
    deciding.pick,
    deciding.late,
    people.roster,
    people.teams,
    people.remove,
    people.link,
    mailing.mail_links,
    deciding.extend,
    people.merge,
    reviewing.status,
    reviewing.history,
    marking.mark,
    marking.override,
    reviewing.files,
    reviewing.similarity,
    lifecycle.close,
    lifecycle.publish,
    lifecycle.reopen,
    lifecycle.regrade,
    lifecycle.retrain,
    material.hidden,
    exporting.grades,
    exporting.export,
    sending.send,
    operating.backup,
    operating.restore,
    operating.move,
    operating.worker,
    operating.setup,
    operating.doctor,
    deploying.deploy,
):
    app.command()(command)
app.add_typer(lms.app, name="lms")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        tell(f"grader {version('forecast-grader')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Exits with 2 for invalid input, and with 1 for a failure of the grader or the machine."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Windows writes redirected output in a code page, which lacks most names and signs.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="grader")
    except InputError as error:
        _fail(str(error), status=2)
    except (Fault, OSError) as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        if error.name not in ("celery", "psycopg"):
            raise
        _fail(
            "PostgreSQL and workers need the grader's extra `cluster`. In its checkout, run: pip install '.[cluster]'"
        )
    except Exception as error:
        from sqlalchemy.exc import DBAPIError

        from grader.course.store.database import DISK_FULL, is_disk_full

        if not isinstance(error, DBAPIError):
            raise
        _fail(DISK_FULL if is_disk_full(error) else f"The course's database cannot be used: {error.orig}.")


def _fail(message: str, status: int = 1) -> NoReturn:
    say(f"Error: {message}", "red")
    sys.exit(status)
