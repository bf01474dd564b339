"""Reads and writes the files that hold prices: the TA's, the training file, and the grader's own."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from grader.assignments.homework.names import MINUTES_A_DAY
from grader.assignments.homework.prices.bars import read_bars
from grader.assignments.homework.prices.days import Day, TrainingFile
from grader.assignments.homework.prices.indexed import read_indexed
from grader.assignments.homework.prices.sessions import TradingDays, to_day, traded_days, whole_days
from grader.assignments.homework.prices.table import HEADER, MAX_MB, PriceTable, read_table
from grader.assignments.task import UNDECLARED, Declared
from grader.errors import InputError, Message, joined
from grader.wording.plural import listed
from grader.wording.quoting import shown


def load(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_MB * 2**20 + 1)  # Enough for the readers to refuse a larger one.
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the path of a price file.") from error


def read_any(content: bytes, name: str, declared: Declared = UNDECLARED) -> TradingDays:
    """Read the whole trading days of any price file."""
    table = read_table(content, name, declared)
    _require_rows(table)
    reading = traded_days(*(read_indexed(table) if "minute" in table.columns else read_bars(table)))
    kept = {column for role, column in table.columns.items() if role not in ("open", "volume")}
    if dropped := [shown(title) for column, title in enumerate(table.sheet.titles) if title and column not in kept]:
        price = shown(table.sheet.titles[table.columns["price"]])
        note = f"{name}: took the prices from {price}, and dropped {listed(dropped, len(dropped))}."
        return replace(reading, notes=(*reading.notes, note))
    return reading


def read_kept(content: bytes, name: str) -> TradingDays:
    """Read a training file, which students hold with any filler days."""
    return whole_days(*read_indexed(read_table(content, name)))


def read_training(content: bytes, name: str = "the training file") -> TrainingFile:
    from grader.assignments.homework.prices.spelling import Spelling  # It imports pandas.

    table = read_table(content, name)
    if table.sheet.worksheet is not None or not table.sheet.encoding.startswith("utf-8"):
        raise InputError(f'{name} is not UTF-8 text, which students\' code expects. Save it as "CSV UTF-8".')
    _require_index(table)
    _require_rows(table)
    sessions, notes = read_indexed(table)
    if (is_early := table.times.values < table.times.values.shift()).any():
        row = int(is_early.argmax())
        raise table.error(
            row,
            f"{shown(table.cells('time')[row])} is earlier than the row above. Students' code gets hidden days "
            "oldest first, so hand out a training file that is sorted oldest first too.",
        )
    reading = whole_days(sessions, notes)
    if not reading.days:
        day, reason = next(iter(reading.dropped.items()))
        raise InputError(f"{name} has no full day ({day}: {reason}). A day has {MINUTES_A_DAY} rows, one a minute.")
    return TrainingFile(content, reading.days, Spelling(table, [session.start.date() for session in sessions]))


def write_days(days: Sequence[Day]) -> bytes:
    return _write(days, with_filled=any(day.filled.any() for day in days))


def write_training(days: Sequence[Day]) -> TrainingFile:
    """Students get the homework's three columns and no other, so filled minutes go unmarked."""
    return read_training(_write(days, with_filled=False))


def read_days(content: bytes, name: str) -> tuple[Day, ...]:
    """Read what `write_days` wrote. A lost row is an error here: filling it would change scores unnoticed."""
    table = read_table(content, name)
    _require_index(table)
    if not table.rows:
        return ()
    sessions, _ = read_indexed(table)
    for session in sessions:
        if missing := set(range(MINUTES_A_DAY)) - session.prices.keys():
            raise InputError(
                f"{name} has no price for minute {min(missing)} of the day that starts at {session.start}. "
                "Restore that row, or repeat the price before it with 1 in a column named filled."
            )
    return tuple(to_day(session) for session in sorted(sessions, key=lambda session: session.start))


def _write(days: Sequence[Day], with_filled: bool) -> bytes:
    lines = [f"{HEADER},filled" if with_filled else HEADER]
    for day in days:
        for minute, (price, filled) in enumerate(zip(day.prices.tolist(), day.filled.tolist(), strict=True)):
            time = (day.start + timedelta(minutes=minute)).isoformat(" ", "seconds")
            line = f"{time},{minute},{price!r}"
            lines.append(f"{line},{filled:d}" if with_filled else line)
    return ("\n".join(lines) + "\n").encode()


def _require_index(table: PriceTable) -> None:
    if "minute" not in table.columns:
        columns = shown(",".join(table.sheet.titles))
        problem = f"{table.sheet.name} has the columns {columns}, and this file must have the homework's: {HEADER}. "
        raise InputError(joined(problem, Message.of("vendors-export")))


def _require_rows(table: PriceTable) -> None:
    if not table.rows:
        raise InputError(f"{table.sheet.name} has a header and no prices. It needs a row for each minute.")
