"""The rows that a worker has been shown."""

from typing import Any, Dict, List

import numpy as np
import pandas as pd

Columns = List[Dict[str, Any]]
"""Each has a `name`, a NumPy `dtype`, a time `zone` or none, and `values`. A time is in nanoseconds."""


class History:
    def __init__(self, columns: Columns) -> None:
        self._zones = {column["name"]: column["zone"] for column in columns}
        self._arrays = _arrays(columns)
        self._length = len(columns[0]["values"])

    def extend(self, columns: Columns) -> None:
        for name, new in _arrays(columns).items():
            self._arrays[name] = np.concatenate([self._arrays[name], new])
        self._length += len(columns[0]["values"])

    def frame(self) -> pd.DataFrame:
        """A copy, which the student's code may change."""
        return self._frame({name: array.copy() for name, array in self._arrays.items()}, 0, self._length)

    def followed_by(self, columns: Columns) -> pd.DataFrame:
        """Those rows alone, with an index that goes on from the history's."""
        return self._frame(_arrays(columns), self._length, len(columns[0]["values"]))

    def _frame(self, arrays: Dict[str, Any], start: int, length: int) -> pd.DataFrame:
        for name, array in arrays.items():
            if self._zones[name]:
                arrays[name] = pd.DatetimeIndex(array, tz="UTC").tz_convert(self._zones[name]).array
        return pd.DataFrame(arrays, pd.RangeIndex(start, start + length), copy=False)


def _arrays(columns: Columns) -> Dict[str, Any]:
    return {column["name"]: np.array(column["values"], column["dtype"]) for column in columns}
