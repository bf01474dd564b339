"""The board of a large class under a crowd of readers, beside a static page from the same server.

The server is `grader serve` with default settings, in a process of its own. The readers are in this one, and all come
from one address. They keep their connections, send a browser's Accept-Encoding and no validator, so every reply is a
whole first visit, and ask again as soon as it has arrived. They fetch no style sheet and unpack nothing while timed.

The static page is /static/style.css: 9 kB that Flask sends from disk, with no template and no database. The board is
/, with a row for each student. Signed-in readers get their name, a form token and their own rank.

While grading runs, a student uploads a zip every second, and the server's own worker scores it and stores the result.
Only the sandboxes are left out: the scripted pipeline stands in for them, so no training competes for the cores.
The static page is timed under the same uploads, with nobody reading the board.

The static page and the board are timed in turns, three times. A row shows the turn with the median ratio.
"""

import re
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from datetime import UTC
from itertools import count, cycle
from pathlib import Path
from statistics import median

import requests
from sqlalchemy import select

from grader.course.folder import AssignmentFolder
from grader.course.marking.marks import set_mark
from grader.course.people import links
from grader.course.store.schema import Job, StoredBacktest, StoredScore, Student, Submission, now
from leaderboard import create_app
from tests.benchmark.board_course import large_course
from tests.benchmark.board_readers import read
from tests.benchmark.table import Row
from tests.course.support import public_board, scripted_zip
from tests.leaderboard.support import hidden_fields, signed_in

STATIC = "/static/style.css"
TURNS = 3
LAG_SECONDS = 8
"""From when a score is stored until every reader must see it."""
FIRST_RATIO = 9
"""Each upload scores a thousandth worse than the one before, so a page shows which of them it holds."""


def rows(students=1000, uploads_each=20, readers=50, seconds=15):
    with tempfile.TemporaryDirectory() as scratch:
        with large_course(Path(scratch, "small"), students // 10, uploads_each) as course:
            small = _first_board_seconds(course)
        with large_course(Path(scratch, "large"), students, uploads_each) as course:
            large = _first_board_seconds(course)
            yield from _grades_page(course, students)
            tokens = [
                links.issue(course.database, 1 + index, "benchmark") for index in range(min(students, 2 * readers))
            ]
            with serving_scripted(course.folder) as (server, port):
                people = [SampleStudent(port, number, token) for number, token in enumerate(tokens, 1)]
                yield from _crowds(course, port, people, students, readers, seconds)
                peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) / 1024
    yield Row("The web server's peak memory in those runs", peak, "The limit", 300, 1, "MB")
    yield Row(f"Working out the board of {students:,} students afresh", large, f"Of {students // 10:,}", small, 11)


