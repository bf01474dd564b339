"""`grader grade` and `grader show`."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.opening import mention_the_draft, open_assignment, work_of
from grader.cli.options import HERE, CourseFolder, Jobs, StudentName
from grader.cli.terminal import say, warn
from grader.errors import InputError
from grader.wording.plural import count

if TYPE_CHECKING:
    from grader.course.folder import AssignmentFolder
    from grader.course.results.entrants import Entrant

_ENGINE_RESTART_SECONDS = 120


def grade(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Hand-ins, folders or LMS downloads. By default, COURSE/submissions."),
    ] = None,
    course: CourseFolder = HERE,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list in place of the table.")] = False,
    jobs: Jobs = None,
) -> None:
    """Grade what is new or changed, and list the results."""

    with open_assignment(course) as opened:
        complete = grade_course(opened, paths or [], jobs, as_json)
    raise typer.Exit(0 if complete else 1)


def grade_course(opened: "AssignmentFolder", paths: Sequence[Path], jobs: int | None, as_json: bool = False) -> bool:
    """Return whether every submission has a verdict. With paths, only their students are listed."""
    from grader.cli.class_table import print_class
    from grader.course.imports.inbox import collect, not_counting
    from grader.course.settings.reference import ensure_reference
    from grader.course.snapshot import snapshot
    from grader.course.staff import dossier as reports

    start = time.monotonic()
    opened.sync()
    ensure_reference(opened.database)
    receipt = collect(opened, paths)
    try:
        to_do = work_off_queue(opened, jobs)
    finally:
        for notice in receipt.notices:
            warn(notice)

    now = snapshot(opened.database)
    listed = [it for it in now.students if it.work and (not paths or it.student_id in receipt.filed)]
    if as_json:
        results = [it | {"simulated": now.simulated} for it in reports.class_as_json(opened.database, listed)]
        print(json.dumps(results, indent=2))
    else:
        print_class(now, listed)
    for notice in not_counting(opened.database, receipt):
        warn(notice)
    warn_about(opened, listed)
    if not listed:
        warn(f"Found no submissions in {', '.join(map(str, paths or [opened.inbox]))}.")
    say(f"Took {time.monotonic() - start:.0f} s." if to_do else "Nothing new to grade.")
    return not receipt.unclaimed and all(
        it.work.outcome.is_settled and not it.work.contender for it in listed if it.work
    )


def warn_about(opened: "AssignmentFolder", students: Sequence["Entrant"]) -> None:
    from grader.cli.class_table import warnings_about
    from grader.course.settings import retraining
    from grader.course.snapshot import snapshot

    now = snapshot(opened.database)
    for warning in filter(None, [*warnings_about(now.reference, students), retraining.due(opened.database)]):
        warn(str(warning))
    mention_the_draft(opened.database)


def work_off_queue(opened: "AssignmentFolder", jobs: int | None) -> int:
    """Returns how many jobs there were. With none, no sandbox is opened."""
    from grader.cli.progress import showing_progress
    from grader.course.jobs import queue
    from grader.course.jobs.backends import await_backend, backend_for, in_sandboxes
    from grader.course.jobs.capacity import jobs_at_once
    from grader.course.jobs.loop import work_off
    from grader.course.store.state import config_in_force

    config = config_in_force(opened.database)
    queue.restart_errors(opened.database)
    try:
        to_do = queue.unfinished(opened.database)
        if to_do and opened.course.has_moved:
            say(f"Waiting for the workers to grade {count(to_do, 'submission')}. They go on if you press Ctrl-C.")
            with showing_progress(to_do) as on_progress:
                while left := queue.unfinished(opened.database):
                    on_progress(left, [])
                    time.sleep(1)
                on_progress(0, [])
        elif to_do:
            backend = backend_for(config, say)
            jobs = min(to_do, jobs or jobs_at_once(config))
            say(f"Grading {count(to_do, 'submission')}{in_sandboxes(backend)}, {jobs} at a time.")
            with showing_progress(to_do) as on_progress:
                work_off(
                    opened.database,
                    backend,
                    jobs,
                    on_progress,
                    config,
                    lambda _: await_backend(backend, _ENGINE_RESTART_SECONDS),
                )
    except KeyboardInterrupt:
        say("Stopped. Finished work is stored, and `grader grade` carries on from there.")
        raise
    for student, fault in queue.uncounted_errors(opened.database):
        cause = fault.strip().rpartition("\n")[2]
        warn(f"The grader failed on an upload of {student} that does not count yet: {cause}")
    return to_do


def show(
    student: StudentName,
    course: CourseFolder = HERE,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write every forecast to this new file.")] = None,
) -> None:
    """Show one student's scores and their cause, submissions, findings and log."""
    from grader.cli.class_table import print_dossier
    from grader.cli.evidence import print_evidence
    from grader.cli.private_files import new_private_file
    from grader.course.snapshot import snapshot
    from grader.course.staff.dossier import dossier
    from grader.course.students.evidence import in_draft
    from grader.course.students.student_view import history

    with open_assignment(course) as opened:
        database = opened.database
        entrant, work = work_of(database, student)
        evidence = in_draft(database, entrant.student_id)
        if csv:
            if evidence is None:
                raise InputError(f"{student} has no score, so there are no forecasts to write.")
            with new_private_file(csv) as file:
                file.write(evidence.csv())
        submissions = history(database, entrant.student_id, draft=True)
        print_dossier(snapshot(database), entrant, dossier(database, work), submissions)
    if evidence:
        print_evidence(evidence)
    if csv:
        say(f"Wrote the forecasts to {csv}. It holds hidden data.")
