"""What an LMS writes before a student's file name. The student chooses the rest, so the first match counts."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from grader.intake.identity import names_assignment

Lms = Literal["canvas", "moodle", "blackboard", "gradescope"]

_CANVAS = re.compile(
    r"(?:(?P<name>[\w-]*?)_)??(?:(?P<late>LATE|late)_)?(?P<user>[1-9]\d{0,17}|anon_[A-Za-z0-9]{5})_"
    r"(?:(?P<order>[1-9]\d{0,17})_(?P<file>[^/]+)|(?P<page>(?:text|link)\.html))"
)
_MOODLE = re.compile(r"(?P<name>[^/]*?)_(?P<user>\d+)_assignsubmission_[a-z]+(?:_?/|_)(?P<file>.+)")
_BLACKBOARD = re.compile(r"(?P<user>[^/]+?_[^/]+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)")
_GRADESCOPE = re.compile(r"(?P<user>submission_(?P<order>\d{1,18}))/(?P<file>.+)")
_LONGEST = 1024


@dataclass(frozen=True)
class Label:
    lms: Lms
    user: str
    """For Blackboard, still with the assignment's title before it. For Gradescope, the folder."""
    file: str
    """The student's own name for it. Empty for a receipt."""
    name: str = ""
    order: int = 0
    late: bool | None = None
    time: datetime | None = None


def labels(path: str, assignment: str) -> list[Label]:
    """Every reading of a path that starts with the LMS's prefix, the most distinctive first."""
    found: list[Label] = []
    if len(path) > _LONGEST:
        return found
    if match := _MOODLE.fullmatch(path):
        found.append(Label("moodle", match["user"], match["file"], match["name"]))
    if "_attempt_" in path and (match := _BLACKBOARD.fullmatch(path)) and (time := _time(match["time"])):
        found.append(
            Label("blackboard", match["user"], match["file"] or "", "", int(f"{time:%Y%m%d%H%M%S}"), None, time)
        )
    if match := _GRADESCOPE.fullmatch(path):
        found.append(Label("gradescope", match["user"], match["file"], order=int(match["order"])))
    # hw4_656001_2_final.zip is a student's own name for a zip.
    if (match := _CANVAS.fullmatch(path)) and not names_assignment(name := match["name"] or "", assignment):
        file, order = match["file"] or match["page"], int(match["order"] or 0)
        found.append(Label("canvas", match["user"], file, name, order, bool(match["late"])))
    return found


def _time(text: str) -> datetime | None:
    try:
        return datetime.strptime(text, "%Y-%m-%d-%H-%M-%S")
    except ValueError:
        return None
