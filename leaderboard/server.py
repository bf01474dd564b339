"""The HTTP server. One thread moves all the bytes, and the app sees a request only once it is whole and on disk."""

import asyncio
import socket
import struct
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import psutil
from flask import Flask
from tornado import httputil
from tornado.http1connection import HTTP1Connection
from tornado.httpserver import HTTPServer
from tornado.iostream import StreamClosedError
from tornado.wsgi import WSGIContainer
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge, TooManyRequests
from werkzeug.middleware.proxy_fix import ProxyFix
from werkzeug.test import run_wsgi_app

from grader.course.store.database import is_disk_full
from grader.course.store.schema import now
from leaderboard import security
from leaderboard.security import ARRIVED_AT, FORM_BYTES, MB, REFUSAL

IDLE_SECONDS = 30.0
"""A request's headers, a small body, and each piece of a reply may take this long."""
UPLOAD_SECONDS = 3600
UPLOADS_AT_ONCE = 3
"""One person may send so many. Each takes room on the disk until it is answered."""
_PAGE_THREADS = 16
_BOARD_THREADS = 3
_SIGN_IN_THREADS = 8
_PIECE_BYTES = 2**18
_SILENCE_MS = struct.Struct("52xI")  # Linux's tcp_info.tcpi_last_data_recv


class Server(httputil.HTTPServerConnectionDelegate):
    def __init__(self, app: Flask, spool: Path, scheme: str = "http", proxy: str | None = None) -> None:
        self.app, self.spool, self.proxy, self._scheme = app, str(spool), proxy, scheme
        self.sending: Counter[str] = Counter()
        self._routes = app.url_map.bind("")
        self.pages = ThreadPoolExecutor(_PAGE_THREADS)
        self._lanes = {
            # One thread, so that uploads are stored in the order of their last bytes, and hold up no page.
            "student.upload": ThreadPoolExecutor(1),
            # These wait for the university's provider, which may hang.
            "oidc": ThreadPoolExecutor(_SIGN_IN_THREADS),
            # The board only computes, so more threads would just take turns. Its crowd holds up no other page.
            "board": ThreadPoolExecutor(_BOARD_THREADS),
        }
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()

    def start(self, listener: socket.socket) -> threading.Thread:
        if psutil.LINUX:  # Each connection is an open file, and the usual allowance is 1,024.
            _, most = psutil.Process().rlimit(psutil.RLIMIT_NOFILE)
            psutil.Process().rlimit(psutil.RLIMIT_NOFILE, (most, most))
        listener.setblocking(False)
        thread = threading.Thread(target=self._loop.run_until_complete, args=(self._serve(listener),), daemon=True)
        thread.start()
        return thread

    def stop(self) -> None:
        self._loop.call_soon_threadsafe(self._stopping.set)

    def lane_for(self, environ: dict[str, Any]) -> ThreadPoolExecutor:
        """Return the threads of the request's route, or else of its blueprint."""
        try:
            endpoint, _ = self._routes.match(environ["PATH_INFO"], environ["REQUEST_METHOD"])
        except HTTPException:
            return self.pages
        return self._lanes.get(endpoint) or self._lanes.get(endpoint.partition(".")[0], self.pages)

    async def _serve(self, listener: socket.socket) -> None:
        http = HTTPServer(
            self,
            protocol=self._scheme,
            chunk_size=_PIECE_BYTES,
            idle_connection_timeout=IDLE_SECONDS,
            body_timeout=IDLE_SECONDS,
            max_body_size=2**62,  # The app refuses, with a page that says why.
        )
        http.add_socket(listener)
        await self._stopping.wait()
        http.stop()
        await http.close_all_connections()

    def start_request(self, server_conn: object, request_conn: httputil.HTTPConnection) -> "_Exchange":
        assert isinstance(request_conn, HTTP1Connection)
        return _Exchange(self, request_conn)


