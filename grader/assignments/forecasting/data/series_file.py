"""Reads a series or a panel as a user saved it, into one row for each series and time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

from grader.assignments.forecasting.config import Series
from grader.assignments.forecasting.data.clock import join_times, on_one_clock, zone_that_explains
from grader.assignments.forecasting.data.step import TimeStep
from grader.errors import InputError, joined, option
from grader.tables.cells import distinct, refuse_first
from grader.tables.frames import Frame, find_title, read_frame
from grader.tables.numbers import NoNumberError, is_missing, read_numbers
from grader.tables.sheets import Capacity
from grader.tables.times import read_times
from grader.wording.plural import count
from grader.wording.quoting import shown

MOST = Capacity("a series file", mb=512, rows=5_000_000, cells=40_000_000)
LARGEST = 1e30
FILLED = "filled_by_grader"
"""A training file with gaps has this column. It is 1 where the target was missing and repeats the row before."""
BLANKS = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "None", "<NA>"]
"""pandas reads these texts as blanks, so a student's own reading of the training file does."""
_SAMPLE = 1000
_ROUNDING = 1e-9
_REPEATS_OF_A_SERIES = 20
"""In a panel, so many repeated times suggest that an ID column was left out."""


@dataclass(frozen=True, eq=False)
class SeriesFile:
    series: Series
    """It is as declared, with the columns as the file spells them, and with the step and the offset."""
    rows: pd.DataFrame
    """They are sorted by the series' first appearance and then by time, and indexed by their numbers in the file."""
    notes: list[str]


def read_series(path: Path, declared: Series, numeric: Sequence[str] = (), text: Sequence[str] = ()) -> SeriesFile:
    """Read IDs as categorical text, times as datetime64[us] or int64, numbers as floats, and the rest as text.

    A column that is named in neither `numeric` nor `text` is what its cells are. Rows with no target are kept.
    """
    frame = _frame(path, declared, text)
    series = _with_columns(frame, declared)
    name, cells, notes = path.name, frame.cells, frame.notes
    ids = {column: _ids(cells[column]) for column in series.id}
    codes = np.zeros(len(cells), np.intp)
    for column in ids.values():
        codes, _ = pd.factorize(codes * len(column.cat.categories) + column.cat.codes.to_numpy())
    owners = codes.astype(np.min_scalar_type(codes.max()))  # Small integers sort fastest.
    is_whole = bool(series.step) and not TimeStep.named(series.step).unit
    as_written = read_times(cells[series.time], name, series.time_format, whole=is_whole)
    times, series = on_one_clock(as_written, owners, series, name, notes)

    numbers, words = ({frame.find(it) for it in names} for names in ((series.target, *numeric), text))
    columns = {}
    for title in map(str, cells.columns):
        if title in (series.time, *series.id):
            columns[title] = ids.get(title, times)
        elif title in words:
            columns[title] = _text(cells[title])
        else:
            columns[title] = _numbers_or_text(frame, title, series.decimal, title in numbers)
    if FILLED in columns:  # The file began as another course's training file.
        columns[series.target] = columns[series.target].mask(columns.pop(FILLED) == 1)
    order = np.lexsort((times, owners))
    rows, owners = pd.DataFrame(columns, copy=False).take(order), owners[order]
    follows = np.append(False, owners[1:] == owners[:-1])
    sorted_times = rows[series.time].to_numpy()
    if (is_repeat := follows & np.append(False, sorted_times[1:] == sorted_times[:-1])).any():
        rows, follows = _without_repeats(rows, pd.Series(is_repeat, rows.index), series, frame), follows[~is_repeat]
    step = TimeStep.named(series.step)
    gaps = np.diff(step.places(rows[series.time]), prepend=0)
    astray = follows & ((gaps < 0.5) | (np.abs(gaps - gaps.round()) > _ROUNDING))
    problem = joined(f"is out of step: the rows are one {step.noun} apart. Fix it, or declare ", option("--step"), ".")
    refuse_first(name, rows[series.time], astray, problem)
    return SeriesFile(series, rows, notes)


def content_of(path: Path) -> bytes:
    """Read just enough of a file that is too large to tell that it is."""
    try:
        with path.open("rb") as file:
            return file.read(MOST.mb * 2**20 + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _frame(path: Path, declared: Series, text: Sequence[str]) -> Frame:
    keys = {*declared.id, declared.time, *declared.time.split(","), *declared.time_columns}
    return read_frame(content_of(path), path.name, {*keys, declared.target}, MOST, text={*keys, *text})


def _with_columns(frame: Frame, declared: Series) -> Series:
    """Spell the declared columns as the file does. Times in several columns are joined into one of `frame.cells`."""
    time, parts = frame.find(declared.time), declared.time_columns or tuple(declared.time.split(","))
    target, ids = frame.column(declared.target), tuple(dict.fromkeys(map(frame.column, declared.id)))
    known = [frame.column(it) for it in declared.known if not find_title([declared.time], it)]
    time_columns = declared.time_columns
    if time is None and len(parts) > 1:
        time_columns = tuple(map(frame.column, parts))
        time = declared.time if declared.time_columns else "_".join(time_columns)
        joined = join_times([frame.cells[it] for it in time_columns])
        frame.cells.insert(list(frame.cells).index(time_columns[0]), time, joined)
        for part in {*time_columns} - {*known, *ids, target}:
            del frame.cells[part]
    time = frame.column(time or declared.time)
    if target in (time, *time_columns, *ids, *known):
        raise InputError(f"{shown(target)} is what is forecast, so it is neither the time nor known ahead, nor an ID.")
    if time in ids:
        raise InputError(f"{shown(time)} is the time, so it is no ID.")
    ahead = tuple(dict.fromkeys(it for it in known if it not in (time, *ids)))
    found = {"time": time, "time_columns": time_columns, "id": ids, "target": target, "known": ahead}
    return declared.model_copy(update=found)


def _ids(cells: pd.Series) -> pd.Series:
    codes, texts = pd.factorize(cells)
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(list(texts))), cells.index)


