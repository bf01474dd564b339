import hashlib
import random

import pytest

from grader.sandbox.interface import Ended
from tests.sandbox.programs import IDLE, line, soon


def test_many_small_round_trips_keep_their_order(start):
    sandbox = start("import os\nwhile True: os.write(1, os.read(0, 4))")
    for number in range(1000):
        sandbox.write(number.to_bytes(4), soon())
        assert sandbox.read(4, soon()) == number.to_bytes(4)


def test_a_large_transfer_arrives_whole(start):
    data = random.Random(0).randbytes(1 << 20) * 64
    sandbox = start(f"""
        import sys
        rest = memoryview(sys.stdin.buffer.read({len(data)}))
        while rest:
            rest = rest[sys.stdout.buffer.write(rest):]
    """)
    sandbox.write(data, soon())
    assert hashlib.sha256(sandbox.read(len(data), soon())).digest() == hashlib.sha256(data).digest()


def test_a_flood_of_errors_is_cut_and_blocks_nothing(start):
    sandbox = start("""
        import sys
        for _ in range(1000):
            sys.stderr.write("x" * 32768)
        sys.exit("the last words")
    """)
    with pytest.raises(Ended):
        sandbox.read(1, soon())
    assert "the last words" in sandbox.errors()
    assert len(sandbox.errors()) < 10_000


def test_a_read_that_times_out_loses_nothing(start):
    sandbox = start("print('ab', end=''); input(); print('cd')")
    assert sandbox.read(1, soon()) == b"a"
    with pytest.raises(TimeoutError):
        sandbox.read(3, sandbox.clock() + 0.2)
    sandbox.write(b"\n", soon())
    assert line(sandbox) == "bcd"


def test_a_write_that_nobody_reads_times_out(start):
    with pytest.raises(TimeoutError):
        start(IDLE).write(bytes(64 << 20), 0.3)


def test_an_end_is_noticed_though_input_was_left_unread(start):
    sandbox = start("import time; time.sleep(0.5)")
    with pytest.raises(Ended):
        sandbox.write(bytes(64 << 20), soon())
    with pytest.raises(Ended):
        sandbox.read(1, soon())


@pytest.mark.parametrize("ending", ["pass", "os._exit(137)", "os.kill(os.getpid(), 9)"])
def test_however_a_program_ends_itself_it_is_no_fault_of_ours(start, ending):
    sandbox = start(f"import os; print('bye'); {ending}")
    assert line(sandbox) == "bye"
    with pytest.raises(Ended):
        sandbox.read(1, soon())
