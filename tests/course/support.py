"""A small course, and a scripted pipeline for testing what the course does around the real one."""

import io
import json
import zipfile
from dataclasses import replace
from functools import cache

from sqlalchemy import event

from grader.assignments.homework.config import HomeworkConfig
from grader.assignments.homework.prices import simulate_prices
from grader.assignments.homework.task import HomeworkTask
from grader.assignments.running.sandboxes import Sandboxes
from grader.cli import serving, worker_process
from grader.course.course_folder import Course
from grader.course.creating import create_assignment
from grader.course.folder import AssignmentFolder
from grader.course.imports.inbox import collect
from grader.course.jobs import grading, queue
from grader.course.jobs.embedded import EmbeddedWorker
from grader.course.jobs.loop import work_off
from grader.course.people.enrolment import enrol
from grader.course.settings.reference import ensure_reference
from grader.course.snapshot import snapshot
from grader.course.staff import overview
from grader.course.students import handing_in, student_view
from grader.errors import Fault
from tests.course.scripted import contract

STORED_RULES = HomeworkConfig(scoring={"review_ratio": 0.97}, points={"learning_share": 0, "kit_earns_points": True})
"""No points for learning, and a fixed ratio for holds, since scripted forecasts know the prices."""
STAFF_NOTE = contract.STAFF_NOTE


@cache
def prices(seed=1, private_days=1, with_pattern=False):
    return simulate_prices(seed, 4, 1, private_days, with_pattern)


def new_course(folder, rules=STORED_RULES, **options):
    create_assignment(folder, HomeworkTask.of(prices(**options), rules))
    course = AssignmentFolder(folder)
    # Waiting for the disk guards only against a power cut. Closing makes the next connection a new one.
    event.listen(course.database.engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=OFF"))
    course.database.close()
    return course


def replace_hidden(course, hidden):
    return course.replace_hidden(replace(course.with_hidden_in_force(), hidden=hidden))


def scripted_zip(student, mlp=(1.5, 1.5), lstm=(2, 2), **extras):
    """Each model's public and private ratio to the last price. None is a failure."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(f"hw4_{student}.py"), f"def hw4_{student}_demo(): pass\n")
        archive.writestr(zipfile.ZipInfo("script.json"), json.dumps({"MLP": mlp, "LSTM": lstm, **extras}))
    return buffer.getvalue()


def forecasts_with(ratio, timeline, seed):
    return contract.with_ratio(ratio, timeline.steps, seed)


def hand_in(course, student, *ratios, **extras):
    path = course.inbox / f"hw4_{student}.zip"
    path.write_bytes(scripted_zip(student, *ratios, **extras))
    return path


def enqueue(course, *paths):
    course.sync()
    ensure_reference(course.database)
    receipt = collect(course, paths)
    queue.restart_errors(course.database)
    return receipt


def grade(course, *paths):
    enqueue(course, *paths)
    work_off(course.database, None, 2, lambda *_: None)
    return reports(course)


def student_id(course, student):
    with course.database.writing() as session:
        return enrol(session, student).id


def upload(course, student, *ratios, dry_run=False, **extras):
    """As from the student's own page."""
    return upload_zip(course, student, scripted_zip(student, *ratios, **extras), dry_run)


def upload_zip(course, student, archive, dry_run=False, name=None):
    who, name = student_id(course, student), name or f"hw4_{student}.zip"
    return handing_in.hand_in(course.database, who, name, io.BytesIO(archive), dry_run)


def work(course):
    work_off(course.database, None, 1, lambda *_: None)


def view(course, student, submission):
    return student_view.submission(course.database, student_id(course, student), submission)


def public_board(database):
    return snapshot(database).public_board


def final_board(database, preview=False):
    """It is None until it is published. A preview has the private scores so far."""
    current = snapshot(database)
    return current.results.final if preview or current.published else None


def ranked(board):
    """The students' MLP ratios, best first."""
    return [round(row.ratio, 6) for row in board.rankings["MLP"].rows if row.role == "student"]


def fail_in(scripted, student, step, times=99):
    faults = [Fault("engine down")] * times

    def hook(_sandboxes):
        if faults:
            raise faults.pop()

    scripted.hooks[student, step] = hook


def reports(course):
    return {member.label: member for member in snapshot(course.database).students if member.work}


def group(course, name):
    return [member.label for member in overview.groups(snapshot(course.database).students)[name][1]]


def edit_rules(course, old, new):
    path = course.folder / "assignment.toml"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def grade_in_the_servers_process():
    """A process of its own would not have the scripted pipeline."""
    worker_process.WorkerProcess = lambda folder, jobs: EmbeddedWorker(Course(folder).database, jobs, serving.warn)


class NoSandboxes(Sandboxes):
    """The real ones start nothing until a runner is asked for, and the scripted pipeline asks for none."""

    def __init__(self, backend=None, assignment=None, *_):
        super().__init__(backend, assignment)
        self.closed = self._closed


class ScriptedPipeline(contract.ScriptedContract):
    """Making one puts the scripted contract in the place of the homework's own."""

    def __init__(self, monkeypatch):
        super().__init__()
        monkeypatch.setattr(HomeworkConfig, "contract", contract.__package__)
        monkeypatch.setattr(contract, "CONTRACT", self)
        monkeypatch.setattr(grading, "Sandboxes", NoSandboxes)
        monkeypatch.setattr(queue, "RETRY_DELAY", queue.RETRY_DELAY * 0)
