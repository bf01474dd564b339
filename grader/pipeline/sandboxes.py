"""The sandboxes of one submission."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, Self

from grader.assignment import Assignment
from grader.errors import Fault
from grader.homework import Keras
from grader.intake.handin import Program
from grader.prices.days import Day
from grader.remote import Runner
from grader.sandbox.interface import BUSY_SECONDS, Backend, Busy

Role = Literal["gpu", "code", "models"]


class Sandboxes:
    """One sandbox for the student's code and one for their models, each started when needed and again if it died.

    They are kept from stage to stage to save importing TensorFlow, but never for a minute that they have seen.
    """

    def __init__(self, backend: Backend, assignment: Assignment) -> None:
        self.backend, self.assignment = backend, assignment
        self._runners: dict[tuple[Role, Keras], Runner] = {}
        self._seen: list[Day] = []
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def for_training(self, keras: Keras, program: Program) -> Runner:
        """Waits for a slot on a GPU, where there are GPUs. No time limit runs until the runner is called."""
        while True:
            with suppress(Busy):
                return self._runner("gpu" if self.backend.has_gpu else "code", keras, program)
            self._closed.wait(BUSY_SECONDS)

    def for_code(self, keras: Keras, program: Program) -> Runner:
        return self._runner("code", keras, program)

    def for_models(self, keras: Keras) -> Runner:
        return self._runner("models", keras, None)

    def start_early(self, keras: Keras, program: Program) -> None:
        """Lets an idle core import TensorFlow in both sandboxes that a walk needs."""
        self._started("code", keras, program)
        self._started("models", keras, None)

    def _runner(self, role: Role, keras: Keras, program: Program | None) -> Runner:
        runner = self._started(role, keras, program)
        runner.await_boot()
        return runner

    def _started(self, role: Role, keras: Keras, program: Program | None) -> Runner:
        with self._lock:
            if self._closed.is_set():
                raise Fault("Grading was interrupted.")
            runner = self._runners.get((role, keras))
            if runner and runner.alive:
                return runner
            runner = self._runners[role, keras] = Runner(self.backend, self.assignment, keras, gpu=role == "gpu")
        runner.boot([cell.source for cell in program.cells] if program else [])
        return runner

    def admit(self, history: Sequence[Day], days: Sequence[Day]) -> None:
        """Call before `days` go in. Sandboxes that have seen any hidden day outside `history` are replaced."""
        if any(day not in history for day in self._seen):
            self.discard()
        self._seen += days

    def release_gpu(self) -> None:
        self.discard(["gpu"])

    def discard(self, roles: Sequence[Role] = ("gpu", "code", "models")) -> None:
        with self._lock:
            for key in [key for key in self._runners if key[0] in roles]:
                self._runners.pop(key).close()
            if not self._runners:
                self._seen = []

    def close(self) -> None:
        """Also from another thread, to interrupt the work: that then raises Fault."""
        self._closed.set()
        with self._lock:
            for runner in self._runners.values():
                runner.abort()
