"""Machines on which a grade must come out the same."""

import copy
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.sandbox.programs import paused


def compile_library(source, library):
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name(source)], check=True)
    library.chmod(0o755)


@contextmanager
def with_256_cpus(bubblewrap):
    """The backend, with a shim in every process of its sandboxes."""
    with tempfile.TemporaryDirectory() as name:
        folder, backend = Path(name), copy.copy(bubblewrap)
        folder.chmod(0o755)
        compile_library("many_cpus.c", folder / "shim.so")
        (folder / "preload").write_text("/shim/shim.so\n")
        mounts = ["--ro-bind", name, "/shim", "--ro-bind", f"{name}/preload", "/etc/ld.so.preload"]
        backend._options = lambda quota: mounts + bubblewrap._options(quota)
        yield backend


def stop_for(seconds, grader):
    """A grader that the caller started, with every process of its sandboxes."""
    process = psutil.Process(grader.pid)
    with paused([process, *process.children(recursive=True)]):
        time.sleep(seconds)
