"""One board written out as JSON, CSV and pages, once for all its readers."""

import gzip
import hashlib
import json
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from flask import get_template_attribute
from markupsafe import Markup

from grader.course.ranks.boards import Board
from grader.course.ranks.ranking import Contest, Ranking, Row
from grader.files.sheet_writing import csv_bytes

ROWS = Markup("<!-- rows -->")
"""Holds their place in a page. No user's text can spell it, as that is escaped."""
_ABOUT = ("title", "simulated", "final", "students", "waiting")


class Standing(StrEnum):
    """Of the course's results."""

    UNPUBLISHED = "unpublished"
    PROVISIONAL = "provisional"
    FINAL = "final"


@dataclass(frozen=True)
class Body:
    plain: bytes

    @cached_property
    def gzipped(self) -> bytes:
        return gzip.compress(self.plain, compresslevel=1, mtime=0)

    @cached_property
    def tag(self) -> str:
        return hashlib.sha256(self.plain).hexdigest()


@dataclass(frozen=True)
class Axis:
    """The ratios that the interval graphic spans. It is fitted to the front of the field, where the gaps are small."""

    low: float
    high: float

    @classmethod
    def of(cls, ranking: Ranking) -> "Axis":
        rows = ranking.rows
        middle = min(rows[len(rows) * 2 // 3].interval[1], 1.25)
        low = min(0.99, *(row.interval[0] for row in rows))
        return cls(low, max(1.01, middle, *(min(row.interval[1], 2) for row in rows if row.tied_with_leader)))

    def x(self, ratio: float) -> str:
        """A ratio past the end is drawn at the edge."""
        return f"{min(3 + 90 * (ratio - self.low) / (self.high - self.low), 100):.1f}%"


class Table:
    """One ranking's rows. Only the reader's own row is rendered for them."""

    def __init__(self, board: Board, contest: Contest, standing: Standing) -> None:
        self.board, self.standing, self.ranking = board, standing, board.rankings[contest]
        self.axis = Axis.of(self.ranking)
        self._render = get_template_attribute("board/row.html", "table_row")
        self._rows: list[bytes] = [self._render(row, self, False).encode() for row in self.ranking.rows]
        counts = self.ranking.ranked, self.ranking.held, self.ranking.unscored
        around = _about(board), board.words, board.part, board.points_by, board.kinds
        self.tag = Body(repr((around, contest, standing, counts, self._rows)).encode()).tag
        self.shared_pages: dict[str, Body] = {}
        """By template, as everyone sees them who is not signed in."""

    def within(self, page: str, own: Row | None) -> Body:
        """The rows are most of a page, and a template would copy them again at each of its levels."""
        before, place, after = page.encode().partition(ROWS.encode())
        rows = (
            self._render(row, self, True).encode() if row is own else written
            for row, written in zip(self.ranking.rows, self._rows, strict=True)
        )
        return Body(b"".join((before, *rows, after)) if place else before)


def as_json(board: Board) -> Body:
    rankings = {
        contest: {
            "ranked": ranking.ranked,
            "held": ranking.held,
            "unscored": ranking.unscored,
            "rows": [_fields(row, board) for row in ranking.rows],
        }
        for contest, ranking in board.rankings.items()
    }
    return Body(json.dumps(_about(board) | {"rankings": rankings}).encode())


def as_csv(board: Board) -> Body:
    records = [
        {"ranking": contest} | _fields(row, board)
        for contest, ranking in board.rankings.items()
        for row in ranking.rows
    ]
    return Body(csv_bytes([list(records[0]), *(list(record.values()) for record in records)]))


def _about(board: Board) -> dict[str, Any]:
    scored = {"metric": board.metric.name, f"{board.words.period}s": board.periods, "first_minute": board.first_minute}
    return {name: getattr(board, name) for name in _ABOUT} | {name: it for name, it in scored.items() if it is not None}


def _fields(row: Row, board: Board) -> dict[str, Any]:
    """Named one by one, so that nothing added to a row becomes public by itself."""
    fields = {
        "rank": row.rank,
        "name": row.name,
        "role": row.role,
        board.metric.name: row.error,
        "ratio": _shown(row.ratio),
        "ratio_low": _shown(row.interval[0]),
        "ratio_high": _shown(row.interval[1]),
        "tied_with_leader": row.tied_with_leader,
        "coverage": _shown(row.coverage),
    }
    return fields | ({"public_rank": row.public_rank, "move": row.move} if board.final else {})


def _shown(figure: float) -> float:
    """Further digits would tell a reader nothing, except about the hidden data."""
    return float(f"{figure:.6g}")
