"""A started container as a sandbox: its streams, and how it ended."""

import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import docker

from grader.sandbox.engine import ENGINE_ERRORS, remove
from grader.sandbox.interface import Limit
from grader.sandbox.supervised import PATIENCE, Stream, Supervised

_FRAME_HEADER = struct.Struct(">4xI")
_EVENT_LAG_SECONDS = 0.3


class _Attachment(Stream):
    """A container's stream, which the engine sends in frames. A frame is passed on as it comes, never gathered."""

    def __init__(self, api: docker.APIClient, container: str, *streams: str) -> None:
        self._attachment: Any = api.attach_socket(container, dict.fromkeys(("stream", *streams), 1))
        # The SDK wraps a plain socket in a read-only file, and hands over a TLS socket as it is.
        super().__init__(getattr(self._attachment, "_sock", self._attachment))
        self._pending = bytearray()
        self._left_of_frame = 0

    def receive(self, check: Callable[[], None]) -> bytes:
        self._pending += super().receive(check)
        payload = bytearray()
        while self._pending:
            if self._left_of_frame:
                piece = self._pending[: self._left_of_frame]
                payload += piece
                self._left_of_frame -= len(piece)
                del self._pending[: len(piece)]
            elif len(self._pending) >= _FRAME_HEADER.size:
                (self._left_of_frame,) = _FRAME_HEADER.unpack_from(self._pending)
                del self._pending[: _FRAME_HEADER.size]
            else:
                break
        return bytes(payload)

    def close(self) -> None:
        super().close()
        # The SDK has no public call that frees a stream, and each would leak descriptors.
        self._attachment._response.close()


class Container(Supervised):
    """It learns its fate from the engine's events, since a container that has ended removes itself."""

    def __init__(self, api: docker.APIClient, container: str) -> None:
        self._api = api
        self._container = container
        self._out_of_memory = threading.Event()
        self._ever_out_of_memory = False
        self._killed = False
        self._status: str | None = None
        self._ended = threading.Event()
        self._events: Any = api.events(filters={"container": container}, decode=True)
        super().__init__(_Attachment(api, container, "stdin", "stdout"), _Attachment(api, container, "stderr"))
        self._follower = threading.Thread(target=self._follow_events, name="sandbox-events", daemon=True)
        self._follower.start()

    def breached(self) -> Limit | None:
        # News of a kill can reach us through the program before it does through the engine.
        if not self._out_of_memory.wait(_EVENT_LAG_SECONDS):
            return None
        self._out_of_memory.clear()
        return "memory"

    def _follow_events(self) -> None:
        with suppress(*ENGINE_ERRORS):
            for event in self._events:
                match event["Action"]:
                    case "oom":
                        self._ever_out_of_memory = True
                        self._out_of_memory.set()
                    case "kill":
                        self._killed = True
                    case "die":
                        self._status = event["Actor"]["Attributes"]["exitCode"]
                        self._ended.set()
                        # The engine keeps the stream open for as long as it holds input that nobody read.
                        self._channel.end_when_quiet()
                    case "destroy":
                        break
        self._ended.set()

    def _destroy(self) -> None:
        if remove(self._api, self._container):
            self._follower.join(PATIENCE)
        with suppress(*ENGINE_ERRORS):
            self._events.close()
        # That wakes the follower, which would fail if the response were closed in the middle of its read.
        self._follower.join(PATIENCE)
        self._events._response.close()
        self._api.close()

    def _failure(self) -> str | None:
        if not self._ended.wait(PATIENCE) or self._status is None:
            return "The connection to the Docker engine was lost."
        # When files fill the memory, the kernel may pick the supervisor to kill.
        if not self._killed and (self._status == "0" or self._ever_out_of_memory):
            return None
        return f"The container was killed from outside (status {self._status})."
