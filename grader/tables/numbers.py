"""Reads a column of numbers, with either decimal mark and with any usual sign for a missing value."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from grader.errors import InputError, joined, option
from grader.tables.cells import about_first, distinct, refuse_first

MISSING = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", ".", "..", "-", "–", "—", "?"})
"""These cells, in any letter case, say that there is no number."""
_CURRENCY = r"(?:US\$|USD|[$€£])"
NUMBER = {
    mark: re.compile(
        rf"(?P<before>{_CURRENCY}\s*)?(?=[+\N{{MINUS SIGN}}-]?[{mark}]?\d)"
        rf"(?P<whole>[+\N{{MINUS SIGN}}-]?(?:\d*|[1-9]\d{{0,2}}(?:[{group}'\s]\d{{3}})+))(?:[{mark}](?P<decimals>\d*))?"
        rf"(?P<exponent>[eE][+-]?\d+)?(?P<after>\s*{_CURRENCY})?"
    )
    for mark, group in (".,", ",.")
}
"""Each decimal mark has its pattern of a number."""
EXACT_UP_TO = 2**53
"""A float holds every whole number up to this."""
_SAMPLE = 1000


class NoNumberError(InputError):
    def __init__(self, message: str, is_mostly_numbers: bool, row: int) -> None:
        super().__init__(message)
        self.is_mostly_numbers = is_mostly_numbers
        self.row = row


def read_numbers(cells: pd.Series, name: str, decimal: str | None = None, *, trust_points: bool = True) -> pd.Series:
    """Return a column of `Frame.cells` as exact, finite floats, with NaN where a cell says that it is missing.

    `name` is the file's, for the InputError that names the first bad row. Where both decimal marks suit the whole
    column, as with 1,295 and 794, `decimal` settles it. It is "" if the user could have given --decimal and did not,
    and None if they have no such option. With `trust_points`, a column such as 1.295 and 794 is not in doubt.
    """
    if cells.dtype.kind in "if":
        return cells.astype(np.float64)
    sample = cells.iloc[:: 1 + len(cells) // _SAMPLE]
    texts, codes = distinct(cells) if 2 * sample.nunique() < len(sample) else (cells, None)
    numbers = _plain_numbers(texts.to_numpy(object))
    is_in_doubt = decimal == "," or not (decimal or trust_points)
    if numbers is None or (is_in_doubt and _may_be_thousands(texts.to_numpy(object))):
        texts, codes = distinct(cells)
        mark = decimal_mark(texts, name, decimal, trust_points)
        numbers = np.array([_number(NUMBER[mark].fullmatch(text)) for text in texts], np.float64)
        refuse_first(name, texts, np.isinf(numbers), "is too large.")
    return pd.Series(numbers if codes is None else numbers[codes], cells.index, name=cells.name)


def decimal_mark(texts: pd.Series, name: str, decimal: str | None = None, trust_points: bool = True) -> str:
    """Return the mark with which all these trimmed cells are numbers or missing."""
    texts = texts[~texts.str.lower().isin(MISSING)]
    misfits = {mark: np.array([not it.fullmatch(text) for text in texts], bool) for mark, it in NUMBER.items()}
    mark, other = sorted(misfits, key=lambda it: misfits[it].sum())
    if (bad := misfits[mark]).any():
        problem = f"is no number like 113{mark}83. Correct it, or leave the cell empty if the value is missing."
        raise NoNumberError(about_first(name, texts, bad, problem), bad.mean() < 0.5, texts.index[bad][0])
    if misfits[other].any():
        return mark
    if not decimal:
        how = option("--decimal", '"," or "."')
        advice: str = joined("Declare the decimal mark, as ", how, " (for new hidden rows, set series.decimal).")
        if decimal is None:
            advice = "Save the numbers with a decimal point, and with no mark between the thousands."
        unclear = texts.str.contains("," if trust_points else "[,.]")
        refuse_first(name, texts, unclear, joined("may hold decimals or thousands. ", advice))
    return decimal or "."


def is_missing(text: str) -> bool:
    return text.strip().lower() in MISSING


def _plain_numbers(texts: NDArray[np.object_]) -> NDArray[np.float64] | None:
    """Read numbers as programs write them, without a pattern. Return None if any cell needs a closer look."""
    try:
        numbers = texts.astype(np.float64)
    except ValueError:
        blank = pd.Series(texts, dtype=object).isin([*MISSING, *map(str.upper, MISSING)]).to_numpy()
        try:
            numbers = np.where(blank, "nan", texts).astype(np.float64)
        except ValueError:
            return None
    # Python also takes "inf" and "1_000" for numbers.
    return None if np.isinf(numbers).any() or "_" in "".join(texts.tolist()) else numbers


def _may_be_thousands(texts: NDArray[np.object_]) -> bool:
    pointed = (text.strip() for text in texts if "." in text and not is_missing(text))
    return "." in "".join(texts.tolist()) and all(map(NUMBER[","].fullmatch, pointed))


def _number(match: re.Match[str] | None) -> float:
    if match is None:
        return np.nan
    whole = re.sub(r"[^\d-]", "", match["whole"].replace("\N{MINUS SIGN}", "-"))
    return float(f"{whole}.{match['decimals'] or 0}{match['exponent'] or ''}")