def _crowds(course, port, people, students, readers, seconds):
    names = {person.cookie: person.pseudonym for person in people}
    people[0].browser.get(people[0].site).raise_for_status()  # The first reader waits while every model is resampled.
    crowds = {"strangers": [""], "signed-in students": list(names)}
    for state, span in (("idle", seconds / 3), ("while grading runs", seconds)):
        began = now()
        with nullcontext() if state == "idle" else _uploading(people):
            turns = {who: [] for who in crowds}
            for _ in range(TURNS):
                static = _timed(f"static, {state}", port, STATIC, readers, span)
                for who, cookies in crowds.items():
                    turns[who].append((_timed(f"{who}, {state}", port, "/", readers, span, cookies), static))
        scores = _scores_since(course, began)
        if state != "idle":
            state += f" ({len(scores)} new scores in {(now() - began).seconds} s)"
            if len(scores) < span:
                raise RuntimeError(f"Too few uploads were scored {state}.")
        for who, pairs in turns.items():
            for board, _ in pairs:
                _check(board, students, names, scores)
            board, static = sorted(pairs, key=lambda it: it[0].milliseconds(95) / it[1].milliseconds(95))[TURNS // 2]
            work = f"The board of {students:,} students, {state}: 95th percentile of {readers} {who}"
            yield Row(work, board.milliseconds(95), "A static page", static.milliseconds(95), 3, "ms")


def _grades_page(course, students):
    ta = signed_in(create_app(course.database, course.course), links.issue(course.database, None, "benchmark", "TA"))
    reasons = map(str, count())

    def milliseconds(path, after_a_write):
        if after_a_write:
            set_mark(course.database, 1, "report", 1, next(reasons), "benchmark")
        start = time.process_time()
        assert ta.get(path, headers={"Accept-Encoding": "gzip"}).status_code == 200
        return 1000 * (time.process_time() - start)

    for state, after_a_write in (("unchanged", False), ("right after a mark is saved", True)):
        grades, board = (median(milliseconds(path, after_a_write) for _ in range(9)) for path in ("/staff/grades", "/"))
        yield Row(f"/staff/grades with {students:,} students, {state}", grades, "The board", board, 3, "ms")


def _scores_since(course, began):
    """When each was stored, whose it is, and its ratio."""
    scores = (
        select(StoredBacktest.created_at, Student.pseudonym, StoredScore.error / StoredScore.naive_error)
        .select_from(Submission)
        .join(Student)
        .join(Job)
        .join(Job.public_backtest)
        .join(StoredScore)
        .where(Submission.received_at >= began, StoredScore.model == "MLP")
    )
    with course.database.reading() as session:
        return [(at.replace(tzinfo=UTC).timestamp(), name, round(it, 3)) for at, name, it in session.execute(scores)]


def _timed(label, *arguments):
    reading = read(*arguments)
    figures = ", ".join(f"p{percentile} {reading.milliseconds(percentile):.0f}" for percentile in (50, 95, 99, 100))
    print(f"{label}: {len(reading.waits)} replies; {figures} ms", file=sys.stderr)
    return reading


def _check(reading, students, names, scores):
    for asked_at, cookie, page in reading.pages():
        shown = dict(re.findall(r'<tr class="student[^"]*" data-name="([^"]+)".*?([\d.e]+)×</td>', page, re.DOTALL))
        if len(shown) != students:
            raise RuntimeError(f"A board had {len(shown)} students.")
        if re.findall(r'data-pseudonym="([^"]+)"', page) != ([names[cookie]] if cookie else []):
            raise RuntimeError("A page did not name its own reader, and them alone.")
        for stored_at, pseudonym, ratio in scores:
            if stored_at < asked_at - LAG_SECONDS and not ratio <= float(shown[pseudonym]) < FIRST_RATIO + 1:
                raise RuntimeError(f"A score was not on the board after {asked_at - stored_at:.0f} s.")


def _first_board_seconds(course):
    """The least processor time of three tries, with every model resampled and all three rankings made."""
    times = []
    for _ in range(3):
        with AssignmentFolder(course.folder) as afresh:
            start = time.process_time()
            dict(public_board(afresh.database).rankings)
            times.append(time.process_time() - start)
    return min(times)


@contextmanager
def serving_scripted(folder):
    command = [sys.executable, "-u", "-m", "tests.benchmark.board_server", "serve", "--course", folder, "--port", "0"]
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, **output) as server, ThreadPoolExecutor(1) as echo:
        try:
            said = ""
            while not (serving := re.search(r"Serving the board at http://127.0.0.1:(\d+)", said)):
                if not (line := server.stdout.readline()):
                    raise RuntimeError(f"The server did not start. {said}")
                said += line
            echo.submit(sys.stderr.writelines, server.stdout)
            yield server, int(serving[1])
        finally:
            server.terminate()


class SampleStudent:
    def __init__(self, port, number, token):
        self.name, self.pseudonym = f"r{number:05}", f"Sample {number}"
        self.site, self.browser = f"http://127.0.0.1:{port}", requests.Session()
        self.browser.trust_env = False
        self.browser.headers["Connection"] = "close"
        question = self.browser.get(f"{self.site}/sign-in/{token}")
        self.browser.post(f"{self.site}/sign-in", hidden_fields(question), allow_redirects=False).raise_for_status()
        self._form = hidden_fields(self.browser.get(f"{self.site}/sign-in"))
        (self.cookie,) = (f"{name}={value}" for name, value in self.browser.cookies.items())

    def upload(self, ratio):
        files = {"zip": (f"hw4_{self.name}.zip", scripted_zip(self.name, (ratio, ratio), (ratio, ratio)))}
        reply = self.browser.post(f"{self.site}/me/upload", self._form, files=files, allow_redirects=False)
        if "/submissions/" not in reply.headers.get("Location", ""):
            raise RuntimeError(f"An upload was refused, with status {reply.status_code}.")


@contextmanager
def _uploading(people):
    stop, start = threading.Event(), time.monotonic()

    def upload_each_second():
        for number, person in enumerate(cycle(people)):
            if stop.wait(start + number - time.monotonic()):
                return
            person.upload(FIRST_RATIO + number / 1000)

    with ThreadPoolExecutor(1) as pool:
        uploads = pool.submit(upload_each_second)
        try:
            yield
        finally:
            stop.set()
    uploads.result()
