"""What only the Docker sandbox has."""

import subprocess
import sys
from contextlib import closing

import pytest

from grader.errors import Fault
from grader.runtimes.image import cpu_image
from grader.sandbox import open_backend
from grader.sandbox.engine import HOST_LABEL, OWNER_LABEL, this_host
from tests.sandbox.programs import IDLE, QUOTA, line, marked, soon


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


def test_opening_removes_a_dead_graders_containers_and_no_others(docker_backend, docker_api):
    dead = subprocess.Popen([sys.executable, "-c", ""])
    dead.wait()
    program, mark = marked(IDLE)
    labels = {HOST_LABEL: this_host(), OWNER_LABEL: str(dead.pid)}
    docker_api.create_container(cpu_image(docker_api, "current", print), ["echo", mark], labels=labels)
    with closing(docker_backend.start(["-u", "-c", program], {}, QUOTA)):
        assert open_backend(choice="auto").name == "docker"
        assert [container["State"] for container in containers_with(docker_api, mark)] == ["running"]
