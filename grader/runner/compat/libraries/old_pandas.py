"""This module restores pandas 0.23's methods and signatures."""

import datetime
import importlib
from typing import Any, Tuple

import numpy as np

from ..patching import Function, accept_keywords, add_missing, around, ignore, renamed

# Untyped on purpose: the stubs describe today's pandas, which this module changes.
pd: Any = importlib.import_module("pandas")

# Parameters that have become keyword-only, and how many positional ones come before them.
_ONCE_POSITIONAL = {
    "drop": (1, ("axis",)),
    "dropna": (0, ("axis", "how", "thresh", "subset", "inplace")),
    "fillna": (1, ("method", "axis", "inplace")),
    "any": (0, ("axis",)),
    "sort_index": (0, ("axis", "level", "ascending", "inplace")),
    "sort_values": (1, ("axis", "ascending", "inplace")),
    "set_index": (1, ("drop", "append", "inplace")),
}


class _MixedIndexer:
    """`.ix` takes labels, except that integers are positions on an axis whose labels are not numbers."""

    def __init__(self, table: Any) -> None:
        self.table = table

    def __getitem__(self, key: Any) -> Any:
        return self.table.loc[self._labels(key)]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.table.loc[self._labels(key)] = value

    def _labels(self, key: Any) -> Any:
        if not isinstance(key, tuple):
            return _as_labels(self.table.index, key)
        return tuple(_as_labels(axis, part) for axis, part in zip(self.table.axes, key))


def _as_labels(axis: Any, key: Any) -> Any:
    if axis.inferred_type in ("integer", "floating", "mixed-integer"):
        return key
    if isinstance(key, slice):
        if not any(pd.api.types.is_integer(end) for end in (key.start, key.stop)):
            return key
    elif np.asarray(key).dtype.kind not in "iu":
        return key
    if axis.is_unique or np.ndim(axis[key]) == 0:
        return axis[key]
    return np.isin(np.arange(len(axis)), np.arange(len(axis))[key])


def _as_matrix(table: Any, columns: Any = None) -> Any:
    return (table if columns is None else table[list(columns)]).values


def _append(table: Any, other: Any, ignore_index: bool = False, verify_integrity: bool = False, **kwargs: Any) -> Any:
    return table._append(other, ignore_index, verify_integrity, **kwargs)


def _get_value(table: Any, *labels: Any) -> Any:
    return table.at[labels if len(labels) > 1 else labels[0]]


def _set_value(table: Any, *labels_and_value: Any) -> Any:
    *labels, value = labels_and_value
    table.at[tuple(labels) if len(labels) > 1 else labels[0]] = value
    return table


def _frame_from_csv(path: Any, **kwargs: Any) -> Any:
    return pd.read_csv(path, **dict({"index_col": 0, "parse_dates": True}, **kwargs))


def _series_from_csv(path: Any, **kwargs: Any) -> Any:
    return _frame_from_csv(path, **dict({"header": None}, **kwargs)).iloc[:, 0]


def _read_csv(original: Function, *args: Any, squeeze: bool = False, **kwargs: Any) -> Any:
    kwargs.pop("warn_bad_lines", None)
    if not kwargs.pop("error_bad_lines", True):
        kwargs["on_bad_lines"] = "skip"
    table = original(*args[:1], **dict(zip(("sep",), args[1:]), **kwargs))
    return table.squeeze("columns") if squeeze else table


def _accept_positional(owner: Any, name: str, kept: int, keywords: Tuple[str, ...]) -> None:
    @around(owner, name)
    def call(original: Function, *args: Any, **kwargs: Any) -> Any:
        return original(*args[:kept], **dict(zip(keywords, args[kept:]), **kwargs))


def _skip_text_columns(original: Function, frame: Any, *args: Any, **kwargs: Any) -> Any:
    """The price file has a column of times, which statistics used to leave out."""
    try:
        return original(frame, *args, **kwargs)
    except (TypeError, ValueError):
        return original(frame, *args, **dict(kwargs, numeric_only=True))


def install() -> None:
    for table in (pd.DataFrame, pd.Series):
        add_missing(table, as_matrix=_as_matrix, ix=property(_MixedIndexer), append=_append, iteritems=table.items)
        add_missing(table, get_value=_get_value, set_value=_set_value, get_values=_as_matrix)
    add_missing(pd.DataFrame, from_csv=staticmethod(_frame_from_csv))
    add_missing(pd.Series, from_csv=staticmethod(_series_from_csv), nonzero=lambda series: series.values.nonzero())
    add_missing(pd, np=np, datetime=datetime.datetime)
    for name, (kept, keywords) in _ONCE_POSITIONAL.items():
        _accept_positional(pd.DataFrame, name, 1 + kept, keywords)  # The frame itself comes first.
    _accept_positional(pd, "concat", 1, ("axis", "join"))
    for name in ("mean", "median", "std", "var", "corr", "cov"):
        around(pd.DataFrame, name)(_skip_text_columns)
    around(pd, "read_csv")(_read_csv)
    accept_keywords(pd.core.generic.NDFrame, "to_csv", line_terminator="lineterminator")
    pd.core.series.disallow_ndim_indexing = ignore  # series[:, np.newaxis]


def _series_without_header(original: Function, table: Any, *args: Any, **kwargs: Any) -> Any:
    if isinstance(table, pd.Series):
        kwargs = dict({"header": False}, **renamed(kwargs, {"path": "path_or_buf"}))
    return original(table, *args, **kwargs)


def _apply_to_arrays(original: Function, windows: Any, func: Any, raw: Any = None, *args: Any, **kwargs: Any) -> Any:
    return original(windows, func, raw is not False, *args, **kwargs)


def restore_2018_defaults() -> None:
    around(pd.core.generic.NDFrame, "to_csv")(_series_without_header)
    around(pd.core.window.Rolling, "apply")(_apply_to_arrays)
