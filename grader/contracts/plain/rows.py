"""Rows on their way into a sandbox. How one is spelled depends on no later one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from grader.runner.history import Columns


class Rows:
    def __init__(self, frame: pd.DataFrame, like: pd.DataFrame) -> None:
        """The columns take the types that they have in `like`, which is what `fit` gets."""
        self._columns = {name: _column(name, frame[name], like[name]) for name in like.columns}
        self._length = len(frame)

    def __len__(self) -> int:
        return self._length

    def columns(self, rows: slice = slice(None), names: Sequence[str] | None = None) -> Columns:
        chosen = (column for name, column in self._columns.items() if names is None or name in names)
        return [_fitted(column | {"values": column["values"][rows]}) for column in chosen]


def _column(name: str, cells: "pd.Series[Any]", like: "pd.Series[Any]") -> dict[str, Any]:
    if like.dtype.kind == "M":
        times = pd.DatetimeIndex(cells).as_unit("ns")
        zone = str(times.tz) if times.tz else None
        return {"name": name, "dtype": "datetime64[ns]", "zone": zone, "values": times.astype("int64").tolist()}
    dtype = {"i": "int64", "f": "float64", "b": "bool"}.get(like.dtype.kind, "object")
    values = cells.to_numpy(object, na_value=np.nan).tolist()
    if dtype in ("int64", "float64"):  # One gap turns a whole column of the host's into floats, earlier rows too.
        values = [int(value) if isinstance(value, float) and value.is_integer() else value for value in values]
    return {"name": name, "dtype": dtype, "zone": None, "values": values}


def _fitted(column: dict[str, Any]) -> dict[str, Any]:
    """A type widens only with the row that needs it, such as the first gap among whole numbers."""
    types = {type(value) for value in column["values"]}
    holds = {"int64": {int}, "float64": {int, float}, "bool": {bool}}.get(column["dtype"], types)
    return column if types <= holds else column | {"dtype": "float64" if types <= {int, float} else "object"}
