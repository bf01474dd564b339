"""Starts the runner in a sandbox and calls it."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel, FiniteFloat, TypeAdapter

import grader.runner
from grader.config import AssignmentConfig
from grader.errors import Fault
from grader.files.zip_writing import zipped
from grader.runner import frames
from grader.runner.protocol import Request, StopCause, Word, Worker
from grader.sandbox.interface import Backend, Ended, Quota
from grader.sandbox.runtimes.named import named_environment
from grader.terms import Keras

T = TypeVar("T")

logger = logging.getLogger(__name__)

# All times are by the sandbox's clock. This one is for the runner's own steps, which take seconds.
_CHORE_SECONDS = 300
# The runner enforces a worker's time limit. Ours is for when the runner itself has been stopped.
_GRACE_SECONDS = 20
# The runner times each call, since our measure includes our own delays. It is believed up to this much below ours.
_DELAY_SECONDS = 1.0
_KILLED = "signal 9"

_BOOTSTRAP = """
import os, sys
size, log_bytes = map(int, sys.argv[1:])
with open("/tmp/runner.zip", "wb") as code:
    while code.tell() < size:
        code.write(os.read(0, size - code.tell()) or sys.exit(1))
sys.path[0] = code.name
from grader_runner.supervisor import main
main(log_bytes)
"""


class Stopped(Exception):
    """A call did not return, by the doing of the student's code. Its worker is gone."""

    def __init__(self, cause: StopCause, detail: str = "") -> None:
        super().__init__(f"{cause} {detail}".strip())
        self.cause, self.detail = cause, detail[:100]


class _Reply(BaseModel):
    result: Any = None
    stopped: StopCause | None = None
    detail: str = ""
    bug: str | None = None
    seconds: FiniteFloat = 0.0


@cache
def _runner_code() -> bytes:
    home = Path(grader.runner.__file__).parent
    sources = sorted(home.rglob("*.py"))
    return zipped({f"grader_runner/{path.relative_to(home).as_posix()}": path.read_bytes() for path in sources})


def _request(method: Word, worker: Worker | None, seconds: float, blob: bytes, arguments: dict[str, Any]) -> bytes:
    name = worker.name if worker else None
    return frames.encode({"method": method, "worker": name, "seconds": seconds, "arguments": arguments}, blob)


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


