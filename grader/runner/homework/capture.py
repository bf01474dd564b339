"""For speed, tables on their way to a CSV file are kept in memory, since formatting them takes most of a call."""

import os
from typing import Any, Callable, Dict, List, Optional, Sequence

import numpy as np
import pandas as pd

from ..compat.patching import Function, around
from .tables import Array, OutputTable

# Options that change no number, or whose effect is reproduced here. With any other, the file is really written.
_PANDAS_OPTIONS = {"header", "index", "index_label", "float_format", "sep", "encoding"}
_NUMPY_OPTIONS = {"fmt", "delimiter", "header", "comments", "newline"}
_NUMPY_FORMAT = "%.18e"

Spelling = Optional[Callable[[float], str]]


class CapturedTable(OutputTable):
    def __init__(self, values: Array, spellings: List[Spelling]) -> None:
        """A column's spelling is None where writing and reading it back loses nothing."""
        self._values = values
        self._spellings = spellings

    def __len__(self) -> int:
        return len(self._values)

    @property
    def width(self) -> int:
        return len(self._spellings)

    def block(self, rows: Sequence[int], columns: Sequence[int]) -> Array:
        return self._as_written(self._values[np.asarray(rows, dtype=int)], columns)

    def columns(self, columns: Sequence[int]) -> Array:
        return self._as_written(self._values, columns)

    def _as_written(self, rows: Array, columns: Sequence[int]) -> Array:
        if len(rows) == 0:  # An empty table may have lost its columns too.
            return np.empty((0, len(columns)))
        block = rows.take(columns, axis=1)
        for position, column in enumerate(columns):
            spell = self._spellings[column]
            if spell:
                block[:, position] = [float(spell(value)) for value in block[:, position].tolist()]
        return block


def _spell_float32(value: float) -> str:
    return str(np.float32(value))


def _from_pandas(frame: Any, options: Dict[str, Any]) -> Optional[OutputTable]:
    float_format = options.get("float_format")
    if not set(options) <= _PANDAS_OPTIONS or not (float_format is None or "%" in str(float_format)):
        return None
    index = [frame.index] if options.get("index", True) else []
    # `frame.dtypes` builds a Series, which takes longer than all the rest.
    blocks = frame._mgr if hasattr(frame, "_mgr") else frame._data
    dtypes = [part.dtype for part in index] + list(blocks.get_dtypes())
    if not all(isinstance(dtype, np.dtype) and dtype.char in "fdbhilqBHILQ" for dtype in set(dtypes)):
        return None
    spellings = {"f": float_format.__mod__, "d": float_format.__mod__} if float_format else {"f": _spell_float32}
    values = np.column_stack([part.values for part in index] + [frame.values]).astype(float, copy=False)
    return CapturedTable(values, [spellings.get(dtype.char) for dtype in dtypes])


def _from_numpy(array: Any, options: Dict[str, Any]) -> Optional[OutputTable]:
    array, fmt = np.asarray(array), options.get("fmt", _NUMPY_FORMAT)
    if not set(options) <= _NUMPY_OPTIONS or array.dtype.kind not in "fiu" or array.ndim not in (1, 2):
        return None
    if not isinstance(fmt, str) or fmt.count("%") != 1 or fmt[-1] not in "efgd":
        return None
    values = np.column_stack([array]).astype(float, copy=False)
    if fmt.endswith("d") and not np.isfinite(values).all():  # The real writer raises, in the student's own call.
        return None
    return CapturedTable(values, [None if fmt == _NUMPY_FORMAT else fmt.__mod__] * values.shape[1])


class Capture:
    """This class wraps the writers. Make it before the student's code imports them by name."""

    def __init__(self) -> None:
        self.wanted: List[str] = []
        self.tables: Dict[str, OutputTable] = {}
        for owner in (pd.DataFrame, pd.Series):
            self._wrap(owner, "to_csv", lambda frame, path: (path, _from_pandas, frame))
        self._wrap(np, "savetxt", lambda path, array: (path, _from_numpy, array))

    def _wrap(self, owner: Any, name: str, arrange: Callable[..., Any]) -> None:
        @around(owner, name)
        def write_or_keep(write: Function, *args: Any, **options: Any) -> Any:
            if self.wanted and len(args) == 2:
                path, convert, content = arrange(*args)
                if isinstance(path, (str, os.PathLike)) and os.path.abspath(path) in self.wanted:
                    table = convert(content, options)
                    if table is not None:
                        self.tables[os.path.abspath(path)] = table
                        return None
            return write(*args, **options)
