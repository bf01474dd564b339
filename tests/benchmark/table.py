"""A row of the benchmark's table: two figures from one run, and the ratio that they should reach."""

from dataclasses import dataclass

HEADER = "| Work | Figure | Beside | Its figure | Ratio | Target | Met |\n|---|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Row:
    work: str
    figure: float
    beside: str
    baseline: float
    target: float | None = None
    unit: str = "s"
    faster: bool = False
    """Whether the target is how many times faster the work is, and not how many times as much it may take."""

    def __str__(self):
        ratio = self.baseline / self.figure if self.faster else self.figure / self.baseline
        figure, baseline = (f"{_digits(value)} {self.unit}" for value in (self.figure, self.baseline))
        cells = [self.work, figure, self.beside, baseline, _digits(ratio) + " times faster" * self.faster]
        if self.target is None:
            cells += ["", ""]
        else:
            met = ratio >= self.target if self.faster else ratio <= self.target
            cells += [f"{'≥' if self.faster else '≤'} {self.target:g}", "yes" if met else "**no**"]
        return f"| {' | '.join(cells)} |"


def _digits(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
