import errno
import signal

import pytest

from grader.sandbox.interface import Ended
from tests.sandbox.programs import FORKS, MEMORY_HOG_IN_A_CHILD, QUOTA, line, soon


def test_a_memory_hog_dies_alone(start):
    sandbox = start(MEMORY_HOG_IN_A_CHILD)
    assert int(line(sandbox)) == signal.SIGKILL
    assert sandbox.breached() == "memory"
    sandbox.write(b"\n", soon())
    assert line(sandbox) == "alive"
    assert sandbox.breached() is None


def test_a_program_that_dies_for_memory_has_ended_by_its_own_doing(start):
    sandbox = start("import time; hoard = b'x' * (400 << 20); time.sleep(30); print('kept')")
    with pytest.raises(Ended):
        line(sandbox)
    assert sandbox.breached() == "memory"


def test_memory_is_summed_over_processes(start):
    sandbox = start("""
        import os, time
        for _ in range(4):
            if os.fork() == 0:
                hoard = b"x" * (100 << 20)
                time.sleep(30)
                os._exit(0)
        print(os.wait()[1] & 127)
    """)
    assert int(line(sandbox)) == signal.SIGKILL
    assert sandbox.breached() == "memory"


def test_memory_is_seen_after_the_first_thread_has_exited(start):
    sandbox = start("""
        import ctypes, threading, time
        def hog():
            time.sleep(0.1)
            hoard = b"x" * (400 << 20)
            time.sleep(30)
            print("kept")
        threading.Thread(target=hog).start()
        ctypes.CDLL(None).pthread_exit(0)
    """)
    with pytest.raises(Ended):
        line(sandbox)
    assert sandbox.breached() == "memory"


def test_pages_that_forks_share_count_once(start):
    sandbox = start("""
        import os, time
        shared = b"x" * (120 << 20)
        for _ in range(5):
            if os.fork() == 0:
                time.sleep(0.7)
                os._exit(0)
        print(sum(os.wait()[1] for _ in range(5)))
    """)
    assert line(sandbox) == "0"
    assert sandbox.breached() is None


@pytest.mark.parametrize("holder", ["os.open('big', os.O_CREAT | os.O_WRONLY)", "os.memfd_create('big')"])
def test_memory_cannot_be_held_in_files(start, holder):
    program = f"""
        import os, time
        holder = {holder}
        for _ in range(128):
            os.write(holder, bytes(1 << 20))
        time.sleep(30)
        print("kept")
    """
    with pytest.raises(Ended):
        line(start(program, memory_mb=64, disk_mb=256))


def test_each_sandbox_has_a_process_limit_of_its_own(start):
    forks = [int(line(start(FORKS))) for _ in range(2)]
    assert all(QUOTA.processes - 4 <= count < QUOTA.processes for count in forks)


def test_every_writable_folder_fills_up(start):
    sandbox = start("""
        import os
        for folder in ("/work", "/tmp", "/dev/shm"):
            try:
                with open(folder + "/big", "wb") as big:
                    big.write(bytes(32 << 20))
                print("written")
            except OSError as error:
                print(error.errno, round(os.path.getsize(folder + "/big") / 2**20))
    """)
    assert [line(sandbox) for _ in range(3)] == [f"{errno.ENOSPC} {QUOTA.disk_mb}"] * 3


def test_too_many_files_are_stopped(start, each_backend):
    sandbox = start("""
        import time
        try:
            for number in range(1000):
                open(str(number), "w").close()
        except OSError as error:
            print(error.errno)
        time.sleep(30)
        print("kept")
    """)
    if each_backend.name == "docker":
        assert int(line(sandbox)) == errno.ENOSPC
    else:
        with pytest.raises(Ended):
            line(sandbox)
        assert sandbox.breached() == "files"
