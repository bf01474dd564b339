"""An exception, as the student should hear of it."""

import linecache
import os
import traceback
from typing import Any, Dict, Set

from .toplevel import Cause
from .workdir import WORK


def describe(error: BaseException, places: Set[str]) -> Dict[str, Any]:
    """Names the innermost line that is the student's own: in one of their cells, or in a file of their folder."""
    place, line, text = "", 0, ""
    for frame, number in traceback.walk_tb(error.__traceback__):
        file = frame.f_code.co_filename
        if file in places or file.startswith(WORK + os.sep):
            place = file if file in places else os.path.relpath(file, WORK)
            line, text = number, linecache.getline(file, number).strip()
    try:
        message = str(error)
    except Exception:
        message = ""
    if len(message) > 600:  # Keras puts the cause last, under a traceback of its own.
        message = message[:200] + " ... " + message[-400:]
    return {"type": type(error).__name__, "message": message, "place": place, "line": line, "text": text[:200]}


def describe_cause(cause: Cause) -> Dict[str, Any]:
    place = os.path.relpath(cause.place, WORK) if os.path.isabs(cause.place) else cause.place
    return dict(cause._asdict(), place=place, text=linecache.getline(cause.place, cause.line).strip()[:200])
