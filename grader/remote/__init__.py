"""The host's end of the runner. Whatever comes from there is checked as a stranger's data."""

from grader.remote.link import Runner, Stopped
from grader.runner.protocol import Request, StopCause, WorkerName

__all__ = ["Request", "Runner", "StopCause", "Stopped", "WorkerName"]
