"""The TA's table and a student's dossier, laid out for 80 columns."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from grader.assignment import Assignment
from grader.cli.terminal import SIMULATED, STYLES, print_findings, print_indented, stdout, tell, text
from grader.course.members import Member, Work
from grader.course.outcomes import Scored, Status
from grader.course.snapshot import Snapshot
from grader.course.staff.reports import Dossier
from grader.course.students.student_view import SubmissionView
from grader.terms import PARTS, Kind
from grader.wording.plural import count

_LITERAL = "Literal is the homework's own figure, the loss on the student's labels; it never ranks. "


def print_class(course: Snapshot, students: Sequence[Member]) -> None:
    """Each student is a heading, two rows of figures, and what the TA should know."""
    tell(course.rules.title, "bold")
    if course.simulated:
        tell(SIMULATED, "yellow")
    tell("")
    rules, board = course.rules, course.public_board
    _print_columns_header(rules)
    tell(board.words.naive.capitalize(), "bold")
    figures = [cell for error in course.naive_error.values() for cell in (_number(error), "1.000" if error else "-")]
    _print_columns(rules, "", *figures)
    for member in [*filter(None, [course.reference]), *students]:
        assert member.work
        _print_heading(member, member.work)
        _print_models(rules, member.work)
        if (findings := member.work.outcome.findings) and findings[0].severity != "note":
            main = findings[0]
            more = f" (+{len(findings) - 1} more)" if len(findings) > 1 else ""
            words = f"{main.code}: {f'{main.model}: ' if main.model else ''}{main.found}"
            print_indented(text(textwrap.shorten(words, 140, placeholder=" ...") + more, STYLES[main.severity]))
    statuses = Counter(member.work.outcome.status for member in students if member.work)
    tell("")
    tell(", ".join([count(len(students), "student"), *(f"{n} {status}" for status, n in statuses.items())]))
    unit = f" in {board.error_unit}" * bool(board.error_unit)
    legend = f"Public and Private are {board.metric.label}{unit}, and Ratio is that over the {board.words.naive}'s. "
    stdout.print(text(f"{legend}{_LITERAL * (not rules.series)}`grader show ID` tells the rest.", "dim"))


def warnings_about(reference: Member | None, students: Sequence[Member]) -> Iterator[str]:
    if reference and reference.work and (status := reference.work.outcome.status) is not Status.GRADED:
        yield f"The reference solution's status is {status}. See `grader show reference`."
    for label, work in ((member.label, member.work) for member in students if member.work):
        if work.run.fault:
            cause = work.run.fault.strip().splitlines()[-1]
            yield f"The grader failed on {label}, and tries again on the next run: {cause}"
        if work.outcome.held:
            yield (
                f"{label} is held: {work.why_held} "
                f"Read the code, then run `grader release {label} --submission {work.number}` if it is honest."
            )


def print_dossier(course: Snapshot, member: Member, dossier: Dossier, submissions: list[SubmissionView]) -> None:
    work = member.work
    assert work
    _print_heading(member, work)
    if course.simulated:
        tell(SIMULATED, "yellow")
    if work.outcome.scores.get("public"):
        _print_columns_header(course.rules)
        _print_models(course.rules, work)
    tell("")
    facts = Table(box=box.SIMPLE, show_header=False, show_edge=False, pad_edge=False)
    facts.add_column(style="bold")
    facts.add_column(overflow="fold")
    for name, value in _facts(member, work, dossier):
        facts.add_row(name, text(value))
    stdout.print(facts)

    tell("")
    tell("Submissions", "bold")
    for item in (item for item in reversed(submissions) if not item.dry_run):
        when = f"{course.rules.schedule.to_local(item.received_at):%Y-%m-%d %H:%M}"
        late = (
            ""
            if item.days_late == 0
            else ", late"
            if item.days_late is None
            else f", {count(item.days_late, 'day')} late"
        )
        standing = "It counts." if item.counts else item.why_not
        print_indented(text(f"{item.number}  {when}  {item.file_name}: {item.outcome.status}{late}. {standing}"))
    tell("")
    print_findings(work.outcome.findings)
    for title, words in (
        ("For staff only, as it may hold hidden data", "\n".join([*dossier.staff_notes, work.run.fault or ""])),
        ("Log", dossier.log),
    ):
        if words.strip():
            tell(f"\n{title}", "bold")
            tell("\n".join(words.replace("\b", "").strip().splitlines()))


def _facts(member: Member, work: Work, dossier: Dossier) -> Iterator[tuple[str, str]]:
    yield "File", work.file_name
    if lms := member.lms:
        yield lms.system.title(), f"{lms.name} (user {lms.user_id})".strip()
    if work.submitted_at:
        yield "Submitted", work.submitted_at
    if work.archive:
        yield "SHA-256", work.archive
    if environment := work.run.environment:
        yield "Runtime", str(environment)
        yield "Device", environment.device
        yield "Versions", ", ".join(f"{name} {version}" for name, version in environment.versions.items())
    for kind in (kind for kind in work.learning if work.outcome.of(kind)):
        yield f"{kind} learning", str(work.learning[kind])
    if dossier.reading_aid:
        yield from dossier.reading_aid.lines()
    for part, method in dossier.methods.items():
        yield f"{part.title()} walk", method


def _print_heading(member: Member, work: Work) -> None:
    names = ("Reference solution", "") if member.is_reference else (member.label, f"{member.pseudonym}  ")
    stdout.print(
        Text.assemble(
            text(names[0], "bold"),
            "  ",
            text(names[1]),
            text(work.outcome.status, STYLES.get(work.outcome.status, "")),
            text("  LATE" if work.late else "", "yellow"),
            text(f"  {work.run.seconds:.0f} s", "dim"),
        )
    )


def _print_models(rules: Assignment, work: Work) -> None:
    for kind in rules.models if work.outcome.scores.get("public") else ():
        if "public" not in (scores := work.outcome.of(kind)):
            _print_columns(rules, kind, "no score")
            continue
        coverage = min(score.coverage for score in scores.values())
        remarks = {
            "HELD": kind in work.outcome.held,
            "EXCLUDED": kind in work.outcome.excluded,
            "barely moves": scores["public"].barely_moves,
            f"covers {int(coverage * 100)}%": coverage < 1,
        }
        figures = [cell for part in PARTS for cell in _cells(scores.get(part))]
        literal = _number(work.run.literal_losses.get(kind), 3)
        _print_columns(
            rules, kind, *figures, literal, remarks=", ".join(remark for remark in remarks if remarks[remark])
        )


def _cells(score: Scored | None) -> tuple[str, str]:
    if score is None:
        return "-", "-"
    return _number(score.error), f"{score.ratio:.3f}" if score.ratio < 1000 else f"{score.ratio:.1e}"


def _number(value: float | None, digits: int = 4) -> str:
    return "-" if value is None else f"{value:#.{digits}g}"


def _print_columns_header(rules: Assignment) -> None:
    _print_columns(rules, "", "Public", "Ratio", "Private", "Ratio", "Literal", style="bold")


def _print_columns(rules: Assignment, kind: Kind, *cells: str, remarks: str = "", style: str = "") -> None:
    widths = (10, 7, 10, 7) if rules.series else (10, 7, 10, 7, 9)
    figures = "".join(f" {cell:>{width}}" for cell, width in zip(cells, widths, strict=False))
    name = kind.ljust(max(map(len, rules.models)))
    stdout.print(Text.assemble(text(f"  {name}{figures}", style), text(f"  {remarks}".rstrip(), "yellow")))
