"""One student's slow jobs leave the other workers to everyone else."""

import threading
from concurrent.futures import ThreadPoolExecutor

from grader.course.jobs import queue
from grader.course.jobs.loop import work_off
from grader.course.store.schema import Job
from tests.course.support import edit_rules, enqueue, hand_in, upload, view, work
from tests.crashes.victims import PATIENCE, wait_until


def claim_all(course):
    leases = list(iter(lambda: queue.claim(course.database), None))
    with course.database.reading() as session:
        return [session.get_one(Job, lease.job_id).submission.student.name for lease in leases]


def test_others_are_graded_while_one_students_jobs_hang(course, scripted):
    hanging, released = threading.Event(), threading.Event()
    scripted.hooks["slow", "prepare"] = lambda _: (hanging.set(), released.wait(PATIENCE))
    slow = [upload(course, "slow", (ratio, 2), dry_run=ratio > 3) for ratio in (2, 3, 4, 5)]
    with ThreadPoolExecutor(1) as pool:
        working = pool.submit(work_off, course.database, None, 2, lambda *_: None)
        try:
            assert hanging.wait(PATIENCE)
            others = {name: upload(course, name) for name in ("r1", "r2", "r3")}
            wait_until(
                lambda: all(view(course, name, item).outcome.status == "graded" for name, item in others.items())
            )
            assert [view(course, "slow", item).stage for item in slow] == ["unpacking", None, None, None]
        finally:
            released.set()
        working.result()


def test_rescoring_a_students_old_uploads_takes_one_worker(course, scripted):
    for ratio in (2, 3, 4, 5):
        upload(course, "slow", (ratio, 2))
    work(course)
    edit_rules(course, "first_minute = 1", "first_minute = 2")
    course.sync()
    assert claim_all(course) == ["slow"]
    upload(course, "r1")
    assert claim_all(course) == ["r1"]


def test_private_days_do_not_hold_up_the_students_own_upload(course, scripted):
    claimed = []

    def upload_meanwhile(_):
        upload(course, "r1", (3, 3))
        claimed.append(lease := queue.claim(course.database))
        queue.give_back(course.database, lease)

    scripted.hooks["r1", "private"] = upload_meanwhile
    hand_in(course, "r1")
    enqueue(course)
    work(course)
    assert [lease is not None for lease in claimed] == [True]
