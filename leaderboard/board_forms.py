"""One board written out as JSON, CSV and pages, once for all its readers."""

import hashlib
import json
import threading
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flask import get_template_attribute

from grader.course.ranks.standings import Board, Contest, Ranking, Row
from grader.spreadsheet import csv_bytes
from leaderboard.pieces import Frame, Piece

_ROWS_A_PIECE = 40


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
    """One ranking's rows. Only the piece that holds the reader's own row is made for them."""

    def __init__(self, ranking: Ranking, final: bool) -> None:
        self.axis = Axis.of(ranking)
        self._final = final
        self._render = get_template_attribute("board/row.html", "table_row")
        self._places = {row.student_id: place for place, row in enumerate(ranking.rows)}
        rows = [self._render(row, self.axis, final, False) for row in ranking.rows]
        self._groups = [rows[start : start + _ROWS_A_PIECE] for start in range(0, len(rows), _ROWS_A_PIECE)]
        self._pieces = [Piece("".join(group)) for group in self._groups]
        self.digest = _digest(ranking.ranked, ranking.held, ranking.unscored, "".join(rows))

    def pieces(self, own: Row | None) -> list[Piece]:
        if own is None:
            return self._pieces
        at, place = divmod(self._places[own.student_id], _ROWS_A_PIECE)
        group = self._groups[at].copy()
        group[place] = self._render(own, self.axis, self._final, True)
        return [*self._pieces[:at], Piece("".join(group), zlib.Z_BEST_SPEED), *self._pieces[at + 1 :]]


class Forms:
    def __init__(self, board: Board) -> None:
        self.board = board
        self._tables: dict[Contest, Table] = {}
        self._rendering = threading.Lock()
        self._frames: dict[tuple[str, Contest, bool], Frame] = {}
        shown = ("title", "simulated", "final", "days", "first_minute", "students", "waiting")
        self._about = {name: getattr(board, name) for name in shown}

    def table(self, contest: Contest) -> Table:
        if contest not in self._tables:
            with self._rendering:
                if contest not in self._tables:
                    self._tables[contest] = Table(self.board.rankings[contest], self.board.final)
        return self._tables[contest]

    def frame(self, template: str, contest: Contest, published: bool) -> Frame:
        if (key := (template, contest, published)) not in self._frames:
            ranking, axis = self.board.rankings[contest], self.table(contest).axis
            self._frames[key] = Frame(
                template, board=self.board, contest=contest, ranking=ranking, axis=axis, published=published
            )
        return self._frames[key]

    def page_tag(self, contest: Contest, *particulars: object) -> str:
        return _digest(self._about, contest, self.table(contest).digest, *particulars)

    @cached_property
    def data_tag(self) -> str:
        return _digest(self.json.plain)

    @cached_property
    def json(self) -> Piece:
        rankings = {
            contest: {
                "ranked": ranking.ranked,
                "held": ranking.held,
                "unscored": ranking.unscored,
                "rows": [self._fields(row) for row in ranking.rows],
            }
            for contest, ranking in self.board.rankings.items()
        }
        return Piece(json.dumps(self._about | {"rankings": rankings}))

    @cached_property
    def csv(self) -> Piece:
        records = [
            {"ranking": contest} | self._fields(row)
            for contest, ranking in self.board.rankings.items()
            for row in ranking.rows
        ]
        return Piece(csv_bytes([list(records[0]), *(list(record.values()) for record in records)]))

    def _fields(self, row: Row) -> dict[str, Any]:
        """Named one by one, so that nothing added to a row becomes public by itself."""
        fields = {
            "rank": row.rank,
            "name": row.name,
            "role": row.role,
            "mse": row.mse,
            "ratio": _shown(row.ratio),
            "ratio_low": _shown(row.interval[0]),
            "ratio_high": _shown(row.interval[1]),
            "tied_with_leader": row.tied_with_leader,
            "coverage": _shown(row.coverage),
        }
        return fields | ({"public_rank": row.public_rank, "move": row.move} if self.board.final else {})


def _digest(*shown: object) -> str:
    return hashlib.sha256(repr(shown).encode()).hexdigest()


def _shown(figure: float) -> float:
    """Further digits would tell a reader nothing, except about the hidden prices."""
    return float(f"{figure:.6g}")
