import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from grader.errors import Fault
from grader.sandbox.interface import Ended
from tests.sandbox.programs import IDLE, eventually, line, marked, processes_with, soon

LEAVES_A_CHILD = """
import os, time
if os.fork() == 0:
    os.setsid()
    time.sleep(120)
print("up")
input()
"""


def test_closing_ends_every_process(start):
    program, mark = marked(LEAVES_A_CHILD)
    sandbox = start(program)
    line(sandbox)
    assert len(processes_with(mark)) >= 3
    sandbox.close()
    sandbox.close()
    assert not processes_with(mark)


def test_a_child_does_not_outlive_the_program(start):
    program, mark = marked(LEAVES_A_CHILD)
    sandbox = start(program)
    line(sandbox)
    sandbox.write(b"\n", soon())
    with pytest.raises(Ended):
        sandbox.read(1, soon())
    eventually(lambda: not processes_with(mark))


def test_closing_wakes_a_reader_in_another_thread(start):
    sandbox = start(IDLE)
    line(sandbox)
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(sandbox.read, 1, soon())
        time.sleep(0.1)
        sandbox.close()
        assert isinstance(reading.exception(), Fault)


def test_a_sandbox_outlives_the_thread_that_started_it(start):
    with ThreadPoolExecutor() as pool:
        sandbox = pool.submit(start, "import time; input(); time.sleep(0.3); print('alive')").result()
    sandbox.write(b"\n", soon())
    assert line(sandbox) == "alive"


def test_a_kill_from_outside_is_our_fault(start):
    program, mark = marked(IDLE)
    sandbox = start(program)
    line(sandbox)
    processes = processes_with(mark)
    (outermost,) = [process for process in processes if process.parent() not in processes]
    try:
        outermost.kill()
    except psutil.AccessDenied:
        pytest.skip("Only root can signal a container's processes.")
    with pytest.raises(Fault, match="from outside"):
        sandbox.read(1, soon())


def test_a_sandbox_does_not_outlive_a_killed_grader(each_backend):
    program, mark = marked(IDLE)
    grader = f"""
import time
from grader.sandbox import open_backend
from grader.sandbox.interface import Quota
sandbox = open_backend(choice={each_backend.name!r}).start(["-u", "-c", {program!r}], {{}}, Quota(64, 8, 8, 64))
print(sandbox.read(2, 60).decode(), flush=True)
time.sleep(120)
"""
    with subprocess.Popen([sys.executable, "-c", grader], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "up\n"
        finally:
            process.kill()
    eventually(lambda: not processes_with(mark))


def test_closed_sandboxes_hold_no_descriptors(start):
    def use_one():
        sandbox = start(IDLE)
        line(sandbox)
        sandbox.close()

    use_one()
    before = psutil.Process().num_fds()
    for _ in range(3):
        use_one()
    assert psutil.Process().num_fds() <= before
