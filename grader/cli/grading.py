"""`grader grade`, `grader show` and `grader release`."""

import json
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli.options import HERE, CourseFolder, Jobs, StudentName
from grader.cli.terminal import say, tell
from grader.plural import count

if TYPE_CHECKING:
    from grader.course.folder import Course

_ENGINE_RESTART_SECONDS = 120


def grade(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Zips, folders or LMS downloads. By default, COURSE/submissions."),
    ] = None,
    course: CourseFolder = HERE,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list in place of the table.")] = False,
    jobs: Jobs = None,
) -> None:
    """Grade what is new or changed, and list the results."""
    from grader.course.folder import Course

    with Course(course) as opened:
        complete = grade_course(opened, paths or [], jobs, as_json)
    raise typer.Exit(0 if complete else 1)


def grade_course(course: "Course", paths: Sequence[Path], jobs: int | None, as_json: bool = False) -> bool:
    """Whether every submission has a verdict. With paths, only their students are listed."""
    from grader.cli.tables import print_class, warnings_about
    from grader.course.filing.inbox import collect, collect_reference
    from grader.course.staff.reports import class_report

    start = time.monotonic()
    assignment = course.sync()
    collect_reference(course)
    receipt = collect(course, paths, assignment.limits)
    try:
        to_do = work_off_queue(course, jobs)
    finally:
        for notice in receipt.notices:
            say(notice, "yellow")

    report = class_report(course.database)
    if paths:
        report = replace(report, students=[item for item in report.students if item.student_id in receipt.students])
    if as_json:
        print(json.dumps([item.as_json() | {"simulated": report.simulated} for item in report.students], indent=2))
    else:
        print_class(report)
    for warning in warnings_about(report):
        say(warning, "yellow")
    if not report.students:
        say(f"Found no submissions in {', '.join(map(str, paths or [course.inbox]))}.", "yellow")
    say(f"Took {time.monotonic() - start:.0f} s." if to_do else "Nothing new to grade.")
    return not receipt.unclaimed and all(item.status not in ("error", "waiting") for item in report.students)


def work_off_queue(course: "Course", jobs: int | None) -> int:
    """Returns how many jobs there were. With none, no sandbox is opened."""
    from grader.cli.progress import showing_progress
    from grader.course.jobs import queue
    from grader.course.jobs.capacity import jobs_at_once
    from grader.course.jobs.worker import await_backend, work_off
    from grader.sandbox import open_backend

    assignment = course.assignment()
    queue.restart_errors(course.database)
    try:
        to_do = queue.unfinished(course.database)
        if to_do and course.has_moved:
            say(f"Waiting for the workers to grade {count(to_do, 'submission')}. They go on if you press Ctrl-C.")
            with showing_progress(to_do) as on_progress:
                while left := queue.unfinished(course.database):
                    on_progress(left, [])
                    time.sleep(1)
                on_progress(0, [])
        elif to_do:
            backend = open_backend(assignment.training.runtime, say=say)
            jobs = min(to_do, jobs or jobs_at_once(assignment))
            say(f"Grading {count(to_do, 'submission')} in {backend.name} sandboxes, {jobs} at a time.")
            with showing_progress(to_do) as on_progress:
                after_fault = partial(await_backend, backend, _ENGINE_RESTART_SECONDS)
                work_off(course.database, backend, jobs, on_progress, assignment.training.runtime, after_fault)
    except KeyboardInterrupt:
        say("Stopped. Finished work is stored, and `grader grade` carries on from there.")
        raise
    for student, fault in queue.uncounted_errors(course.database):
        cause = fault.strip().rpartition("\n")[2]
        say(f"The grader failed on an upload of {student} that does not count yet: {cause}", "yellow")
    return to_do


def show(student: StudentName, course: CourseFolder = HERE) -> None:
    """Show one student's scores, findings and log."""
    from grader.cli.tables import print_dossier
    from grader.course.folder import Course
    from grader.course.staff.reports import dossier

    with Course(course) as opened:
        print_dossier(dossier(opened.database, student))


def release(student: StudentName, course: CourseFolder = HERE) -> None:
    """Let a student's held or excluded scores into the ranking."""
    from grader.cli.opening import opened, student_named
    from grader.course.grades import marks
    from grader.course.store.audit import COMMAND_LINE

    with opened(course) as database:
        released = marks.release(database, student_named(database, student).id, COMMAND_LINE)
    for score in released:
        tell(f"Released {student}'s {score}.")
    if not released:
        tell(f"No score of {student} is held.")
