"""Where to look in a report."""

from dataclasses import dataclass
from typing import Literal

from grader.wording.plural import count

English = Literal["yes", "no", "unknown"]
_ENGLISH: dict[English, str] = {"yes": "seems so", "no": "seems not", "unknown": "too little text to tell"}


@dataclass(frozen=True)
class ReportAid:
    """For each item of the homework's section 5, the pages where it seems to be, counted from 1."""

    file: str
    pages: int
    packages: tuple[int, ...] = ()
    flowchart: tuple[int, ...] = ()
    mlp_diagram: tuple[int, ...] = ()
    lstm_diagram: tuple[int, ...] = ()
    comparison: tuple[int, ...] = ()
    english: English = "unknown"

    def lines(self) -> list[tuple[str, str]]:
        return [
            ("Report", f"{self.file}, {count(self.pages, 'page')}"),
            ("Package list", _where(self.packages)),
            ("Preprocessing flowchart", _where(self.flowchart)),
            ("MLP diagram", _where(self.mlp_diagram)),
            ("LSTM diagram", _where(self.lstm_diagram)),
            ("Comparison", _where(self.comparison)),
            ("In English", _ENGLISH[self.english]),
        ]


def _where(pages: tuple[int, ...]) -> str:
    return f"page{'' if len(pages) == 1 else 's'} {', '.join(map(str, pages))}" if pages else "not found"
