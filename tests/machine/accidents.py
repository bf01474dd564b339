"""Machines on which a grade must come out the same."""

import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import psutil

from grader.sandbox.bubblewrap import Bubblewrap
from tests.sandbox.programs import paused


def compile_library(source, library):
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, Path(__file__).with_name(source)], check=True)
    library.chmod(0o755)


@contextmanager
def with_256_cpus():
    """Every process of a bubblewrap sandbox gets the shim."""
    with tempfile.TemporaryDirectory() as name:
        folder, options = Path(name), Bubblewrap._options
        folder.chmod(0o755)
        compile_library("many_cpus.c", folder / "shim.so")
        (folder / "preload").write_text("/shim/shim.so\n")
        mounts = ["--ro-bind", name, "/shim", "--ro-bind", f"{name}/preload", "/etc/ld.so.preload"]
        with mock.patch.object(Bubblewrap, "_options", lambda *arguments: mounts + options(*arguments)):
            yield


def stop_for(seconds, grader):
    """A grader that the caller started, with every process of its sandboxes."""
    process = psutil.Process(grader.pid)
    with paused([process, *process.children(recursive=True)]):
        time.sleep(seconds)
