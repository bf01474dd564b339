"""Programs and helpers that the sandbox tests share. Each program is harmless if its guard fails."""

import time
import uuid
from contextlib import contextmanager, suppress

import psutil

from grader.sandbox.interface import Ended, Quota

QUOTA = Quota(memory_mb=256, processes=32, disk_mb=16, files=200)

IDLE = "import time; print('up'); time.sleep(120)"

MEMORY_HOG_IN_A_CHILD = """
import os, time
if os.fork() == 0:
    hoard = b"x" * (400 << 20)
    time.sleep(30)
    os._exit(0)
print(os.wait()[1] & 127)
input()
print("alive")
"""

FORKS = """
import os, time
forks = 0
try:
    while forks < 60:
        if os.fork() == 0:
            time.sleep(60)
            os._exit(0)
        forks += 1
except BlockingIOError:
    pass
print(forks)
time.sleep(60)
"""


def soon():
    """A deadline, for a sandbox that has just started."""
    return 60


def line(sandbox, seconds=60):
    text = b""
    try:
        while not text.endswith(b"\n"):
            text += sandbox.read(1, sandbox.clock() + seconds)
    except Ended as ended:
        ended.add_note(sandbox.errors())
        raise
    return text.decode().strip()


def marked(program):
    """The program with a mark by which the host can find its processes."""
    mark = uuid.uuid4().hex
    return f"{program}\n# {mark}", mark


def processes_with(mark):
    return [found for found in psutil.process_iter(["cmdline"]) if mark in " ".join(found.info["cmdline"] or [])]


@contextmanager
def paused(processes):
    try:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
