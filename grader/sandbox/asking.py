"""Hears the answer of a small program of our own."""

import json
from typing import Any

from grader.errors import Fault
from grader.sandbox.interface import Ended, Sandbox


def answer_of(sandbox: Sandbox, seconds: float = 300) -> Any:
    """The next line that it prints, as JSON. Raises `Fault` where there is none."""
    deadline, line = sandbox.clock() + seconds, b""
    try:
        while not line.endswith(b"\n"):
            line += sandbox.read(1, deadline)
        return json.loads(line)
    except (Ended, TimeoutError, ValueError) as error:
        raise Fault(f"The test program gave no answer: {sandbox.errors()[-1500:].strip() or repr(error)}") from error
