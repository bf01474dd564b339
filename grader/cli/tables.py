"""The TA's table and a student's dossier, laid out for 80 columns."""

import textwrap
from collections import Counter
from collections.abc import Iterator

from rich import box
from rich.table import Table
from rich.text import Text

from grader.cli.terminal import SIMULATED, STYLES, print_findings, print_indented, stdout, tell, text
from grader.course.staff.reports import ClassReport, Dossier, Mark, ModelReport, Report
from grader.homework import KINDS, PARTS, Kind
from grader.plural import count

_LEGEND = (
    "Public and Private are MSE in dollars squared, and Ratio is that over the last price's. Literal is the "
    "homework's own figure, the loss on the student's labels; it never ranks. `grader show ID` tells the rest."
)


def print_class(report: ClassReport) -> None:
    """Each student is a heading, two rows of figures, and what the TA should know."""
    tell(report.title, "bold")
    if report.simulated:
        tell(SIMULATED, "yellow")
    tell("")
    _print_columns_header()
    tell("Last price", "bold")
    figures = [cell for mse in report.last_price_mse.values() for cell in (_number(mse), "1.000" if mse else "-")]
    _print_columns("", *figures)
    for item in ([report.reference] if report.reference else []) + report.students:
        _print_heading(item)
        _print_models(item)
        if item.findings and item.findings[0].severity != "note":
            main = item.findings[0]
            more = f" (+{len(item.findings) - 1} more)" if len(item.findings) > 1 else ""
            words = f"{main.code}: {f'{main.model}: ' if main.model else ''}{main.found}"
            print_indented(text(textwrap.shorten(words, 140, placeholder=" ...") + more, STYLES[main.severity]))
    statuses = Counter(item.status for item in report.students)
    tell("")
    tell(", ".join([count(len(report.students), "student"), *(f"{n} {status}" for status, n in statuses.items())]))
    stdout.print(text(_LEGEND, "dim"))


def warnings_about(report: ClassReport) -> Iterator[str]:
    if report.reference and report.reference.status != "graded":
        yield f"The reference solution's status is {report.reference.status}. See `grader show reference`."
    for item in report.students:
        if item.fault:
            cause = item.fault.strip().splitlines()[-1]
            yield f"The grader failed on {item.student}, and tries again on the next run: {cause}"
        if any(model.held for model in item.models.values()):
            yield (
                f"{item.student} has a score too good to trust, here or in another zip, and it is held. "
                f"Read the code, then run `grader release {item.student}` if it is honest."
            )


def print_dossier(dossier: Dossier) -> None:
    report = dossier.report
    _print_heading(report)
    if dossier.simulated:
        tell(SIMULATED, "yellow")
    if report.models:
        _print_columns_header()
        _print_models(report)
    tell("")
    facts = Table(box=box.SIMPLE, show_header=False, show_edge=False, pad_edge=False)
    facts.add_column(style="bold")
    facts.add_column(overflow="fold")
    for name, value in _facts(dossier):
        facts.add_row(name, text(value))
    stdout.print(facts)

    tell("")
    print_findings(report.findings)
    for title, words in (
        ("For staff only, as it may hold hidden prices", "\n".join([*dossier.staff_notes, report.fault or ""])),
        ("Log", dossier.log),
    ):
        if words.strip():
            tell(f"\n{title}", "bold")
            tell("\n".join(words.replace("\b", "").strip().splitlines()))


def _facts(dossier: Dossier) -> Iterator[tuple[str, str]]:
    report = dossier.report
    yield "File", report.file_name
    if lms := report.lms:
        yield lms.system.title(), f"{lms.name} (user {lms.user_id})".strip()
    if report.submitted_at:
        yield "Submitted", report.submitted_at
    if report.archive:
        yield "SHA-256", report.archive
    if environment := report.environment:
        yield "Runtime", f"{environment.runtime}, {environment.keras}, in {environment.sandbox}"
        yield "Device", environment.device
        yield "Versions", ", ".join(f"{name} {version}" for name, version in environment.versions.items())
    if dossier.reading_aid:
        yield from dossier.reading_aid.lines()
    for part, method in dossier.methods.items():
        yield f"{part.title()} walk", method


def _print_heading(report: Report) -> None:
    names = ("Reference solution", "") if report.is_reference else (report.student, f"{report.pseudonym}  ")
    stdout.print(
        Text.assemble(
            text(names[0], "bold"),
            "  ",
            text(names[1]),
            text(report.status, STYLES.get(report.status, "")),
            text("  LATE" if report.late else "", "yellow"),
            text(f"  {report.seconds:.0f} s", "dim"),
        )
    )


def _print_models(report: Report) -> None:
    for kind in KINDS if report.models else ():
        if model := report.models.get(kind):
            figures = [cell for part in PARTS for cell in _cells(model.marks.get(part))]
            _print_columns(kind, *figures, _number(model.literal_loss, 3), remarks=_remarks(model))
        else:
            _print_columns(kind, "no score")


def _cells(mark: Mark | None) -> tuple[str, str]:
    if mark is None:
        return "-", "-"
    return _number(mark.mse), f"{mark.ratio:.3f}" if mark.ratio < 1000 else f"{mark.ratio:.1e}"


def _remarks(model: ModelReport) -> str:
    coverage = min(mark.coverage for mark in model.marks.values())
    remarks = {"HELD": model.held, "barely moves": model.barely_moves, f"covers {int(coverage * 100)}%": coverage < 1}
    return ", ".join(remark for remark, applies in remarks.items() if applies)


def _number(value: float | None, digits: int = 4) -> str:
    return "-" if value is None else f"{value:#.{digits}g}"


def _print_columns_header() -> None:
    _print_columns("", "Public", "Ratio", "Private", "Ratio", "Literal", style="bold")


def _print_columns(kind: Kind | str, *cells: str, remarks: str = "", style: str = "") -> None:
    figures = "".join(f" {cell:>{width}}" for cell, width in zip(cells, (10, 7, 10, 7, 9), strict=False))
    stdout.print(Text.assemble(text(f"  {kind:<4}{figures}", style), text(f"  {remarks}".rstrip(), "yellow")))
