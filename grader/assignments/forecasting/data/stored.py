"""Reads and writes an assignment's own files: plain CSV, with a row for each series and step.

A missing target is blank in a hidden file. In the training file, which students read, it is filled and marked.
"""

import io
import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from grader.assignments.forecasting.config import Series
from grader.assignments.forecasting.data.panel import Panel, Part, owners_of, spelled
from grader.assignments.forecasting.data.series_file import BLANKS, FILLED, LARGEST
from grader.assignments.forecasting.data.step import TimeStep
from grader.errors import InputError
from grader.tables.frames import READS_EXACT_FLOATS
from grader.wording.quoting import shown

FEWEST_TRAINING_ROWS = 8
_WHOLE_NUMBER = re.compile(r"0|-?[1-9]\d{0,17}")
_BYTES_AT_ONCE = 1 << 22


def written(rows: pd.DataFrame, like: pd.DataFrame, series: Series) -> bytes:
    """Write what `to_csv` does, several times as fast. Whole numbers stay whole beside blanks, as they are in `like`.

    Each different value is spelled once. The cells are laid side by side, padded with zero bytes that are then dropped.
    """
    columns = []
    for name in rows.columns:
        codes, values = _factorized(rows[name])
        is_whole = name in like.columns and like[name].dtype.kind == "i"
        columns.append((np.append(_spelled(values, is_whole, series), b""), codes))
    width = sum(texts.itemsize + 1 for texts, _ in columns)
    pieces = [",".join(map(_quoted, rows.columns)).encode(), b"\n"]
    for start in range(0, len(rows), at_once := 1 + _BYTES_AT_ONCE // width):
        cells = [texts[codes[start : start + at_once], None].view(np.uint8) for texts, codes in columns]
        comma = np.full((len(cells[0]), 1), ord(","), np.uint8)
        lines = np.hstack([piece for cell in cells for piece in (cell, comma)])
        lines[:, -1] = ord("\n")
        pieces.append(lines[lines > 0].tobytes())
    return b"".join(pieces)


def _factorized(column: pd.Series) -> tuple[NDArray[np.intp], pd.Index]:
    """Floats go by their bits, since pandas takes -0.0 for 0.0, and other bytes would make another task version."""
    if column.dtype.kind != "f":
        return pd.factorize(column)
    codes, is_present = np.full(len(column), -1, np.intp), column.notna().to_numpy()
    codes[is_present], bits = pd.factorize(column.to_numpy(np.float64)[is_present].view(np.int64))
    return codes, pd.Index(bits.view(np.float64))


def _spelled(values: pd.Index, is_whole: bool, series: Series) -> NDArray[np.bytes_]:
    if isinstance(values, pd.DatetimeIndex):
        is_daily = not TimeStep.named(series.step).is_within_a_day and values.is_normalized
        texts = [it.replace("T", " ") for it in np.datetime_as_string(values.to_numpy(), "D" if is_daily else "s")]
    elif is_whole and len(values):
        numbers = values.to_numpy().astype(np.int64)
        return numbers.astype(f"S{max(len(str(numbers.min())), len(str(numbers.max())))}")
    else:
        texts = list(map(repr if values.dtype.kind == "f" else _quoted, values.tolist()))
    return np.array([text.encode() for text in texts], np.bytes_)


def _quoted(value: object) -> str:
    text = str(value)
    return '"{}"'.format(text.replace('"', '""')) if re.search('[",\r\n]', text) else text


@lru_cache(8)
def hidden_file(panel: Panel, part: Part) -> bytes:
    return written(panel.raw[panel.parts == part], panel.rows, panel.series)


@lru_cache(2)
def read_panel(series: Series, files: Sequence[tuple[str, bytes]]) -> Panel:
    """Take a name and a content for each part in turn. An empty content has no rows."""
    training = _parsed(*files[0], series, [])
    columns = list(training.columns)
    is_filled = training.pop(FILLED) == 1 if FILLED in columns else None
    text = [column for column in training.columns.drop(list(series.keys)) if infer_dtype(training[column]) == "string"]
    pieces = [training]
    for name, content in files[1:]:
        pieces.append(conformed(_parsed(name, content, series, text) if content else training[:0], training, name))
    parts = np.repeat(np.arange(len(pieces), dtype=np.int8), [len(piece) for piece in pieces])
    raw = _joined([piece for piece in pieces if len(piece)] or [training], series)
    order = np.argsort(owners := owners_of(raw, series), kind="stable")
    raw, owners, parts = raw.take(order).reset_index(drop=True), owners[order], parts[order]

    rows = raw.copy(deep=False)
    # Code that never met a blank in training must not meet one later.
    for column in (it for it in training.columns.drop(list(series.id)) if len(training) and not training[it].hasnans):
        if raw[column].hasnans:
            rows[column] = raw[column].groupby(owners).ffill().fillna(training[column].iloc[-1])
        rows[column] = rows[column].astype(training[column].dtype)
    _require_trainable(training[series.target], owners[parts == Part.TRAINING], series, files[0][0])
    if is_filled is not None:
        # A value that the TA has since typed into a gap counts as observed.
        is_gap = is_filled.reindex(order, fill_value=False).to_numpy() & (raw[series.target].diff() == 0)
        raw[series.target] = raw[series.target].mask(is_gap)
        rows = rows.assign(**{FILLED: raw[series.target].isna().astype(np.int64)})[columns]
    panel = Panel(series, raw, rows, owners, parts)
    _require_regular(panel, [name for name, _ in files])
    return panel


def with_sorted_ids(ids: pd.Series) -> pd.Series:
    """Order categorical IDs as pandas does when a student reads them: as numbers if all are whole, and else as text."""
    texts = [str(it) for it in ids.cat.categories]
    typed: list[int] | list[str] = list(map(int, texts)) if all(map(_WHOLE_NUMBER.fullmatch, texts)) else texts
    return ids.cat.rename_categories(typed).cat.reorder_categories(sorted(typed))


def conformed(part: pd.DataFrame, training: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return the part with the training file's columns, if its values fit their types."""
    if set(part.columns) != set(training.columns):
        raise InputError(f"{name} must have the training file's columns: {', '.join(map(shown, training.columns))}.")
    for column in training.columns:
        kind, values = training[column].dtype.kind, part[column].dropna()
        if kind in "iuf":
            numbers = pd.to_numeric(values, errors="coerce")
            bad = ~(numbers.abs() <= LARGEST) | ((numbers % 1 != 0) | (numbers.abs() >= 2**63)) & (kind != "f")
        elif kind == "b":
            bad = ~values.isin([True, False])
        else:
            continue
        if bad.any():
            holds = {"f": f"numbers up to {LARGEST:g}", "b": "True and False"}.get(kind, "whole numbers")
            raise InputError(
                f"{name}: the column {shown(column)} holds {shown(str(values[bad].iloc[0]))}, "
                f"but the training file has only {holds} there."
            )
    return part[list(training.columns)]


def _parsed(name: str, content: bytes, series: Series, text: Sequence[str]) -> pd.DataFrame:
    is_whole = not TimeStep.named(series.step).unit
    try:
        titles = list(pd.read_csv(io.BytesIO(content), nrows=0).columns)
        if missing := [it for it in (*series.keys, series.target, *series.known) if it not in titles]:
            raise InputError(f"{name} has no column {shown(missing[0])}. It must be CSV with commas.")
        # No ID is ever read as missing.
        blanks = {title: BLANKS for title in titles if title not in series.keys}
        types = dict.fromkeys(text, str) | dict.fromkeys(series.keys, object)
        rows = pd.read_csv(io.BytesIO(content), dtype=types, na_values=blanks, keep_default_na=False, low_memory=False)
        # Before 3.1, pandas misses the last digits of a float.
        if not READS_EXACT_FLOATS and (floats := list(rows.select_dtypes("float").columns)):
            rows[floats] = pd.read_csv(io.BytesIO(content), usecols=floats, dtype=object).astype(float)
        codes, times = pd.factorize(rows[series.time])
        read = times.astype(np.int64) if is_whole else pd.to_datetime(times, format="ISO8601")
    except ValueError as error:
        raise InputError(
            f"Cannot read {name} as CSV with commas and times like 2020-01-31 13:00:00: {error}"
        ) from error
    if read.hasnans or getattr(read, "tz", None):
        raise InputError(f"{name}: every row needs a time written like 2020-01-31 13:00:00.")
    rows[series.time] = (read.as_unit("us") if isinstance(read, pd.DatetimeIndex) else read).take(codes)
    return rows


def _joined(pieces: list[pd.DataFrame], series: Series) -> pd.DataFrame:
    joined = pd.concat([piece.drop(columns=list(series.id)) for piece in pieces], ignore_index=True)
    for column in series.id:
        codes, ids = pd.factorize(np.concatenate([piece[column].to_numpy() for piece in pieces]))
        joined[column] = with_sorted_ids(pd.Series(pd.Categorical.from_codes(codes, pd.Index(ids))))
    return joined[list(pieces[0].columns)]


def _require_trainable(target: pd.Series, owners: np.ndarray, series: Series, name: str) -> None:
    longest = np.bincount(owners).max(initial=0)
    if len(target) < FEWEST_TRAINING_ROWS or longest <= series.season:
        fewest = max(FEWEST_TRAINING_ROWS, series.season + 1)
        raise InputError(f"{name} has {longest} training rows, and needs {fewest}, which is more than a season.")
    if target.dtype.kind not in "iuf" or not (target.abs() <= LARGEST).all():
        raise InputError(f"{name}: every training row needs a number in the column {shown(series.target)}.")
    if target.min() == target.max():
        raise InputError(
            f"{name}: {shown(series.target)} never changes in the training rows, so nothing can be learned."
        )


def _require_regular(panel: Panel, names: list[str]) -> None:
    """Refuse files that were edited so that a row is missing, stands twice, or tells of a hidden one."""
    series, times = panel.series, panel.times
    is_astray = (np.abs(np.diff(panel.step.places(times), prepend=0) - 1) > 1e-6) & (panel.positions > 0)
    if is_astray.any():
        row = int(is_astray.argmax())
        raise InputError(
            f"{names[panel.parts[row]]}: {panel.label(row)} is not one step after {spelled(times[[row - 1]])[0]}. "
            "Keep a row for each time. A blank target in a hidden row is not scored."
        )
    is_hidden = panel.lengths(Part.PUBLIC) + panel.lengths(Part.PRIVATE) > 0
    for part in (part for part in (Part.PUBLIC, Part.PRIVATE) if len(panel.rows_of(part))):
        lengths = panel.lengths(part)
        is_odd = (lengths != lengths.max()) & ((lengths > 0) if series.split == "series" else is_hidden)
        is_odd |= (lengths > 0) & ~(panel.is_observed & panel.is_given)[panel.firsts]
        if is_odd.any():
            raise InputError(
                f"{names[part]}: each series needs {lengths.max()} rows there, and a value before them. "
                f"{panel.names[is_odd.argmax()]} has not."
            )
        starts = panel.step.places(times[panel.window(part).starts], times[panel.parts < part].max())
        if series.shares_dates and (starts != 1).any():
            raise InputError(f"{names[part]}: all series must start there at once, one step after all earlier rows.")
