"""`grader move` and `grader worker`."""

from pathlib import Path
from typing import Annotated

import typer

from grader.cli.options import HERE, CourseFolder, Jobs
from grader.cli.terminal import say, tell


def move(course: CourseFolder = HERE) -> None:
    """Move the course's database to PostgreSQL. GRADER_DATABASE_URL says where."""
    from grader.course.folder import DATABASE, require_course
    from grader.course.store import moving

    require_course(course)
    moved = moving.move(course / DATABASE)
    tell(f"The course's database is {'now' if moved else 'already'} in PostgreSQL.")


def worker(
    jobs: Jobs = None,
    health_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Touched every few seconds while the worker is able to grade.")
    ] = None,
) -> None:
    """Grade as a Celery worker. It needs GRADER_DATABASE_URL and GRADER_BROKER_URL."""
    from grader.cluster.worker import run

    run(jobs, health_file, say)