def _text(cells: pd.Series) -> pd.Series:
    texts, codes = distinct(cells)
    return texts.astype(str).mask(texts.isin(BLANKS)).take(codes).set_axis(cells.index)


def _numbers_or_text(frame: Frame, title: str, decimal: str, is_numeric: bool) -> pd.Series:
    cells = frame.cells[title]
    trust_points = cells.dtype.kind in "if" or _are_points_decimal(frame, title)
    try:
        numbers = read_numbers(cells, frame.name, decimal, trust_points=trust_points)
    except NoNumberError as error:
        if is_numeric:
            raise
        if error.is_mostly_numbers:
            frame.notes.append(f"Read {shown(title)} as text, because row {error.row} has {shown(cells[error.row])}.")
        return _text(cells)
    refuse_first(frame.name, cells, numbers.abs() > LARGEST, f"is beyond {LARGEST:g}.")
    return numbers


def _are_points_decimal(frame: Frame, title: str) -> bool:
    """A workbook's numbers arrive with a point. So do those of a plain CSV file that shows one in every cell."""
    if frame.separator != ",":
        return frame.separator is None
    has_decimal_commas = any(
        re.fullmatch(r"-?\d+,(\d\d?|\d{4,})", str(it)) for it in frame.cells[:_SAMPLE].to_numpy().flat
    )
    return not has_decimal_commas and all("." in it or is_missing(it) for it in frame.cells[title].to_numpy())


def _without_repeats(rows: pd.DataFrame, is_repeat: pd.Series, series: Series, frame: Frame) -> pd.DataFrame:
    """Keep one row for each series and time, under the first one's number. `is_repeat` marks the later ones."""
    kept, how, repeats = rows[~is_repeat], series.repeats, count(int(is_repeat.sum()), "row")
    if not how:
        differs = is_repeat & ~rows[is_repeat | is_repeat.shift(-1, fill_value=False)].duplicated().reindex(
            rows.index, fill_value=True
        )
        if differs.any():
            problem = joined("appears twice, with different values. ", _advice_on_repeats(rows, differs, series))
            refuse_first(frame.name, frame.cells[series.time], differs, problem)
        frame.notes.append(f"Dropped {repeats} that appeared twice.")
        return kept
    frame.notes.append(f"Took the {how} where a time appeared more than once, which removed {repeats}.")
    if how == "last":
        return rows[~is_repeat.shift(-1, fill_value=False)].set_axis(kept.index)
    if how != "first":
        groups = rows.select_dtypes("float").groupby((~is_repeat).cumsum())
        # A price or a temperature does not add up, so only the target is summed.
        merged = groups.mean().where(groups.min() != groups.max(), groups.first())
        if how == "sum":
            merged[series.target] = groups[series.target].sum(min_count=1)
        kept = kept.assign(**{str(title): column.to_numpy() for title, column in merged.items()})
    return kept


def _advice_on_repeats(rows: pd.DataFrame, differs: pd.Series, series: Series) -> str:
    times = rows[series.time]
    advice = joined("declare what to take with ", option("--repeats", "first, last, mean or sum"), ".")
    if zone := zone_that_explains(times, differs, series):
        declared = option("--time-zone", zone)
        return joined("If the clocks went back, declare their zone, such as ", declared, ". Otherwise, ", advice)
    # A few times are enough to try the columns on.
    sample = rows[times.isin(times[differs].unique()[-20:])].drop_duplicates()
    sizes = (
        sample.drop(columns=[series.time, *series.id, series.target]).nunique(dropna=False).sort_values(kind="stable")
    )
    labels = [str(it) for it in sizes.index[sizes.between(2, len(sample) / 2)] if not _has_fractions(sample[it])][:8]
    if differs.mean() > 0.2 or (series.id and differs.sum() >= _REPEATS_OF_A_SERIES):
        for ids in (ids for size in (1, 2, 3) for ids in combinations(labels, size)):
            if not sample.duplicated([series.time, *series.id, *ids]).any():
                declared = option("--id", ",".join(str(it) for it in rows.columns if it in (*series.id, *ids)))
                return joined("The file seems to hold many series: declare ", declared, ". If it holds one, ", advice)
    return joined("Keep one row for each time, or ", advice)


def _has_fractions(column: pd.Series) -> bool:
    return column.dtype.kind == "f" and bool((column % 1 > 0).any())
