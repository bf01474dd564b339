"""Where to look in a report."""

from dataclasses import dataclass
from typing import Literal

from grader.wording.plural import count

English = Literal["yes", "no", "unknown"]
Pages = tuple[int, ...] | None
"""None where the assignment does not ask for the item."""
_ENGLISH: dict[English, str] = {"yes": "seems so", "no": "seems not", "unknown": "too little text to tell"}


@dataclass(frozen=True)
class ReportAid:
    """For each item of the homework's section 5, the pages where it seems to be, counted from 1."""

    file: str
    pages: int
    packages: Pages = ()
    flowchart: Pages = ()
    mlp_diagram: Pages = ()
    lstm_diagram: Pages = ()
    comparison: Pages = ()
    english: English = "unknown"

    def lines(self) -> list[tuple[str, str]]:
        items = {
            "Package list": self.packages,
            "Preprocessing flowchart": self.flowchart,
            "MLP diagram": self.mlp_diagram,
            "LSTM diagram": self.lstm_diagram,
            "Comparison": self.comparison,
        }
        return [
            ("Report", f"{self.file}, {count(self.pages, 'page')}"),
            *((item, _where(pages)) for item, pages in items.items() if pages is not None),
            ("In English", _ENGLISH[self.english]),
        ]


def _where(pages: tuple[int, ...]) -> str:
    return f"page{'' if len(pages) == 1 else 's'} {', '.join(map(str, pages))}" if pages else "not found"
