"""Prints the TA's table and a student's dossier, in 80 columns."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from grader.assignments.registry import words_of
from grader.cli.terminal import SIMULATED, STYLES, print_findings, print_indented, stdout, tell, text
from grader.config import AssignmentConfig
from grader.course.results.entrants import Entrant, Work, headcount, teams_among
from grader.course.results.outcomes import Scored, Status
from grader.course.snapshot import Snapshot
from grader.course.staff.dossier import Dossier
from grader.course.students.student_view import SubmissionView
from grader.terms import HIDDEN_SPLITS, ModelName
from grader.wording import figures
from grader.wording.plural import count


def print_class(now: Snapshot, students: Sequence[Entrant]) -> None:
    """Each student gets a heading, a row of figures for each model, and what the TA should know."""
    tell(now.config.title, "bold")
    if now.simulated:
        tell(SIMULATED, "yellow")
    tell("")
    config, board = now.config, now.public_board
    _print_columns_header(config)
    tell(board.words.naive.capitalize(), "bold")
    naive = [cell for error in now.naive_error.values() for cell in (_error(config, error), "1.000" if error else "-")]
    _print_columns(config, "", *naive)
    for entrant in [*filter(None, [now.reference]), *students]:
        assert entrant.work
        _print_heading(entrant, entrant.work)
        _print_models(config, entrant.work)
        _print_main_findings(entrant, entrant.work)
    statuses = Counter(entrant.work.outcome.label for entrant in students if entrant.work)
    tell("")
    tell(
        ", ".join(
            [headcount(len(students), teams_among(students)), *(f"{n} {status}" for status, n in statuses.items())]
        )
    )
    if now.awaits_values:
        tell("Nothing has a private score until you bring the contest's values: `grader hidden --series FILE`.")
    unit = f" in {board.error_unit}" if board.error_unit else ""
    legend = (
        f"Public and Private are {board.metric.label}{unit}, and Ratio is that divided by the {board.words.naive}'s. "
    )
    legend += words_of(config).own_figure
    stdout.print(text(f"{legend}`grader show ID` gives the details.", "dim"))


def _print_main_findings(entrant: Entrant, work: Work) -> None:
    """The reference owes no report. The untouched kit earns no points, so no other finding may hide that."""
    findings = [it for it in work.outcome.findings if not (entrant.is_reference and it.code == "file-missing")]
    main = [it for at, it in enumerate(findings) if (at == 0 and it.severity != "note") or it.code == "starter-kit"]
    for item in main:
        more = f" (+{len(findings) - len(main)} more)" if len(findings) > len(main) and item is main[-1] else ""
        words = f"{item.code}: {f'{item.model}: ' if item.model else ''}{item.found}"
        print_indented(text(textwrap.shorten(words, 140, placeholder=" ...") + more, STYLES.get(item.severity, "")))


def warnings_about(reference: Entrant | None, students: Sequence[Entrant]) -> Iterator[str]:
    if reference and reference.work and (status := reference.work.outcome.status) is not Status.GRADED:
        yield f"The reference solution's status is {status}. See `grader show reference`."
    for label, work in ((entrant.label, entrant.work) for entrant in students if entrant.work):
        if work.run.fault:
            cause = work.run.fault.strip().splitlines()[-1]
            yield f"The grader failed on {label}, and tries again on the next run: {cause}"
        if work.outcome.held:
            yield (
                f"{label} is held: {work.why_held} "
                f"Read the code, then run `grader release {label} --submission {work.number}` if it is honest. "
                f"If not, `grader exclude {label} --reason TEXT` gives it 0 points."
            )
    for entrant in students:
        yield from entrant.questions


def print_dossier(now: Snapshot, entrant: Entrant, dossier: Dossier, submissions: list[SubmissionView]) -> None:
    work = entrant.work
    assert work
    _print_heading(entrant, work)
    if now.simulated:
        tell(SIMULATED, "yellow")
    if work.outcome.has_a_score:
        _print_columns_header(now.config)
        _print_models(now.config, work)
    tell("")
    facts = Table(box=box.SIMPLE, show_header=False, show_edge=False, pad_edge=False)
    facts.add_column(style="bold")
    facts.add_column(overflow="fold")
    for name, value in _facts(entrant, work, dossier):
        facts.add_row(name, text(value))
    stdout.print(facts)

    tell("")
    tell("Submissions", "bold")
    for item in (item for item in reversed(submissions) if not item.dry_run):
        when = now.config.schedule.local_text(item.received_at)
        late = f", {count(item.days_late, 'day')} late" if item.days_late else ""
        if item.days_late is None:
            late = ", late"
        standing = "It counts." if item.counts else item.why_not
        print_indented(text(f"{item.number}  {when}  {item.file_name}: {item.outcome.label}{late}. {standing}"))
    tell("")
    print_findings(work.outcome.findings)
    for title, words in (
        ("For staff only, as it may hold hidden data", "\n".join([*dossier.staff_notes, work.run.fault or ""])),
        ("Log", dossier.log),
    ):
        if words.strip():
            tell(f"\n{title}", "bold")
            tell("\n".join(words.replace("\b", "").strip().splitlines()))


def _facts(entrant: Entrant, work: Work, dossier: Dossier) -> Iterator[tuple[str, str]]:
    if entrant.members:
        yield "Members", entrant.full_name
    yield "File", work.file_name
    if lms := entrant.lms:
        yield lms.system.title(), f"{lms.name} (user {lms.user_id})".strip()
    if work.submitted_at:
        yield "Submitted", work.submitted_at
    if work.archive:
        yield "SHA-256", work.archive
    if environment := work.run.environment:
        yield "Runtime", str(environment)
        yield "Device", environment.device
        yield "Versions", ", ".join(f"{name} {version}" for name, version in environment.versions.items())
    for model in (model for model in work.learning if work.outcome.of(model)):
        yield f"{model} learning", str(work.learning[model])
    if dossier.reading_aid:
        yield from dossier.reading_aid.lines()
    for split, speed_ups in dossier.speed_ups.items():
        yield f"{split.title()} speed-ups", speed_ups


def _print_heading(entrant: Entrant, work: Work) -> None:
    names = ("Reference solution", "") if entrant.is_reference else (entrant.label, f"{entrant.pseudonym}  ")
    stdout.print(
        Text.assemble(
            text(names[0], "bold"),
            "  ",
            text(names[1]),
            text(work.outcome.label, STYLES.get(work.outcome.status, "")),
            text("  LATE" if work.late else "", "yellow"),
            text(f"  {work.run.seconds:.0f} s", "dim"),
        )
    )


def _print_models(config: AssignmentConfig, work: Work) -> None:
    for model in config.models if work.outcome.has_a_score else ():
        if not (scores := work.outcome.of(model)):
            _print_columns(config, model, "no score")
            continue
        coverage = min(score.coverage for score in scores.values())
        remarks = {
            "HELD": model in work.outcome.held,
            "EXCLUDED": model in work.outcome.excluded,
            "barely moves": next(iter(scores.values())).barely_moves,
            f"answers {int(coverage * 100)}%": coverage < 1,
        }
        cells = [cell for split in HIDDEN_SPLITS for cell in _cells(config, scores.get(split))]
        loss = work.run.literal_losses.get(model)
        remark = ", ".join(words for words, applies in remarks.items() if applies)
        _print_columns(config, model, *cells, "-" if loss is None else f"{loss:#.3g}", remarks=remark)


def _cells(config: AssignmentConfig, score: Scored | None) -> tuple[str, str]:
    if score is None:
        return "-", "-"
    return _error(config, score.error), f"{score.ratio:.3f}" if score.ratio < 1000 else f"{score.ratio:.1e}"


def _error(config: AssignmentConfig, error: float | None) -> str:
    return "-" if error is None else figures.score(error, config.metric, "#.4g")


def _print_columns_header(config: AssignmentConfig) -> None:
    _print_columns(config, "", "Public", "Ratio", "Private", "Ratio", "Literal", style="bold")


def _print_columns(config: AssignmentConfig, model: ModelName, *cells: str, remarks: str = "", style: str = "") -> None:
    widths = (10, 7, 10, 7, 9) if words_of(config).own_figure else (10, 7, 10, 7)
    columns = "".join(f" {cell:>{width}}" for cell, width in zip(cells, widths, strict=False))
    name = model.ljust(max(map(len, config.models)))
    stdout.print(Text.assemble(text(f"  {name}{columns}", style), text(f"  {remarks}".rstrip(), "yellow")))
