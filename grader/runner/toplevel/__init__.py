"""Imports a student's script or notebook without paying for its experiments, and calls its demo function."""

from .calling import call_demo
from .causes import Cause, Causes
from .loading import Loaded, Skipped, load

__all__ = ["Cause", "Causes", "Loaded", "Skipped", "call_demo", "load"]
