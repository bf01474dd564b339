"""Bodies past their limit, sent to the real server."""

import threading
from contextlib import closing
from http.client import HTTPConnection

import pytest
from sqlalchemy.exc import OperationalError
from waitress import wasyncore
from waitress.server import create_server

from grader.course.students import links
from leaderboard import spooling
from leaderboard.security import MB
from tests.course.support import edit_rules
from tests.leaderboard.support import enrol, signed_in


@pytest.fixture
def connect(app):
    channels = {}
    server = create_server(app, channels, host="127.0.0.1", port=0, threads=1)
    server.channel_class = spooling.channel_for(app)
    thread = threading.Thread(target=server.run)
    thread.start()
    yield lambda: closing(HTTPConnection("127.0.0.1", server.effective_port, timeout=20))
    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(lambda: wasyncore.close_all(channels))
    thread.join()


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
    stored, append = [], spooling._Spool.append
    monkeypatch.setattr(spooling._Spool, "append", lambda spool, data: stored.append(len(data)) or append(spool, data))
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

    monkeypatch.setattr(links, "holder", down)
    monkeypatch.setitem(app.config, "PROPAGATE_EXCEPTIONS", False)
    with connect() as connection:
        connection.request("POST", "/me/upload", bytes(MB), headers["student"])
        assert connection.getresponse().status >= 500