class _Exchange(httputil.HTTPMessageDelegate):
    """It receives one request and sends its reply."""

    _environ: dict[str, Any]

    def __init__(self, server: Server, connection: HTTP1Connection) -> None:
        self._server, self._connection = server, connection
        self._body = SpooledTemporaryFile(FORM_BYTES, dir=server.spool)  # noqa: SIM115
        self._most = FORM_BYTES
        self._sender: str | None = None
        self._answering: asyncio.Task[None] | None = None
        self._is_answered = False

    async def headers_received(
        self, start_line: httputil.RequestStartLine | httputil.ResponseStartLine, headers: httputil.HTTPHeaders
    ) -> None:
        assert isinstance(start_line, httputil.RequestStartLine)
        request = httputil.HTTPServerRequest(connection=self._connection, start_line=start_line, headers=headers.copy())
        self._environ = WSGIContainer(self._server.app).environ(request)
        is_chunked = self._environ.pop("HTTP_TRANSFER_ENCODING", None)
        length = headers.get("Content-Length", "")
        announced = int(length) if length.isascii() and length.isdecimal() else 0
        if is_chunked or announced > FORM_BYTES:
            await self._make_room(announced)
        if REFUSAL in self._environ:
            await self._answer()
            # A client that waits for a go-ahead sends no body. A browser reads no answer until it has sent all.
            if "Expect" in headers:
                self._connection.finish()

    async def _make_room(self, announced: int) -> None:
        sender, self._most = await asyncio.to_thread(security.room_for_body, self._server.app, self._environ)
        if announced > self._most:
            self._environ[REFUSAL] = RequestEntityTooLarge()
        elif sender and self._server.sending[sender] >= UPLOADS_AT_ONCE:
            self._environ[REFUSAL] = TooManyRequests()
        elif sender:
            self._sender = sender
            self._server.sending[sender] += 1
        if sender:
            self._connection.set_body_timeout(UPLOAD_SECONDS)

    def data_received(self, chunk: bytes) -> None:
        if REFUSAL in self._environ:
            return
        if self._body.tell() + len(chunk) > self._most:
            self._environ[REFUSAL] = RequestEntityTooLarge()
            return
        try:
            self._body.write(chunk)
            self._body.flush()
        except OSError as error:
            if not is_disk_full(error):
                raise
            self._environ[REFUSAL] = security.NoRoom()

    def finish(self) -> None:
        self._environ[ARRIVED_AT] = now() - _silence(self._connection.stream.socket)
        if REFUSAL not in self._environ:
            self._environ |= {"CONTENT_LENGTH": str(self._body.tell()), "wsgi.input": self._body}
            self._body.seek(0)
        self._answering = asyncio.create_task(self._complete())

    def on_connection_close(self) -> None:
        if self._answering is None:  # An upload that arrived whole is stored, though its sender has left.
            self._release()

    async def _complete(self) -> None:
        try:
            if not self._is_answered:
                await self._answer()
        finally:
            self._release()
            self._connection.finish()

    async def _answer(self) -> None:
        self._is_answered = True
        lane = self._server.pages if REFUSAL in self._environ else self._server.lane_for(self._environ)
        # A large download waits for a slow reader on disk.
        with SpooledTemporaryFile(MB, dir=self._server.spool) as reply:
            head = await asyncio.get_running_loop().run_in_executor(lane, self._call_app, reply)
            try:
                await asyncio.wait_for(self._connection.write_headers(*head, reply.read(MB)), IDLE_SECONDS)
                while piece := reply.read(_PIECE_BYTES):
                    await asyncio.wait_for(self._connection.write(piece), IDLE_SECONDS)
            except (TimeoutError, StreamClosedError):
                self._connection.stream.close()

    def _call_app(self, reply: IO[bytes]) -> tuple[httputil.ResponseStartLine, httputil.HTTPHeaders]:
        app = self._server.app
        is_proxy = self._environ["REMOTE_ADDR"] == self._server.proxy
        pieces, status, given = run_wsgi_app(ProxyFix(app) if is_proxy else app, self._environ, buffered=True)
        for piece in pieces:
            reply.write(piece)
        reply.seek(0)
        headers = httputil.HTTPHeaders()
        for name, value in given:
            headers.add(name, value)
        headers["Date"] = httputil.format_timestamp(now())
        return httputil.parse_response_start_line(f"HTTP/1.1 {status}"), headers

    def _release(self) -> None:
        with suppress(OSError):  # Closing writes what a full disk has refused before.
            self._body.close()
        if self._sender:
            self._server.sending[self._sender] -= 1
            self._sender = None


def _silence(connection: socket.socket | None) -> timedelta:
    """Return how long ago the kernel got the last byte. A busy server reads it later, which must make nobody late."""
    if connection is None or not psutil.LINUX:
        return timedelta()
    (milliseconds,) = _SILENCE_MS.unpack(connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _SILENCE_MS.size))
    return timedelta(milliseconds=milliseconds)
