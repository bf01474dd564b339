"""This module imports the student's code in a worker."""

from collections.abc import Mapping
from dataclasses import asdict

from grader.config import AssignmentConfig
from grader.intake.handin import Program
from grader.sandbox.client import Request, Runner, Worker
from grader.sandbox.client.replies import Imported

# Beyond the limit on top-level code: time for imports, and for the statements that are cut short.
_IMPORT_SECONDS = 120


def import_afresh(
    runner: Runner,
    worker: Worker,
    folder: bytes,
    given: Mapping[str, bytes],
    program: Program,
    slow: list[int],
    config: AssignmentConfig,
) -> Imported:
    """Import the code in a new worker, in a fresh copy of the zipped folder with the `given` files in it."""
    runner.dismiss(worker)
    runner.do(Request.UNPACK, folder)
    for path, content in given.items():
        runner.do(Request.PUT, content, path=path)
    runner.spawn(worker)
    seconds = config.limits.setup_seconds
    arguments = {"program": asdict(program), "setup_seconds": seconds, "slow": slow, "seed": config.training.seed}
    return runner.call(Imported, Request.IMPORT_PROGRAM, worker, seconds + _IMPORT_SECONDS, b"", **arguments)
