from functools import partial

import pytest

from tests.graded import WarmSandboxes
from tests.plain.support import grade_in, rules


@pytest.fixture(scope="session")
def grade(backend):
    with WarmSandboxes(backend, rules()) as sandboxes:
        yield partial(grade_in, sandboxes)
