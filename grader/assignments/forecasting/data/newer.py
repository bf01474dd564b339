"""Takes hidden rows from a newer file. The training rows stay, and so does the set of series that are forecast."""

from pathlib import Path

import numpy as np
import pandas as pd

from grader.assignments.forecasting.data.gaps import fill_from_calendar, fill_hidden_known
from grader.assignments.forecasting.data.panel import Panel, Part, spelled, times_ahead
from grader.assignments.forecasting.data.series_file import MOST, read_series
from grader.assignments.forecasting.data.split import SplitFiles
from grader.assignments.forecasting.data.stored import conformed, hidden_file, written
from grader.errors import InputError
from grader.scoring.steps import Integers
from grader.tables.cells import refuse_first
from grader.tables.frames import Frame
from grader.wording.plural import count


def split_newer(panel: Panel, path: Path, public: int, private: int) -> SplitFiles:
    """Hide the file's last steps. Those between them and the training rows are context."""
    if min(public, private) < 0 or public + private < 1:
        raise InputError("Hide at least one row.")
    rows, from_end, notes = _following(panel, Part.TRAINING, path, public + private)
    parts = rows[from_end > public + private], rows[(from_end <= public + private) & (from_end > private)]
    return _files(panel, [*parts, rows[from_end <= private]], notes)


def split_added(panel: Panel, path: Path, added: int) -> SplitFiles:
    """Let the steps that come next join the private ones."""
    rows, from_end, notes = _following(panel, Part.PRIVATE, path, added)
    unused = int(from_end.max()) - added
    rows = rows[from_end > unused]
    if rows[panel.series.target].isna().all():
        raise InputError(
            f"{path.name} does not follow on from the last hidden row, {spelled(panel.times.sort_values()[-1:])[0]}. "
            "Give the rows that come next, or replace the hidden data."
        )
    if unused:
        notes.append(f"Left {count(unused, 'later row')} unused.")
    private = pd.concat([panel.raw[panel.parts == Part.PRIVATE], rows])
    private = private.sort_values(list(panel.series.keys), kind="stable")
    contents = [hidden_file(panel, Part.CONTEXT), hidden_file(panel, Part.PUBLIC)]
    return SplitFiles(panel.series, [*contents, written(private, panel.rows, panel.series)], notes)


def with_values(panel: Panel, path: Path) -> SplitFiles:
    """Take the file's values for the rows that are hidden now. What students were given of those rows stays."""
    series = panel.series
    new, notes = _read(panel, path, needs_every_column=False)
    is_hidden = panel.parts >= Part.PUBLIC
    hidden = panel.raw[is_hidden].copy()
    found = _looked_up(panel, hidden, new)
    if found[series.target].isna().all():
        first = panel.label(int(is_hidden.argmax()))
        raise InputError(f"{path.name} has no value for any hidden row, such as {first}.")
    for column in found.columns.drop([*series.keys, *series.known]):
        hidden[column] = found[column].combine_first(hidden[column])
    if missing := int(hidden[series.target].isna().sum()):
        notes.append(f"{missing:,} of the {count(len(hidden), 'hidden row')} have no value, and are not scored.")
    pieces = [hidden[panel.parts[is_hidden] == part] for part in (Part.PUBLIC, Part.PRIVATE)]
    return _files(panel, [panel.raw[panel.parts == Part.CONTEXT], *pieces], notes)


def _files(panel: Panel, pieces: list[pd.DataFrame], notes: list[str]) -> SplitFiles:
    return SplitFiles(panel.series, [written(piece, panel.rows, panel.series) for piece in pieces], notes)


