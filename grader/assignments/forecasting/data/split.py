"""Cuts a user's series into the files of an assignment: training, context, public and private."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from grader.assignments.forecasting.config import Series
from grader.assignments.forecasting.data.gaps import fill_from_calendar, fill_hidden_known
from grader.assignments.forecasting.data.panel import Part, first_rows, owners_of, spelled, times_ahead
from grader.assignments.forecasting.data.series_file import FILLED, MOST, read_series
from grader.assignments.forecasting.data.step import TimeStep
from grader.assignments.forecasting.data.stored import FEWEST_TRAINING_ROWS, with_sorted_ids, written
from grader.errors import InputError, joined, option
from grader.scoring.steps import Integers
from grader.tables.cells import refuse_first
from grader.tables.numbers import EXACT_UP_TO
from grader.wording.plural import count, listed
from grader.wording.quoting import shown


@dataclass(frozen=True)
class SplitFiles:
    series: Series
    contents: list[bytes]
    notes: list[str]
    usual_length: int = 0
    """The median series has so many training rows."""
    first_private: object = None
    """The private rows begin at this time."""


def split_file(path: Path, declared: Series, public: int, private: int) -> SplitFiles:
    """`public` and `private` count steps, or series where whole series are hidden."""
    reading = read_series(path, declared)
    series, notes = reading.series, reading.notes
    layout = _Layout(reading.rows, series, path.name, notes)
    if series.split == "series":
        layout.hide_series(public, private)
    elif series.split == "own-ends":
        layout.hide_own_ends(public, private)
    else:
        layout.hide_last_steps(public, private)
    rows, owners, parts = layout.on_every_step()
    is_training = parts == Part.TRAINING
    fewest = max(FEWEST_TRAINING_ROWS, 1 if series.one_origin else series.horizon)
    if is_training.sum() < fewest:
        advice = "Hide fewer rows" if fewest == FEWEST_TRAINING_ROWS else "Hide fewer rows, or shorten the horizon"
        raise InputError(
            f"{path.name} has {count(len(rows), 'row')}. Hiding {(~is_training).sum():,} leaves fewer than the "
            f"{fewest:,} that training needs. {advice}."
        )
    if empty := [column for column in rows.columns if rows[column].isna()[is_training].all()]:
        if needed := set(empty) & set(series.known):
            raise InputError(f"{path.name}: the column {listed(map(shown, needed))} is blank in every training row.")
        notes.append(f"Left out the columns that are blank in every training row: {listed(map(shown, empty))}.")
    rows = rows.drop(columns=empty)
    is_inserted = rows.drop(columns=list(series.keys)).isna().all(axis=1)[is_training]
    rows = fill_from_calendar(rows, series, owners, is_training)
    training = _for_students(rows, is_training, is_inserted, series, notes)
    hidden = fill_hidden_known(rows[~is_training], training, series, notes)
    pieces = [training, *(hidden[parts[~is_training] == part] for part in list(Part)[1:])]
    lengths = np.bincount(owners[is_training])
    contents = [written(piece, training, series) for piece in pieces]
    return SplitFiles(series, contents, notes, int(np.median(lengths[lengths > 0])), pieces[-1][series.time].min())


def _for_students(
    rows: pd.DataFrame, is_training: np.ndarray, is_inserted: pd.Series, series: Series, notes: list[str]
) -> pd.DataFrame:
    """Return the training rows, with their gaps filled and marked."""
    training = rows[is_training].copy(deep=False)
    is_missing = training[series.target].isna()
    for column in rows.columns.drop(list(series.keys)):
        is_complete = not (training[column].isna() & ~is_inserted).any()
        # A known column says what holds at its own time, so the row before cannot stand in.
        if column == series.target or (is_complete and column not in series.known):
            training[column] = training[column].ffill()
        # Values that are yet to come may have fractions.
        is_settled = series.split != "live" or column in series.known
        if is_settled and rows[column].dtype.kind == "f" and not training[column].hasnans and _is_whole(rows[column]):
            training[column] = training[column].astype(np.int64)
    if blank := [name for name in series.known if training[name][is_inserted].hasnans]:
        notes.append(
            f"Inserted rows have blanks in {listed(map(shown, blank))}, because their times do not tell the values. "
            "Students' code must handle that. To avoid it, add those rows to your file, with a blank target."
        )
    if is_missing.any():
        training[FILLED] = is_missing.astype(np.int64)
    return training


class _Layout:
    """Says from which step to which each series runs, and how many of its last steps are public and private."""

    def __init__(self, rows: pd.DataFrame, series: Series, name: str, notes: list[str]) -> None:
        self._series, self._name, self._notes, self._step = series, name, notes, TimeStep.named(series.step)
        self._rows = rows = rows.assign(**{column: with_sorted_ids(rows[column]) for column in series.id})
        self._times, self._owners = pd.Index(rows[series.time]), owners_of(rows, series)
        self._places = self._step.places(self._times, self._times.min())
        self._observed = observed = np.flatnonzero(rows[series.target].notna())
        if not observed.size:
            raise InputError(f"{name} has no number in the column {shown(series.target)}.")
        # Each series that has a value gets a line, in the order of the file.
        starts = first_rows(self._owners[observed])
        first_seen, last_seen = observed[starts], observed[np.append(starts[1:], len(observed)) - 1]
        self._plan = pd.DataFrame(
            {"first": self._places[first_seen], "last": self._places[last_seen], "public": 0, "private": 0},
            index=self._owners[first_seen],
        ).assign(row=first_seen, is_trained=True)

    def hide_last_steps(self, public: int, private: int) -> None:
        advice = joined("Declare ", option("--own-ends"), ".")
        problem = joined(f"is out of step with the other series, which are one {self._step.noun} apart. ", advice)
        refuse_first(self._name, self._rows[self._series.time], self._places != self._places.round(), problem)
        plan, last, is_live = self._plan, self._plan["last"].max(), self._series.split == "live"
        end = last + private if is_live else last
        start = end - public - private + 1
        is_forecast = plan.index.isin(self._owners[self._places == last]) if is_live else plan["last"] >= start
        plan.loc[is_forecast, ["last", "public", "private"]] = end, public, private
        is_late = plan["first"] >= start
        if is_late[is_forecast].all():
            hidden = count(public if is_live else public + private, self._step.noun)
            raise InputError(
                f"{self._name}: hiding the last {hidden} leaves no earlier row to forecast them from. Hide fewer rows."
            )
        # In a live contest, a series may end among the public steps. It must not tell of those in training.
        plan["last"] = plan["last"].where(is_forecast, plan["last"].clip(upper=start - 1))
        too_soon = "before the last time" if is_live else "before the hidden rows"
        self._note(~is_forecast & ~is_late, f"are for training only, since they end {too_soon}")
        self._note(is_late, "were left out, since they start within the hidden rows")
        self._plan = plan[~is_late]

    def hide_own_ends(self, public: int, private: int) -> None:
        is_long = (self._plan["last"] - self._plan["first"]).round() >= public + private
        if not is_long.any():
            raise InputError(f"No series in {self._name} has more than {public + private:,} rows. Hide fewer rows.")
        self._plan.loc[is_long, ["public", "private"]] = public, private
        self._note(~is_long, "are for training only, since they are no longer than the hidden rows")

    def hide_series(self, public: int, private: int) -> None:
        plan, horizon = self._plan, self._series.horizon
        if (trained := len(plan) - public - private) < 1:
            raise InputError(f"{self._name} has {len(plan):,} series. Hide fewer, so that some are left to train on.")
        plan["is_trained"] = np.arange(len(plan)) < trained
        plan.loc[plan.index[trained : trained + public], "public"] = horizon
        plan.loc[plan.index[trained + public :], "private"] = horizon
        is_short = ~plan["is_trained"] & ((plan["last"] - plan["first"]).round() < horizon)
        if is_short.any():
            raise InputError(
                f"A hidden series needs over {horizon} rows, the horizon. These have not: {self._names(is_short)}. "
                "Move them up in the file, or shorten the horizon."
            )

    def on_every_step(self) -> tuple[pd.DataFrame, Integers, np.ndarray]:
        """Return a row for each series and step, sorted by ID and time, with its series' number and its part."""
        plan, series = self._plan.sort_index(), self._series
        lengths = (plan["last"] - plan["first"]).round().to_numpy(np.int64) + 1
        self._require_dense(int(lengths.sum()), int(plan["private"].sum()) if series.split == "live" else 0)
        owners, ends = np.repeat(np.arange(len(plan)), lengths), lengths.cumsum()
        positions = np.arange(len(owners)) - (ends - lengths)[owners]

        lines = plan.index.get_indexer(pd.RangeIndex(self._owners.max() + 1))[self._owners]
        at = (self._places - plan["first"].to_numpy()[lines]).round().astype(np.int64)
        is_kept = (lines >= 0) & (at >= 0) & (at < lengths[lines])
        sources = np.full(len(owners), -1)
        sources[((ends - lengths)[lines] + at)[is_kept]] = np.flatnonzero(is_kept)
        if outside := int((~is_kept & self._rows[series.target].isna()).sum()):
            self._notes.append(f"Dropped {count(outside, 'row')} without a target at the start or the end.")

        is_new, firsts = sources < 0, plan["row"].to_numpy()[owners]
        rows = self._rows.take(np.where(is_new, firsts, sources)).reset_index(drop=True)
        if is_new.any():
            rows.loc[is_new, rows.columns.drop(list(series.keys))] = np.nan
            rows.loc[is_new, series.time] = times_ahead(self._step, self._times, firsts[is_new], positions[is_new])

        from_end = lengths[owners] - positions
        parts = np.where(plan["is_trained"], Part.TRAINING, Part.CONTEXT).astype(np.int8)[owners]
        parts[from_end <= (plan["public"] + plan["private"]).to_numpy()[owners]] = Part.PUBLIC
        parts[from_end <= plan["private"].to_numpy()[owners]] = Part.PRIVATE
        is_to_come = (parts == Part.PRIVATE) & (series.split == "live")
        if missing := int((rows[series.target].isna() & ~is_to_come).sum()):
            self._notes.append(
                f"Filled {count(missing, 'missing target')} from the row before. None of them is scored."
            )
        return rows, owners, parts

    def _require_dense(self, length: int, to_come: int) -> None:
        observed = self._observed
        if length - to_come <= 2 * len(observed) and length <= MOST.rows:
            return
        widest = int((np.diff(self._places[observed]) * (np.diff(self._owners[observed]) == 0)).argmax())
        start, end = spelled(self._times[observed[widest : widest + 2]])
        raise InputError(
            f"{self._name} has a target for {len(observed):,} of its {count(length, self._step.noun)}. It needs one "
            f"for half, and may have {MOST.rows:,} rows at most. The longest gap is from {start} to {end}."
        )

    def _note(self, which: pd.Series, fate: str) -> None:
        if which.any():
            self._notes.append(f"These series {fate} ({which.sum():,}): {self._names(which)}.")

    def _names(self, which: pd.Series) -> str:
        ids = self._rows[list(self._series.id)].take(self._plan["row"][which].to_numpy())
        return listed(shown(" ".join(map(str, own))) for own in ids.to_numpy(object))


def _is_whole(numbers: pd.Series) -> bool:
    return bool((numbers.isna() | ((numbers == numbers.round()) & (numbers.abs() < EXACT_UP_TO))).all())
