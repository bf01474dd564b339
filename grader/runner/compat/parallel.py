"""joblib does its jobs in turn: its processes could not import the student's code, and would escape the seed."""

from typing import Any

from .patching import Function, around, when_imported


def _one_job(original: Function, parallel: Any, *args: Any, **kwargs: Any) -> None:
    kwargs.pop("n_jobs", None)
    original(parallel, 1, *args[1:], **kwargs)


def _adapt(joblib: Any) -> None:
    around(joblib.Parallel, "__init__")(_one_job)


def install() -> None:
    when_imported("joblib", _adapt)
