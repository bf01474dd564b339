import gc
import os

import pytest

from grader.errors import Fault
from grader.sandbox import open_backend


def pytest_collection_finish():
    gc.freeze()  # Or every full collection goes through all that the suite imports.


@pytest.fixture(scope="session")
def backend():
    """The sandbox for every test that needs one."""
    return open_backend(choice="bubblewrap")


@pytest.fixture(scope="session")
def docker_api():
    from grader.sandbox.engine import connect

    try:
        return connect()
    except Fault as fault:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(fault))


@pytest.fixture(scope="session")
def docker_backend(docker_api):
    return open_backend(choice="docker")


@pytest.fixture(scope="session", params=["bubblewrap", "docker"])
def each_backend(request):
    return request.getfixturevalue("docker_backend" if request.param == "docker" else "backend")
