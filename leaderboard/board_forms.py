"""One board written out as JSON, CSV and table rows, once for all its readers."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flask import get_template_attribute
from markupsafe import Markup

from grader.course.ranks.standings import Board, Contest, Ranking, Row
from grader.spreadsheet import csv_bytes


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


class Forms:
    def __init__(self, board: Board) -> None:
        self.board = board
        self.axes = {contest: Axis.of(ranking) for contest, ranking in board.rankings.items()}
        self._rows: dict[Contest, list[Markup]] = {}

    @cached_property
    def json(self) -> bytes:
        board = self.board
        rankings = {
            contest: {
                "ranked": ranking.ranked,
                "held": ranking.held,
                "unscored": ranking.unscored,
                "rows": [self._fields(row) for row in ranking.rows],
            }
            for contest, ranking in board.rankings.items()
        }
        about = ("title", "simulated", "final", "days", "first_minute", "students", "waiting")
        return json.dumps({name: getattr(board, name) for name in about} | {"rankings": rankings}).encode()

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.json).hexdigest()

    @cached_property
    def csv(self) -> bytes:
        records = [
            {"ranking": contest} | self._fields(row)
            for contest, ranking in self.board.rankings.items()
            for row in ranking.rows
        ]
        return csv_bytes([list(records[0]), *(list(record.values()) for record in records)])

    def rows(self, contest: Contest, own: Row | None) -> Markup:
        """Only the reader's own row is rendered for them."""
        render = get_template_attribute("board/row.html", "table_row")
        rows, axis, final = self.board.rankings[contest].rows, self.axes[contest], self.board.final
        if contest not in self._rows:
            self._rows[contest] = [render(row, axis, final, False) for row in rows]
        pairs = zip(rows, self._rows[contest], strict=True)
        return Markup().join(render(row, axis, final, True) if row is own else shared for row, shared in pairs)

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


def _shown(figure: float) -> float:
    """Further digits would tell a reader nothing, except about the hidden prices."""
    return float(f"{figure:.6g}")
