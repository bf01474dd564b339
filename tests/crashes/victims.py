"""Real `grader` processes with a scripted pipeline, forked from a parent that has imported everything already."""

import gc
import multiprocessing
import os
import random
import re
import signal
import sys
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from types import SimpleNamespace

import pytest
import requests
from sqlalchemy import Engine, event
from sqlalchemy.orm import Session, configure_mappers

import leaderboard.server  # noqa: F401
from grader import cli, sandbox
from grader.course.jobs import embedded, loop, queue, readiness
from tests.course.support import NoSandboxes, ScriptedPipeline, grade_in_the_servers_process

PATIENCE = 120
STEPS = ("prepare", "training day", "public", "private", "literal")
TRANSACTIONS = {"at": "start", "hand_in": "upload", "_claim": "claim", "_step": "store", "finish": "finish"}
"""What a thread is doing, by a function on its stack."""

configure_mappers()
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([__name__])


@dataclass
class Fuse:
    """Signals its own process when it passes `point` in `place` for the `count`th time."""

    place: str
    point: str
    count: int
    signal: int = signal.SIGKILL

    def passing(self, place, point):
        if (place, point) == (self.place, self.point):
            self.count -= 1
            if self.count == 0:
                os.write(2, f"\nstruck: {place}, {point}\n".encode())
                os.kill(os.getpid(), self.signal)

    def in_transaction(self, point):
        frame = sys._getframe()
        while frame and frame.f_code.co_name not in TRANSACTIONS:
            frame = frame.f_back
        if frame:
            self.passing(TRANSACTIONS[frame.f_code.co_name], point)

    def lay(self):
        writing = threading.local()

        @event.listens_for(Engine, "before_cursor_execute")
        def statement(connection, *_):
            writing.now = connection.get_execution_options().get("begin") == "BEGIN IMMEDIATE"
            if writing.now:
                self.in_transaction("at a statement")

        event.listen(Engine, "commit", lambda _: writing.now and self.in_transaction("before the commit"))
        event.listen(Session, "after_commit", lambda _: self.in_transaction("after the commit"))


class _SlowPipeline(ScriptedPipeline):
    def __init__(self, fuse, gate):
        super().__init__(pytest.MonkeyPatch())
        self._fuse, self._gate = fuse, gate

    def _enter(self, student, step, sandboxes):
        time.sleep(random.uniform(0, 0.01))
        if self._fuse:
            self._fuse.passing("pipeline", step)
        while self._gate and self._gate.exists():
            time.sleep(0.02)


def _live(arguments, log, fuse, gate):
    gc.freeze()
    for descriptor in (1, 2):
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), descriptor)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    _SlowPipeline(fuse, gate)
    sandbox.open_backend = lambda *_, **__: SimpleNamespace(name="scripted", start=NoSandboxes)
    grade_in_the_servers_process()
    queue.LEASE = timedelta(seconds=2)
    embedded.IDLE_SECONDS = loop._POLL_SECONDS = 0.1
    readiness.STALLED_SECONDS = 0.5
    queue.FIRST_REST = queue.LONGEST_REST = timedelta(seconds=1)
    if fuse:
        fuse.lay()
    sys.argv = ["grader", *map(str, arguments)]
    cli.main()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "Waited in vain."
        time.sleep(0.05)
    return result


@contextmanager
def running(command, folder, log, fuse=None, gate=None):
    """While the file `gate` exists, no step of the pipeline ends."""
    log.write_text("")
    arguments = [command, "--course", folder, "--jobs", 2, *(["--port", 0] if command == "serve" else [])]
    process = _FORKS.Process(target=_live, args=(arguments, log, fuse, gate))
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def address_of(server, log):
    """None if it died before it served."""

    def announced():
        return re.search(r"Serving the board at (\S+)/ ", log.read_text())

    wait_until(lambda: announced() or not server.is_alive())
    return announced() and announced()[1]


class Browser:
    """One student's. It stays signed in across restarts."""

    def __init__(self, address, token):
        self.http = requests.Session()
        self.http.trust_env = False
        self.http.headers["Connection"] = "close"
        form = _hidden_fields(self.http.get(f"{address}/sign-in/{token}", timeout=PATIENCE))
        self.form = _hidden_fields(self.http.post(f"{address}/sign-in", form, timeout=PATIENCE))

    def upload(self, address, archive):
        files = {"zip": ("hw4.zip", archive)}
        return self.http.post(f"{address}/me/upload", self.form, files=files, allow_redirects=False, timeout=PATIENCE)


def _hidden_fields(reply):
    reply.raise_for_status()
    return dict(re.findall(r'name="(csrf_token|link)" value="([^"]+)"', reply.text))


def acknowledged_id(reply):
    assert reply.status_code == 303, reply.text
    return int(reply.headers["Location"].removeprefix("/me/submissions/"))
