"""Celery workers, on real PostgreSQL and Redis."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from types import SimpleNamespace

import psutil
import pytest
from sqlalchemy import text

from grader.cli.grading import grade_course
from grader.cluster import routing, worker
from grader.cluster.broker import Announcer, celery_app, nudge
from grader.config import Training
from grader.course.changes import changing_course
from grader.course.course_folder import DATABASE, create_course
from grader.course.folder import ASSIGNMENT, AssignmentFolder
from grader.course.imports.inbox import collect
from grader.course.store.moving import move
from grader.course.store.schema import LiveWorker
from grader.course.store.state import trouble
from grader.sandbox.probes import try_packages
from grader.sandbox.runtimes.packages import pinned
from tests.cluster.servers import until
from tests.cluster.support import assert_right, grader, jobs, short_course
from tests.course.support import reports, scripted_zip, upload, work
from tests.handins import handin


@pytest.fixture
def start_worker(broker, backend, tmp_path_factory):
    """Each starts in an empty folder, and is told the two addresses alone."""
    started = []

    def start():
        folder = tmp_path_factory.mktemp("worker")
        started.append(grader("worker", "--jobs=1", "--health-file=well", cwd=folder))
        until(lambda: (folder / "well").exists() or started[-1].poll() is not None, 180)
        assert started[-1].poll() is None
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()


def hand_in(course, student, archive):
    (course.inbox / f"hw4_{student}.zip").write_bytes(archive)
    collect(course, [])


def all_done(course):
    return all(job.state == "done" for job in jobs(course))


@pytest.mark.slow
def test_two_workers_finish_a_class_while_one_is_killed(empty_database, start_worker, tmp_path):
    move(short_course(tmp_path) / DATABASE)
    victim, survivor = start_worker(), start_worker()
    with AssignmentFolder(tmp_path) as course:
        for student in ("s1", "s2", "s3"):
            hand_in(course, student, handin(student))
        until(lambda: sum(job.state == "running" and job.stage != "starting" for job in jobs(course)) == 2, 120)
        sandboxes = until(lambda: psutil.Process(victim.pid).children(recursive=True))
        held = {job.id: job.lease for job in jobs(course) if job.state == "running"}
        victim.kill()

        taken_over = until(lambda: [job.id for job in jobs(course) if job.takeovers], 600)
        until(lambda: all_done(course), 600)
        assert len(taken_over) == 1 and taken_over[0] in held
        assert [job.faults for job in jobs(course)] == [0, 0, 0]
        for student in ("s1", "s2", "s3"):
            assert_right(reports(course)[student])
        assert [it for it in sandboxes if it.is_running() and it.status() != psutil.STATUS_ZOMBIE] == []

        hand_in(course, "s4", handin("s4"))
        until(lambda: jobs(course)[-1].state == "running")
        survivor.terminate()
        assert survivor.wait(60) == 0
        assert (jobs(course)[-1].state, jobs(course)[-1].faults) == ("queued", 0)


@pytest.mark.slow
def test_lost_and_repeated_messages_change_nothing(course, broker, start_worker):
    """A file that is no zip gets its verdict from the real pipeline, and at once."""
    process = start_worker()
    (live,) = routing.alive(course.database)
    hand_in(course, "s1", b"announced fifty times")
    nudge(celery_app(), {live.name: 50})
    until(lambda: all_done(course) and not broker.client.llen(live.name))
    (first,) = jobs(course)

    broker.kill()
    hand_in(course, "s2", b"never announced")
    until(lambda: "broker cannot be reached" in (trouble(course.database, "stalled") or ""))
    broker.start()
    until(lambda: all_done(course), 120)

    broker.client.flushall()
    with course.database.writing() as session:  # As a restart of PostgreSQL would.
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        session.execute(text(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {others}"))
    hand_in(course, "s3", b"nor this one")
    until(lambda: all_done(course) and not trouble(course.database, "stalled"))
    assert [report.work.outcome.status for report in reports(course).values()] == ["failed"] * 3
    assert [job.faults for job in jobs(course)] == [0, 0, 0]
    assert jobs(course)[0].available_at == first.available_at

    process.terminate()
    assert process.wait(60) == 0
    assert [it.ready for it in routing.alive(course.database)] == [[]]


@pytest.mark.slow
def test_the_workers_of_an_empty_course_grade_the_two_assignments_that_it_gains(empty_database, start_worker, tmp_path):
    create_course(tmp_path)
    assert move(tmp_path / DATABASE)
    start_worker(), start_worker()
    with (
        AssignmentFolder(short_course(tmp_path / "hw1")) as first,
        AssignmentFolder(short_course(tmp_path / "hw2")) as second,
        Announcer(first.database.course, print),
    ):
        for number in range(6):  # The real pipeline refuses these at once.
            for course in (first, second):
                hand_in(course, f"s{number}", f"no zip {number}".encode())
            with changing_course(first.database.course, "test"):
                pass
        until(lambda: all_done(first) and all_done(second), 120)
        for course in (first, second):
            assert [report.work.outcome.status for report in reports(course).values()] == ["failed"] * 6
            assert {(job.faults, job.takeovers) for job in jobs(course)} == {(0, 0)}
            assert trouble(course.database, "stalled") is None


def test_the_server_announces_each_upload_once_and_outlasts_the_broker(course, broker):
    said, name = [], "a worker"
    row = LiveWorker(name=name, slots=9, ready=[course.database.scope], on_gpu=[], alive_until=datetime.max)
    routing.sign_on(course.database, row)
    broker.kill()
    with Announcer(course.database, said.append):
        upload(course, "r1")
        until(lambda: said)
        broker.start()
        until(lambda: broker.client.llen(name))
        upload(course, "r2")
        until(lambda: broker.client.llen(name) > 1)
    assert broker.client.llen(name) == 2
    assert "cannot be told" in said[0]


def test_the_tas_command_leaves_the_grading_to_the_workers(course, scripted, monkeypatch):
    monkeypatch.setenv("GRADER_SANDBOX", "none-here")
    (course.inbox / "hw4_r1.zip").write_bytes(scripted_zip("r1"))
    with ThreadPoolExecutor() as pool:
        command = pool.submit(grade_course, course, [], None)
        until(lambda: len(jobs(course)) == 2 or command.done())
        work(course)
        assert command.result()
    assert reports(course)["r1"].work.outcome.status == "graded"


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("grader.cluster.worker.time", SimpleNamespace(time=lambda: time.time() + 60), r"clock is \+"),
        ("grader.cluster.worker.time", SimpleNamespace(time=lambda: time.time() - 60), "clock is -"),
        ("grader.assignments.versions.TRAINING_VERSION", -1, "another version"),
    ],
)
def test_a_wrong_clock_or_version_takes_no_job(course, backend, scripted, monkeypatch, name, value, cause):
    monkeypatch.setenv("GRADER_SANDBOX", backend.name)
    upload(course, "r1")
    own = worker.Worker(course.database, 1, lambda _: None, print)
    until(own.sweep)
    with monkeypatch.context() as patch:
        patch.setattr(name, value)
        assert not own.sweep()
        assert re.search(cause, trouble(course.database, "stalled"))
        own.grade()
    assert [job.state for job in jobs(course)] == ["queued"]
    own.sweep()
    own.grade()
    assert all_done(course)


def test_changed_packages_are_installed_before_the_next_job(course, backend, scripted, monkeypatch):
    monkeypatch.setenv("GRADER_SANDBOX", backend.name)
    own = worker.Worker(course.database, 1, lambda _: None, print)
    until(own.sweep)
    wanted = ["python-slugify==8.0.4"]
    training = Training(packages=wanted, pins=pinned("current", wanted, ()))
    rules = course.config().model_copy(update={"training": training})
    (course.folder / ASSIGNMENT).write_text(rules.to_toml())
    course.sync()
    upload(course, "r1")
    own.grade()
    assert {(job.state, job.faults) for job in jobs(course)} == {("queued", 0)}
    until(own.sweep, 180)
    (ready,) = own._readiness.ready().values()
    assert all(verdict.holds for verdict in try_packages(ready.backend, rules))
    own.grade()
    assert all_done(course)
