"""Servers and graders are killed while they take uploads and work the queue."""

import io
import json
import os
import random
import re
import signal
import zipfile
from collections import Counter
from itertools import count

import pytest
import requests
from sqlalchemy import func, select, text

from grader.course.people import links
from grader.course.store.database import get_blob
from grader.course.store.schema import Job, StoredBacktest, StoredTraining, Submission
from tests.course.scripted.contract import REFERENCE_RATIOS
from tests.course.support import edit_rules, hand_in, scripted_zip, student_id
from tests.crashes.victims import PATIENCE, STEPS, Browser, Fuse, acknowledged_id, address_of, running, wait_until

KILLS, INTERRUPTS = 100, 10
STUDENTS = [f"sample{number}" for number in range(8)]
# A place, a point in it, and how often a victim may pass that. At "clock" the signal comes from outside, at any time.
TARGETS = [
    ("start", "at a statement", 3),
    *[("upload", "at a statement", 50), ("store", "at a statement", 60), ("clock", "any time", 1)] * 3,
    ("claim", "at a statement", 12),
    ("finish", "at a statement", 3),
    *[
        (place, f"{side} the commit", most)
        for place, most in {"upload": 2, "claim": 2, "store": 4, "finish": 1}.items()
        for side in ("before", "after")
    ],
    *[("pipeline", step, 1) for step in STEPS],
]


class Ordeal:
    def __init__(self, course, log):
        self.course, self.log = course, log
        self.random = random.Random(5)
        self.ratios = (1 + number / 100 for number in count(1))
        self.acknowledged, self.filed = {}, []
        self.landings = Counter()
        self.signals = Counter()
        tokens = {name: links.issue(course.database, student_id(course, name), "test") for name in STUDENTS}
        # With no connection of the test's open, each victim has to recover the last one's log by itself.
        course.database.close()
        with running("serve", course.folder, log) as server:
            address = address_of(server, log)
            self.browsers = {name: Browser(address, token) for name, token in tokens.items()}

    def strike(self, number):
        place, point, most = self.random.choice(TARGETS)
        fuse = Fuse(place, point, self.random.randint(1, most), number)
        delay, students = self.random.uniform(0, 0.4), self.random.sample(STUDENTS, 2)
        needs_upload, needs_filing = place == "upload" or point == "training day", point in ("private", "literal")
        command = "grade" if (self.random.random() < 0.2 or needs_filing) and not needs_upload else "serve"
        if command == "grade":
            ratios = next(self.ratios), next(self.ratios)
            self.filed.append(hand_in(self.course, f"filed{len(self.filed)}", ratios).read_bytes())
        with running(command, self.course.folder, self.log, fuse) as victim:
            if command == "serve" and (address := address_of(victim, self.log)):
                for student in students[: 2 if place == "upload" else 1]:
                    self.upload(address, student)
            victim.join(delay if place == "clock" else 3)
            if victim.is_alive() and "struck" not in self.log.read_text():
                os.kill(victim.pid, number)
            victim.join(PATIENCE)
            assert victim.exitcode is not None, self.log.read_text()
        struck = re.search("struck: (.*)", self.log.read_text())
        if victim.exitcode == -signal.SIGKILL or (number == signal.SIGINT and struck):
            self.signals[number] += 1
            self.landings[struck[1] if struck else "clock, any time"] += 1

    def upload(self, address, student):
        ratio = next(self.ratios)
        archive = scripted_zip(student, (ratio, 2), padding=random.Random(ratio).randbytes(20_000).hex())
        try:
            reply = self.browsers[student].upload(address, archive)
        except requests.RequestException:
            return
        submission = acknowledged_id(reply)
        assert submission not in self.acknowledged
        self.acknowledged[submission] = student, archive


def script_of(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        return json.loads(files.read("script.json")) if "script.json" in files.namelist() else REFERENCE_RATIOS


def ratios_of(backtest):
    return {score.model: score.error / score.naive_error for score in backtest.scores}


def job_states(course):
    with course.database.reading() as session:
        return set(session.scalars(select(Job.state)))


@pytest.mark.slow
def test_a_hundred_kills_lose_nothing_and_double_nothing(course, tmp_path):
    edit_rules(course, "uploads_a_day = 5", "uploads_a_day = 100")
    ordeal = Ordeal(course, tmp_path / "log")
    while ordeal.signals[signal.SIGKILL] < KILLS:
        is_due = ordeal.signals[signal.SIGINT] * KILLS <= ordeal.signals[signal.SIGKILL] * INTERRUPTS
        ordeal.strike(signal.SIGINT if is_due else signal.SIGKILL)
    print(len(ordeal.acknowledged), "uploads acknowledged", ordeal.signals, sorted(ordeal.landings.items()))

    # The server mends everything by itself. `grade` comes after it, since it would also restart jobs in error.
    # So many kills can hit one job often enough to put it in error, and the server takes it up again after its rest.
    with running("serve", course.folder, ordeal.log):
        wait_until(lambda: job_states(course) == {"done"})
    with course.database.reading() as session:
        assert set(session.execute(select(Job.state, Job.lease, Job.faults))) == {("done", None, 0)}
    with running("grade", course.folder, ordeal.log) as grader:
        grader.join(PATIENCE)
        assert grader.exitcode == 0, ordeal.log.read_text()

    with course.database.reading() as session:
        assert session.scalars(text("PRAGMA integrity_check")).all() == ["ok"]
        assert session.execute(text("PRAGMA foreign_key_check")).all() == []
        stored = {it.id: (it.student.name, get_blob(session, it.archive)) for it in session.scalars(select(Submission))}
        assert ordeal.acknowledged.items() <= stored.items()
        copies = Counter(archive for _, archive in stored.values())
        assert set(copies.values()) == {1}
        assert set(ordeal.filed) <= copies.keys()
        jobs = session.scalars(select(Job)).all()
        assert sorted(job.submission_id for job in jobs) == sorted(stored)
        for job in jobs:
            script = script_of(stored[job.submission_id][1])
            backtests = [job.public_backtest] + [job.private_backtest] * (job.submission.source == "staff")
            for part, backtest in enumerate(backtests):
                assert ratios_of(backtest) == pytest.approx({kind: script[kind][part] for kind in ("MLP", "LSTM")})
        assert session.scalar(select(func.count(StoredTraining.key))) == len(jobs)
        assert session.scalar(select(func.count(StoredBacktest.key))) == 2 * len(jobs)

    assert len(ordeal.acknowledged) >= 30
    assert {landing.split(",")[0] for landing in ordeal.landings} == {place for place, _, _ in TARGETS}
    assert sum(f"pipeline, {step}" in ordeal.landings for step in STEPS) >= 3
    for place in ("upload", "store"):
        assert {f"{place}, before the commit", f"{place}, after the commit"} <= ordeal.landings.keys()