def _following(panel: Panel, settled: Part, path: Path, fewest: int) -> tuple[pd.DataFrame, Integers, list[str]]:
    """Return the rows after that part, and how far each is from the end. Before the file starts, our own stand in."""
    series, is_settled = panel.series, panel.parts <= settled
    new, notes = _read(panel, path, needs_every_column=True)
    old = panel.raw[is_settled]
    before = _looked_up(panel, old, new)[series.target]
    if differ := int(
        (before.notna() & old[series.target].notna() & ~np.isclose(before, old[series.target], atol=0)).sum()
    ):
        notes.append(f"The file differs from the assignment in {count(differ, 'earlier row')}. The assignment's stay.")

    owners = np.unique(panel.owners[panel.parts >= Part.PUBLIC])
    lasts = panel.firsts[owners] + np.bincount(panel.owners[is_settled])[owners] - 1
    places = panel.step.places(new[series.time], panel.times[lasts[0]])
    problem = f"is out of step with the training rows, which are one {panel.step.noun} apart."
    refuse_first(path.name, new[series.time], (places > 0) & (places != places.round()), problem)
    length = int(places[new[series.target].notna()].max(initial=0))
    last = spelled(panel.times[lasts[:1]])[0]
    if length < fewest:
        raise InputError(f"{path.name} has {count(length, 'row')} after {last}, and needs {fewest:,}.")
    if len(old) + length * len(owners) > min(2 * (len(panel.raw) + len(new)), MOST.rows):
        raise InputError(f"{path.name} leaves too long a gap after {last}. At least half of the rows need a target.")

    sources, ahead = np.repeat(lasts, length), np.tile(np.arange(1, length + 1), len(owners))
    rows = panel.raw[list(series.keys)].take(sources).reset_index(drop=True)
    rows[series.time] = times_ahead(panel.step, panel.times, sources, ahead)
    own = panel.raw[~is_settled & (panel.times < new[series.time][places > 0].min())]
    rows = _looked_up(panel, rows, pd.concat([own, new[places > 0]]))
    if missing := int(rows[series.target].isna().sum()):
        notes.append(f"Filled {count(missing, 'missing target')} from the row before. None of them is scored.")

    whole = pd.concat([old, rows], ignore_index=True)
    is_training = np.append(panel.parts[is_settled] == Part.TRAINING, np.zeros(len(rows), bool))
    whole = fill_from_calendar(whole, series, np.append(panel.owners[is_settled], panel.owners[sources]), is_training)
    training = panel.rows[panel.parts == Part.TRAINING]
    return fill_hidden_known(whole[len(old) :], training, series, notes), length + 1 - ahead, notes


def _read(panel: Panel, path: Path, needs_every_column: bool) -> tuple[pd.DataFrame, list[str]]:
    """Return the file's rows under the training file's titles and types."""
    series, training = panel.series, panel.rows[panel.raw.columns][:0]
    others = training.drop(columns=list(series.keys))
    numeric = list(others.select_dtypes("number").columns)
    reading = read_series(path, series.model_copy(update={"known": ()}), numeric, list(others.columns.drop(numeric)))
    if reading.series.utc_offset != series.utc_offset:
        raise InputError(f"{path.name} has offsets from UTC, and the stored times have none. Set series.utc_offset.")
    frame = Frame(path.name, reading.rows, None, [])
    titles = {frame.column(it): it for it in training.columns if needs_every_column or frame.find(it)}
    new = reading.rows[list(titles)].rename(columns=titles).reindex(columns=training.columns)
    for column in training.select_dtypes("bool").columns:
        new[column] = new[column].map(lambda it: {"true": True, "false": False}.get(str(it).lower(), it))
    return conformed(new, training, path.name), reading.notes


def _looked_up(panel: Panel, wanted: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Return `wanted` with the other columns as `rows` have them at the same IDs and step, or else blank."""
    series = panel.series

    def keys(frame: pd.DataFrame) -> pd.MultiIndex:
        ids = [frame[column].astype("category").cat.rename_categories(str) for column in series.id]
        return pd.MultiIndex.from_arrays([*ids, panel.step.places(frame[series.time], panel.times[0]).round(6)])

    found = rows.drop(columns=list(series.keys)).reset_index(drop=True).reindex(keys(rows).get_indexer(keys(wanted)))
    return pd.concat([wanted[list(series.keys)], found.set_axis(wanted.index)], axis=1)[list(panel.raw.columns)]
