"""Waitress stores a whole body before the app sees the request. Here it stores none that the app will refuse, and
answers when the disk is full, where it would hang up."""

import copy
import errno
from contextlib import suppress
from functools import partial
from typing import Any

from flask import Flask, Request
from sqlalchemy.exc import DBAPIError
from waitress.adjustments import Adjustments
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

from grader.course.students import links
from leaderboard.security import FORM_BYTES, NO_ROOM, largest_body


def channel_for(app: Flask) -> type[HTTPChannel]:
    return type("Channel", (_Channel,), {"app": app})


class _Channel(HTTPChannel):
    app: Flask
    unwanted = 0
    """Bytes of a refused body that are still to come. They are dropped, since hanging up would lose the answer."""

    @property
    def parser_class(self) -> Any:  # type: ignore[override]
        return partial(_Parser, self)

    def writable(self) -> bool:
        """While a thread is answering, it sends for itself. The network thread would spin on its lock and starve it."""
        sends_for_itself = self.requests and self.total_outbufs_len <= self.adj.outbuf_high_watermark
        return not sends_for_itself and bool(super().writable())

    def received(self, data: bytes) -> bool:
        dropped = min(self.unwanted, len(data))
        self.unwanted -= dropped
        return super().received(data[dropped:])


class _NoRoom(Error):
    code = 507
    reason = "Insufficient Storage"


class _Spool(OverflowableBuffer):
    """Drops the rest of a body that does not fit, since a browser reads no answer until it has sent all."""

    is_full = False

    def append(self, s: bytes) -> None:
        if self.is_full:
            return
        try:
            super().append(s)
        except OSError as error:
            if error.errno != errno.ENOSPC:
                raise
            self.is_full = True
            with suppress(OSError):
                self.close()


class _Parser(HTTPRequestParser):
    headers: dict[str, str]
    path: str

    def __init__(self, channel: _Channel, adj: Adjustments) -> None:
        super().__init__(adj)
        self._channel = channel
        self._spool: _Spool | None = None
        self._refused = False

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is None:
            return
        most = self._largest_body() if self.chunked or self.content_length > FORM_BYTES else FORM_BYTES
        if self.content_length > most:
            self._leave_out_the_body()
            return
        self.adj = copy.copy(self.adj)
        self.adj.max_request_body_size = most + FORM_BYTES  # For a chunked body, whose length is not announced.
        self.body_rcv.buf = self._spool = _Spool(self.adj.inbuf_overflow)

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if self._refused:
            self._channel.unwanted = self.content_length - (len(data) - consumed)
            return len(data)
        if self.completed and self._spool is not None and self._spool.is_full:
            self.error = _NoRoom(NO_ROOM)
        return consumed

    def _leave_out_the_body(self) -> None:
        """The app gets the request at once, and refuses it by its length."""
        self._refused, self.body_rcv = True, None
        # A client that waits for a go-ahead sends no body. Any other needs the line open until it has sent all.
        self.headers["CONNECTION"] = "close" if self.expect_continue else "keep-alive"
        self.expect_continue = False

    def _largest_body(self) -> int:
        """This is the server's one network thread, so only a large body with a signed cookie costs a look-up."""
        app = self._channel.app
        session = app.session_interface.open_session(app, Request({"HTTP_COOKIE": self.headers.get("COOKIE", "")}))
        if not (session and "token" in session):
            return FORM_BYTES
        database = app.extensions["database"]
        try:
            holder = links.holder(database, links.hash_token(session["token"]))
            return largest_body(database, holder, self.path == app.url_map.bind("").build("student.upload"))
        except DBAPIError:
            return FORM_BYTES  # The app meets the same error, and can answer with a page.
