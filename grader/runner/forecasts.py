"""What `predict` returned, as one number a row."""

from collections.abc import Iterator
from typing import Any, List

import numpy as np
import pandas as pd


class NotForecasts(Exception):
    """Its text follows "predict returned"."""


def as_forecasts(returned: Any, rows: int, horizon: int, target: str) -> List[float]:
    """A whole horizon also serves a part's last block, which may be shorter."""
    if returned is None:
        raise NotForecasts("None")
    if isinstance(returned, pd.DataFrame) and target in returned.columns:
        returned = returned[target]
    try:
        values = np.array(_plain(returned), float)
    except (TypeError, ValueError, OverflowError) as error:
        raise NotForecasts(f"a {type(returned).__name__} that is no row of numbers ({str(error)[:200]})") from error
    if sum(size > 1 for size in values.shape) > 1:
        raise NotForecasts(f"an array of shape {values.shape}")
    if values.size not in (rows, horizon):
        raise NotForecasts(f"{values.size} number" + "s" * (values.size != 1))
    return [float(value) for value in values.ravel()[:rows]]


def _plain(value: Any) -> Any:
    if isinstance(value, (list, tuple, Iterator)):
        return [_plain(item) for item in value]
    # PyTorch gives NumPy no tensor that has a gradient, and NumPy would unmask a masked array.
    return value.tolist() if hasattr(value, "tolist") else value
