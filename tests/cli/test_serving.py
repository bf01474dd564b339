"""`grader serve` as a real process, on a machine with no sandbox."""

import os
import subprocess
import sys
from http.client import HTTPConnection
from urllib.request import Request

import pytest

from grader.course.store.state import trouble
from tests.course.support import upload, view


@pytest.mark.slow
def test_it_serves_with_no_sandbox_says_why_and_prints_the_tas_link(course):
    command = [sys.executable, "-m", "grader.cli", "serve", "--course", course.folder, "--port", "0"]
    command += ["--trusted-proxy", "127.0.0.1"]
    environment = os.environ | {"GRADER_SANDBOX": "docker", "DOCKER_HOST": f"unix://{course.folder}/absent.sock"}
    environment["GRADER_URL"] = "https://hw4.example.edu"
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            said = ""
            while "the server cannot grade" not in said:
                assert (line := server.stderr.readline()), said
                said += line
            link, address = (word for word in said.split() if word.startswith(("https://hw4", "http://127")))
            assert link.startswith("https://hw4.example.edu/sign-in/")
            request = Request(link.replace("https://hw4.example.edu/", address))
            connection = HTTPConnection(request.host, timeout=30)
            connection.request("GET", request.selector)
            reply = connection.getresponse()
            assert (reply.status < 400, "Secure" in reply.getheader("Set-Cookie")) == (True, True)
            connection.close()
            assert view(course, "r1", upload(course, "r1")).outcome.status == "waiting"
        finally:
            server.terminate()
        said += server.stderr.read()
    assert server.returncode == 0, said
    assert trouble(course.database, "stalled")
