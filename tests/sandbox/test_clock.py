"""A sandbox's clock counts the time that the machine gives it, and no other."""

import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from grader.errors import Fault
from grader.sandbox import supervised
from tests.sandbox.programs import IDLE, eventually, line, marked, paused, processes_with

pytestmark = pytest.mark.slow

WORKS = """
import time
print("up")
input()
until = time.process_time() + {seconds}
while time.process_time() < until:
    pass
print("done")
input()
"""
# Each of these ends by itself, in case its sandbox does not.
STUCK = {
    "sleeps": "time.sleep(60)",
    "polls": "while time.monotonic() < end: time.sleep(0.01)",
    "deadlocks": "lock = threading.Lock(); lock.acquire(); lock.acquire(timeout=60)",
    "stops itself": "os.kill(os.getpid(), signal.SIGSTOP)",
    "spins": "while time.monotonic() < end: pass",
    "starves itself": "[os.fork() for _ in range(4)]; os.nice(19)\nwhile time.monotonic() < end: pass",
    "works in short children": "while time.monotonic() < end: os.wait() if os.fork() else os._exit(0)",
}


@pytest.mark.parametrize("code", STUCK.values(), ids=STUCK)
def test_a_program_that_is_stuck_runs_out_of_time(start, code):
    sandbox = start(f"import os, signal, threading, time\nend = time.monotonic() + 60\nprint('up')\n{code}")
    line(sandbox)
    with pytest.raises(TimeoutError):
        sandbox.read(1, sandbox.clock() + 0.5)


def test_waiting_for_a_cpu_is_not_counted(start):
    program, mark = marked(WORKS.format(seconds=0.3))
    sandbox, cpu = start(program), min(os.sched_getaffinity(0))
    line(sandbox)
    with ExitStack() as stack:
        spin = "import time\nend = time.monotonic() + 60\nwhile time.monotonic() < end: pass"
        rivals = [subprocess.Popen([sys.executable, "-Sc", spin], start_new_session=True) for _ in range(10)]
        for rival in rivals:
            stack.callback(rival.wait)
            stack.callback(rival.kill)
        for process in [*rivals, *processes_with(mark)]:
            os.sched_setaffinity(process.pid, [cpu])
        wall, given = time.monotonic(), sandbox.clock()
        sandbox.write(b"\n", given + 60)
        assert line(sandbox) == "done"
        assert sandbox.clock() - given < (time.monotonic() - wall) / 2


def test_a_pause_of_the_sandbox_is_not_counted(start):
    program, mark = marked(WORKS.format(seconds=0.2))
    sandbox = start(program)
    line(sandbox)
    with paused(processes_with(mark)):
        deadline = sandbox.clock() + 1.5
        sandbox.write(b"\n", deadline)
        time.sleep(2)
    assert sandbox.read(4, deadline) == b"done"


def test_a_pause_of_the_grader_is_not_counted(each_backend):
    grader = f"""
from grader.sandbox import open_backend
from tests.sandbox.programs import QUOTA
program = "import sys; sys.stdout.buffer.write(bytes(32 << 20))"
sandbox = open_backend(choice={each_backend.name!r}).start(["-c", program], {{}}, QUOTA)
deadline = sandbox.clock() + 3
print("waiting", flush=True)
input()
print(len(sandbox.read(32 << 20, deadline)))
"""
    with subprocess.Popen([sys.executable, "-c", grader], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGSTOP)
        time.sleep(3.5)
        process.send_signal(signal.SIGCONT)
        assert process.communicate(b"\n")[0] == b"%d\n" % (32 << 20)


def test_a_sandbox_that_stays_paused_is_our_fault(start, monkeypatch):
    program, mark = marked(IDLE)
    sandbox = start(program)
    line(sandbox)
    with paused(processes_with(mark)), monkeypatch.context() as patch, pytest.raises(Fault, match="stood still"):
        patch.setattr(supervised, "PATIENCE", 1)
        sandbox.read(1, sandbox.clock() + 1)


def test_threads_that_were_granted_share_the_cost(start):
    sandbox = start(WORKS.format(seconds=0.8), threads=4)
    line(sandbox)
    before = sandbox.clock()
    sandbox.write(b"\n", before + 60)
    line(sandbox)
    assert 0.1 < sandbox.clock() - before < 0.6


def test_the_program_reads_the_clock_and_cannot_report_it(start):
    sandbox = start("""
        import os, time
        os.write(2, b"\\x00999999\\nend")
        time.sleep(0.5)
        print(int.from_bytes(os.pread(3, 8, 0), "little"))
        input()
    """)
    assert 0 < int(line(sandbox)) < 5000
    eventually(sandbox.errors)
    assert sandbox.errors() == "999999\nend"
