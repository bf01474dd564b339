"""The hand-ins that come with the grader: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
_ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent

REFERENCE_ID = "reference"
REFERENCE = _ROOT / "reference_solution" / "hand_in"
SAMPLE_CLASS = _ROOT / "submissions" / "examples"
