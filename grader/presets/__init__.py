"""A preset is a task and a kit under one name. Its contract is registered in grader/pipeline/registry.py."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grader.assignment import Assignment
    from grader.presets.task import Task

# By name, so that a command loads only the one that it needs.
_TASKS = {
    "homework": "grader.presets.homework.task:Homework",
    "series": "grader.presets.series.task:SeriesTask",
}


def task_type(assignment: "Assignment") -> type["Task"]:
    found: type[Task] = resolve_name(_TASKS[assignment.preset])
    return found
