import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


def test_a_full_disk_loses_nothing_and_grading_goes_on_when_space_returns(tmp_path_factory, pytestconfig):
    disk = tmp_path_factory.mktemp("disk")
    (log := tmp_path_factory.mktemp("outside") / "log").touch()
    small = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--size", str(24 * 2**20), "--tmpfs", disk]
    command = [*small, "--setenv", "TMPDIR", disk, sys.executable, "-m", "tests.crashes.full_disk", disk, log]
    run = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert run.returncode == 0, f"{run.stderr}\nThe grader said:\n{log.read_text()}"
