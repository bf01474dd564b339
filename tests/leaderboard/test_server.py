"""Large bodies, slow clients and a crowd, against the real server."""

import re
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from datetime import timedelta
from email.utils import parsedate_to_datetime
from http.client import HTTPConnection
from multiprocessing.connection import wait

import psutil
import pytest
import requests
from sqlalchemy import select
from sqlalchemy.exc import OperationalError

from grader.course.people import links, sign_ins
from grader.course.store.database import get_blob
from grader.course.store.schema import Submission, now
from grader.intake import archive
from leaderboard import board, server
from leaderboard.security import MB
from tests.course.support import edit_rules, scripted_zip, upload, view
from tests.crashes.victims import Browser, acknowledged_id, wait_until
from tests.leaderboard.support import enrol, signed_in

pytestmark = pytest.mark.slow


def connection_to(address):
    return closing(HTTPConnection(address.removeprefix("http://"), timeout=20))


@pytest.fixture
def connect(address):
    return lambda: connection_to(address)


@contextmanager
def serving(course, *options):
    command = [sys.executable, "-m", "grader.cli", "serve", "--course", course.folder, "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = next(line for line in process.stderr if line.startswith("Serving"))
            yield process, re.search(r"http://127\.0\.0\.1:\d+", said)[0]
        finally:
            process.kill()


@pytest.fixture
def headers(app, course):
    """Of each kind of sender, in a course that takes zips of 1 MB."""
    edit_rules(course, "zip_mb = 100", "zip_mb = 1")
    course.sync()
    tokens = enrol(course, "student", "revoked") | {"ta": links.issue(course.database, None, "test", "Sample TA")}
    name = app.config["SESSION_COOKIE_NAME"]
    cookies = {who: signed_in(app, token).get_cookie(name).value for who, token in tokens.items()}
    links.issue(course.database, links.holder(course.database, links.hash_token(tokens["revoked"])).student_id, "test")
    return {who: {"Cookie": f"{name}={cookie}"} for who, cookie in (cookies | {"stranger": ""}).items()}


def test_a_body_past_its_limit_is_refused_before_it_is_sent(connect, headers):
    for who, path, status, words in [
        ("student", "/me/upload", 413, "1 MB at most"),
        ("student", "/staff/upload", 413, "more than this page takes"),
        ("revoked", "/me/upload", 403, "not signed in"),
        ("stranger", "/staff/upload", 403, "not signed in"),
    ]:
        for waits in {}, {"Expect": "100-continue"}:
            with connect() as connection:
                connection.request("POST", path, headers=headers[who] | waits | {"Content-Length": 900 * MB})
                reply = connection.getresponse()
                assert (reply.status, words in reply.read().decode()) == (status, True)


def test_only_a_body_within_its_limit_is_stored_and_every_sender_gets_an_answer(connect, headers, monkeypatch):
    stored, append = [], server.SpooledTemporaryFile.write
    counting = lambda spool, data: (set(data) == {0} and stored.append(len(data))) or append(spool, data)  # noqa: E731
    monkeypatch.setattr(server.SpooledTemporaryFile, "write", counting)
    with connect() as connection:
        # A 400 is for the missing form token, so the body was taken.
        for who, size, status in ("student", 8 * MB, 413), ("student", MB, 400), ("ta", 2 * MB, 400):
            stored.clear()
            connection.request("POST", "/me/upload", bytes(size), headers[who])
            reply = connection.getresponse()
            reply.read()
            assert (reply.status, sum(stored)) == (status, 0 if status == 413 else size)


def test_an_upload_gets_an_answer_while_the_database_is_down(app, connect, headers, monkeypatch):
    def down(*_):
        raise OperationalError("SELECT", (), OSError("connection refused"))

    monkeypatch.setattr(sign_ins, "signed_in", down)
    monkeypatch.setitem(app.config, "PROPAGATE_EXCEPTIONS", False)
    with connect() as connection:
        connection.request("POST", "/me/upload", bytes(MB), headers["student"])
        assert connection.getresponse().status >= 500


def test_a_body_of_unannounced_length_has_the_same_limit(connect, headers):
    for pieces, status in (3, 413), (1, 400):
        with connect() as connection:
            connection.request("POST", "/me/upload", iter([bytes(MB)] * pieces), headers["student"])
            assert connection.getresponse().status == status


@pytest.mark.parametrize("path", ["/", "/static/style.css", "/absent"])
def test_every_reply_has_one_date(connect, path):
    before = now().replace(microsecond=0)
    with connect() as connection:
        connection.request("GET", path)
        (date,) = connection.getresponse().headers.get_all("Date")
    assert before <= parsedate_to_datetime(date).replace(tzinfo=None) <= now()


def test_one_person_cannot_keep_many_uploads_on_the_disk(connect, headers):
    def status_of_one_more(who):
        with connect() as connection:
            connection.request("POST", "/me/upload", bytes(MB), headers[who])
            return connection.getresponse().status

    with ExitStack() as unfinished:
        begun = [unfinished.enter_context(connect()) for _ in range(server.UPLOADS_AT_ONCE + 1)]
        for connection in begun:
            connection.request("POST", "/me/upload", b"x", headers["student"] | {"Content-Length": MB})
        # A probe before the one refusal could take the place of one of these.
        (refused,) = wait([connection.sock for connection in begun], 20)
        assert refused.recv(MB).startswith(b"HTTP/1.1 429")
        assert status_of_one_more("student") == 429
        assert status_of_one_more("ta") == 400
    wait_until(lambda: status_of_one_more("student") == 400)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(server, "IDLE_SECONDS", 3)


def test_idle_connections_shut_nobody_out_and_are_ended(impatient, address):
    with ExitStack() as stack:
        port = int(address.rpartition(":")[2])
        idle = [stack.enter_context(socket.create_connection(("127.0.0.1", port), 20)) for _ in range(600)]
        idle[0].sendall(b"GET / HTTP/1.1\r\n")
        with connection_to(address) as connection:
            connection.request("GET", "/")
            assert connection.getresponse().status == 200
        assert {each.recv(1) for each in idle} == {b""}


def test_a_crowd_that_waits_for_the_board_holds_up_no_other_page(address, monkeypatch):
    begun, released, snapshot = threading.Event(), threading.Event(), board.snapshot

    def slow_snapshot(database):
        begun.set()
        released.wait()
        return snapshot(database)

    monkeypatch.setattr(board, "snapshot", slow_snapshot)
    with ExitStack() as stack:
        stack.callback(released.set)
        crowd = [stack.enter_context(connection_to(address)) for _ in range(2 * server._PAGE_THREADS)]
        for reader in crowd:
            reader.request("GET", "/")
        assert begun.wait(20)
        assert requests.get(f"{address}/sign-in", timeout=20).ok
        released.set()
        assert {reader.getresponse().status for reader in crowd} == {200}


def test_a_crowds_uploads_are_all_stored_and_none_is_opened(course, address, monkeypatch):
    monkeypatch.setattr(archive.zipfile, "ZipFile", None)
    tokens = enrol(course, *(f"r{number}" for number in range(40)))
    browsers = {name: Browser(address, token) for name, token in tokens.items()}
    with ThreadPoolExecutor(len(browsers)) as pool:
        sent = pool.map(lambda name: acknowledged_id(browsers[name].upload(address, name.encode() * 10**5)), browsers)
        names = dict(zip(sent, browsers, strict=True))
    with course.database.reading() as session:
        stored = {item.id: get_blob(session, item.archive) for item in session.scalars(select(Submission))}
    assert stored == {number: name.encode() * 10**5 for number, name in names.items()}


def test_an_upload_is_on_time_though_the_server_reads_it_after_the_deadline(course):
    token = enrol(course, "r1")["r1"]
    with serving(course, "--no-worker") as (process, address), connection_to(address) as connection:
        browser = Browser(address, token)
        form = requests.Request("POST", address, data=browser.form, files={"zip": ("hw4.zip", scripted_zip("r1"))})
        form = browser.http.prepare_request(form)
        process.send_signal(signal.SIGSTOP)
        connection.request("POST", "/me/upload", form.body, form.headers)
        deadline = now() + timedelta(seconds=0.3)
        edit_rules(course, "# deadline =", f'deadline = "{deadline.isoformat()}Z"')
        course.sync()
        time.sleep(1)
        process.send_signal(signal.SIGCONT)
        submission = int(connection.getresponse().getheader("Location").rpartition("/")[2])
    assert view(course, "r1", submission).days_late == 0


def test_zips_are_read_by_a_process_that_is_restarted_and_ends_with_the_server(course, monkeypatch):
    def grading_process():
        return next((it for it in psutil.Process(process.pid).children() if "spawn_main" in str(it.cmdline())), None)

    monkeypatch.setenv("GRADER_SANDBOX", "none-here")
    with serving(course) as (process, _):
        (first := wait_until(grading_process)).kill()
        own = upload(course, "r1")
        wait_until(lambda: view(course, "r1", own).outcome.findings)
        second = grading_process()
        assert second != first
    wait_until(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE)