class Runner:
    def __init__(self, backend: Backend, config: AssignmentConfig, keras: Keras | None, gpu: bool = False) -> None:
        if named := named_environment(config.training.runtime):
            named.require(config.training.packages)
        limits, threads = config.limits, str(config.training.threads)
        environment = {
            "PYTHONHASHSEED": "0",
            "PYTHONIOENCODING": "utf-8:replace",
            "TF_CPP_MIN_LOG_LEVEL": "3",
            "TF_USE_LEGACY_KERAS": "1" if keras == "keras2" else "0",
            "TF_NUM_INTEROP_THREADS": "1",
            **dict.fromkeys(("TF_NUM_INTRAOP_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), threads),
        }
        self._quota = Quota(limits.memory_mb, limits.processes, limits.disk_mb, limits.files, config.training.threads)
        arguments = ["-u", "-c", _BOOTSTRAP, str(len(_runner_code())), str(limits.log_kb << 10)]
        self._sandbox = backend.start(arguments, environment, self._quota, gpu)
        self.keras = keras
        self.alive = True
        self.may_hold_code = False
        """Its user's note that something of the student's may have run in it."""
        self.workers: dict[Worker, object] = {}
        """The living workers, each with its user's note of what it holds."""
        self.versions: dict[str, str] = {}
        self.seconds = 0.0
        """Spent in calls so far."""
        self._aborted = False

    def boot(self, sources: Sequence[str]) -> None:
        """Starts the import of the libraries, and does not wait for it."""
        arguments = {"keras": self.keras, "sources": list(sources), "cpus": self._quota.cpus}
        request = _request(Request.BOOT, None, _CHORE_SECONDS, b"", arguments)
        with self._booting():
            self._sandbox.write(_runner_code() + request, self._sandbox.clock() + _CHORE_SECONDS)

    def await_boot(self) -> None:
        if not self.versions:
            with self._booting():
                self.versions = self._checked(
                    dict[str, str], self._exchange(Request.BOOT, None, _CHORE_SECONDS, b"", 0)[0]
                )

    @contextmanager
    def _booting(self) -> Iterator[None]:
        """No code of the student's has run yet, so any failure is ours."""
        try:
            yield
        except (Stopped, Ended, TimeoutError) as error:
            raise Fault(f"The runner did not start ({error}): {self._sandbox.errors()[-1000:]}") from error

    def spawn(self, worker: Worker) -> None:
        self.do(Request.SPAWN, name=worker.name, service=worker.service)
        self.workers[worker] = None

    def dismiss(self, worker: Worker) -> None:
        self.workers.pop(worker, None)
        self.do(Request.DISMISS, name=worker.name)

    def take_log(self, kilobytes: int) -> str:
        """What the workers have printed since the last time. Nothing where the sandbox is gone."""
        try:
            return self.download(Request.TAKE_LOG, (kilobytes + 1) << 10).decode("utf-8", "replace")
        except Stopped:
            return ""

    def do(self, method: Word, blob: bytes = b"", **arguments: Any) -> None:
        self._exchange(method, None, _CHORE_SECONDS, _request(method, None, _CHORE_SECONDS, blob, arguments), 0)

    def call(
        self,
        shape: type[T],
        method: Word,
        worker: Worker | None = None,
        seconds: float = _CHORE_SECONDS,
        blob: bytes = b"",
        **arguments: Any,
    ) -> T:
        request = _request(method, worker, seconds, blob, arguments)
        return self._checked(shape, self._exchange(method, worker, seconds, request, 0)[0])

    def _checked(self, shape: type[T], result: object) -> T:
        try:
            return cast(T, _adapter(shape).validate_python(result))
        except ValueError as error:
            raise self._break_off(StopCause.GARBLED) from error

    def download(
        self,
        method: Word,
        most: int,
        worker: Worker | None = None,
        seconds: float = _CHORE_SECONDS,
        **arguments: Any,
    ) -> bytes:
        return self._exchange(method, worker, seconds, _request(method, worker, seconds, b"", arguments), most)[1]

    def _exchange(
        self, method: Word, worker: Worker | None, seconds: float, unsent: bytes, most: int
    ) -> tuple[Any, bytes]:
        if not self.alive:
            raise self._break_off(StopCause.EXIT)
        started = self._sandbox.clock()
        deadline = started + seconds + _GRACE_SECONDS
        try:
            self._sandbox.write(unsent, deadline)
            message, answer = frames.decode(lambda size: self._sandbox.read(size, deadline), most)
            reply = _Reply.model_validate(message)
        except TimeoutError as error:
            raise self._break_off(StopCause.TIME) from error
        except Ended as error:
            raise self._break_off(StopCause.EXIT) from error
        except ValueError as error:
            raise self._break_off(StopCause.GARBLED) from error
        self.seconds += max(0, reply.seconds, self._sandbox.clock() - started - _DELAY_SECONDS)
        if reply.bug is not None:
            # The text may hold hidden values, so it goes to the operator's log and not into the fault.
            logger.error("The runner failed in %s: %r", method, reply.bug[-4000:])
            raise Fault(f"The runner failed in its step '{method}'. The grader's log has the details.")
        if reply.stopped:
            if worker:
                self.workers.pop(worker, None)
            breached = self._sandbox.breached()
            if reply.detail == _KILLED and not breached:
                raise Fault(
                    "A process in the sandbox was killed, by no limit of its own. Is the machine out of memory?"
                )
            raise Stopped(StopCause(breached) if breached else reply.stopped, reply.detail)
        return reply.result, answer

    def _break_off(self, cause: StopCause) -> Exception:
        if self._aborted:
            return Fault("Grading was interrupted.")
        breached = self._sandbox.breached() if self.alive else None
        self.close()
        return Stopped(StopCause(breached) if breached else cause)

    def abort(self) -> None:
        """From another thread: a call in progress raises Fault."""
        self._aborted = True
        self.close()

    def close(self) -> None:
        self.alive = False
        self.workers.clear()
        self._sandbox.close()
