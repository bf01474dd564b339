"""The evidence for a dispute, laid out for 80 columns."""

from grader.cli.terminal import print_indented, tell, text
from grader.course.evidence import Evidence


def print_evidence(evidence: Evidence) -> None:
    part = evidence.parts[-1]
    for kind, exhibit in evidence.on(part).items():
        tell(f"\n{kind} on the {part} days", "bold")
        if exhibit is None:
            print_indented(text("It has no score. The findings say why."))
            continue
        print_indented(text(f"{exhibit.diagnosis.sentence}\n{exhibit.conversion}"))
        _print_row("", "In labels", "In dollars²", "Ratio")
        for figure in exhibit.figures:
            _print_row(figure.name, *(_number(it, ".4g") for it in (figure.in_labels, figure.in_dollars, figure.ratio)))
        _print_row("Costliest minutes", "Forecast", "Price", "Last price", "Of the error")
        for minute in exhibit.costliest:
            prices = (_number(it, ".7g") for it in (minute.forecast, minute.price, minute.last))
            _print_row(f"{minute.time:%Y-%m-%d %H:%M}", *prices, f"{exhibit.share(minute):.1%}")


def _number(value: float | None, spelling: str) -> str:
    return "-" if value is None else format(value, spelling)


def _print_row(name: str, *cells: str) -> None:
    tell(f"  {name:<25}" + "".join(f" {cell:>12}" for cell in cells))
