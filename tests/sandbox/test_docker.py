"""What only the Docker sandbox has."""

import os
import re
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path
from unittest.mock import MagicMock

import pytest
import yaml

from grader.errors import Fault
from grader.sandbox import open_backend
from grader.sandbox.container import Container
from grader.sandbox.engine import HOST_LABEL, OWNER_LABEL, this_host
from grader.sandbox.runtimes.image import _build, cpu_image
from tests.sandbox.programs import IDLE, QUOTA, line, marked, soon

ROOT = Path(__file__).parents[2]


def containers_with(api, mark):
    return [found for found in api.containers(all=True, filters={"label": OWNER_LABEL}) if mark in found["Command"]]


def test_a_closed_container_is_gone_and_kept_no_log(docker_backend, docker_api):
    program, mark = marked(IDLE)
    with closing(docker_backend.start(["-u", "-c", program], {}, QUOTA)):
        (container,) = containers_with(docker_api, mark)
        assert docker_api.inspect_container(container)["LogPath"] == ""
    assert not containers_with(docker_api, mark)


def test_a_container_removed_by_someone_else_is_our_fault(docker_backend, docker_api):
    program, mark = marked(IDLE)
    with closing(docker_backend.start(["-u", "-c", program], {}, QUOTA)) as sandbox:
        line(sandbox)
        (container,) = containers_with(docker_api, mark)
        docker_api.remove_container(container, force=True)
        with pytest.raises(Fault, match="from outside"):
            sandbox.read(1, soon())


def test_with_the_engine_gone_the_events_are_not_closed_in_the_middle_of_a_read():
    api, woken, steps = MagicMock(), threading.Event(), []

    def read_events():
        woken.wait(10)
        time.sleep(0.1)
        steps.append("read")
        yield from ()

    api.attach_socket.side_effect = lambda *_: MagicMock(_sock=socket.socket(socket.AF_UNIX))
    api.remove_container.side_effect = ConnectionError
    events = api.events.return_value
    events.__iter__.side_effect, events.close = read_events, woken.set
    events._response.close = lambda: steps.append("closed")
    Container(api, "gone").close()
    assert steps == ["read", "closed"]


def test_opening_removes_a_dead_graders_containers_and_no_others(docker_backend, docker_api):
    dead = subprocess.Popen([sys.executable, "-c", ""])
    dead.wait()
    program, mark = marked(IDLE)
    labels = {HOST_LABEL: this_host(), OWNER_LABEL: str(dead.pid)}
    docker_api.create_container(cpu_image(docker_api, "current", print), ["echo", mark], labels=labels)
    with closing(docker_backend.start(["-u", "-c", program], {}, QUOTA)):
        assert open_backend(choice="auto").name == "docker"
        assert [container["State"] for container in containers_with(docker_api, mark)] == ["running"]


def test_a_failed_build_says_why(docker_api, tmp_path):
    (tmp_path / "Dockerfile").write_text("ARG BASE_IMAGE\nFROM ${BASE_IMAGE}\nRUN exit 7\n")
    base = cpu_image(docker_api, "current", print)
    with pytest.raises(Fault, match="code: 7"):
        _build(docker_api, "grader-test-never-built", {"Dockerfile": tmp_path / "Dockerfile"}, base)


def test_the_base_compose_file_passes_the_gpu_settings_to_workers():
    worker = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["worker"]["environment"]
    assert (worker["GRADER_GPUS"], worker["GRADER_GPU_JOBS"]) == ("${GRADER_GPUS:-auto}", "${GRADER_GPU_JOBS:-1}")


def test_the_documented_course_owner_is_who_a_container_takes_for_the_owner(docker_backend, tmp_path):
    (command,) = re.findall(r"(?m)^owner=.*", (ROOT / "docs/guides/operator.md").read_text())
    course = tmp_path / "term"
    course.mkdir(0o700)
    options = f'--rm --network none --cap-drop ALL -u "$owner" -v {course}:/course'
    writes = f"docker run {options} {docker_backend._image} touch /course/new"
    subprocess.run(["sh", "-ec", f"{command.replace('~/term', str(course))}\n{writes}"], check=True)
    assert (course / "new").stat().st_uid == os.geteuid()
