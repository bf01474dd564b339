"""Whether luck can explain a lead over a forecast that is known to be honest."""

import numpy as np
from numpy.typing import NDArray

_LUCKY_STEPS = 32
"""Luck gains no more than this many steps' worth of error, however many there are."""
_LUCKY_SHARE = 0.75
"""Nor more than this share of it, however few."""
_STANDARD_ERRORS = 4
_CLIPPED_ABOVE = 0.9
"""A quantile. One wild step would otherwise hide a lead in all the others."""


def is_beyond_luck(errors: NDArray[np.float64], honest: NDArray[np.float64]) -> bool:
    """Of costs by step. A large lead is, and so is a small one that is too steady."""
    gains = honest - errors
    widest = np.quantile(np.abs(gains), _CLIPPED_ABOVE)
    clipped = np.clip(gains, -widest, widest)
    is_steady = clipped.sum() > _STANDARD_ERRORS * np.linalg.norm(clipped)
    lucky = min(_LUCKY_STEPS, _LUCKY_SHARE * len(honest))
    return bool(gains.sum() > (0 if is_steady else lucky * honest.mean()))
