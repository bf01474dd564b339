"""What `grader check` prints."""

from dataclasses import dataclass
from typing import Any

from grader.assignment import Assignment
from grader.cli.terminal import print_findings, tell
from grader.findings import Finding
from grader.presets import task_type
from grader.presets.homework.names import PRIVATE_DAYS, PUBLIC_DAYS
from grader.results import DryRun, Stage
from grader.terms import PARTS, Kind
from grader.wording.plural import count

# Only a warning, since only a run can show that the import is reached.
_LIKELY_ERROR = "package-not-installed"


@dataclass(frozen=True)
class _Report:
    """What a preset's report has of its own, beyond its task's words."""

    error_key: str
    naive_key: str
    unit: str
    training: str
    """With a place for the model's name."""
    walk: str
    walk_limit: int
    walks: int
    """How many times as long as the practice the hidden data is taken to be."""
    hidden: str

    @classmethod
    def under(cls, rules: Assignment) -> "_Report":
        limits, metric = rules.limits, rules.metric
        if rules.series is None:
            days = PUBLIC_DAYS + PRIVATE_DAYS
            names = "in_sample_mse", "last_price_mse", "dollars squared", "Training the {}", "Scoring a day"
            return cls(*names, limits.walk_seconds_a_day, days, f"{days} hidden days")
        unit = metric.unit_for(rules.series.unit)
        names = f"held_out_{metric.name}", f"naive_{metric.name}", unit, "Training {}", "Forecasting"
        return cls(*names, limits.predict_seconds * len(rules.models), len(PARTS), "two hidden parts of that length")


@dataclass(frozen=True)
class Readiness:
    student: str
    findings: list[Finding]
    rules: Assignment
    run: DryRun | None = None
    """None where no code ran."""
    simulated: bool = False

    @property
    def ready(self) -> bool:
        all_scored = self.run is None or len(self.run.scores) == len(self.rules.models)
        return all_scored and all(item.severity != "error" and item.code != _LIKELY_ERROR for item in self.findings)

    @property
    def _report(self) -> _Report:
        return _Report.under(self.rules)

    def as_json(self) -> dict[str, Any]:
        return {
            "student": self.student,
            "ready": self.ready,
            "ran": self.run is not None,
            "simulated": self.simulated,
            "findings": [item.as_json() for item in self.findings],
            "models": {kind: self._figures(kind) for kind in self.rules.models},
            "learning": {kind: it.as_json() for kind, it in self.run.learning.items()} if self.run else {},
            "seconds": self.run.seconds if self.run else None,
            "grading_seconds": self.run.grading_seconds(self._report.walks) if self.run and self.run.scores else None,
        }

    def _figures(self, kind: Kind) -> dict[str, float] | None:
        if self.run is None or (score := self.run.scores.get(kind)) is None:
            return None
        return {
            self._report.error_key: score.error,
            self._report.naive_key: score.naive_error,
            "coverage": score.coverage,
        }

    def print(self) -> None:
        print_findings(self.findings)
        if self.run and self.run.scores:
            self._print_scores(self.run)
            self._print_times(self.run)
        errors, warnings = (sum(item.severity == level for item in self.findings) for level in ("error", "warning"))
        tally = f"{count(errors, 'error')}, {count(warnings, 'warning')}"
        if not self.ready:
            costly = "An error" if errors or self.run else "A missing package"
            tell(f"\nNOT READY: {tally}. {costly} costs a score.", "bold red")
        elif self.run:
            who = {1: "the model gets", 2: "both models get"}.get(len(self.rules.models), "every model gets")
            tell(f"\nREADY: {who} a score. {tally}.", "bold green")
        else:
            tell(f"\nREADY as far as the files show: {tally}. Nothing was run.", "bold green")

    def _print_scores(self, run: DryRun) -> None:
        words, unit = task_type(self.rules).words(self.rules), self._report.unit
        simulated = f" of SIMULATED {words.value}s" * self.simulated
        tell(f"\n{self.rules.metric.label}{f' in {unit}' * bool(unit)} on {words.practice}{simulated}", "bold")
        width = max(map(len, (words.naive, *self.rules.models))) + 1
        tell(f"  {words.naive.capitalize():<{width}} {next(iter(run.scores.values())).naive_error:#.4g}")
        for kind in self.rules.models:
            if (score := run.scores.get(kind)) is None:
                tell(f"  {kind:<{width}} no score")
                continue
            ratio = f"{score.error / score.naive_error:.3f} times the {words.naive}'s" if score.naive_error else ""
            # The plain contract leaves no row out.
            rows = f", rows for {int(100 * score.coverage)}% of the {words.step}s" * (self.rules.series is None)
            tell(f"  {kind:<{width}} {score.error:#.4g}  {ratio}{rows}")
        tell(f"  {words.practice_note}")
        if run.learning:
            tell("\nThe learning check, on a practice pattern. The one that counts has another.", "bold")
        for kind, learned in run.learning.items():
            tell(f"  {kind:<4} {learned}", "yellow" * (learned.credit < 1))

    def _print_times(self, run: DryRun) -> None:
        tell("\nTime on this machine", "bold")
        report, limits = self._report, self.rules.limits
        steps = [
            (report.training.format(kind), run.seconds.get(Stage.TRAINING.of(kind)), limits.train_seconds)
            for kind in self.rules.models
        ]
        for name, seconds, limit in [*steps, (report.walk, run.walk_seconds, report.walk_limit)]:
            if seconds is not None:
                close = seconds > limit / 2
                advice = ". A slower machine may pass the limit." * close
                tell(f"  {name:<18} {seconds:.0f} s of {limit} s allowed{advice}", "yellow" * close)
        tell(f"  Grading on {report.hidden} would take about {run.grading_seconds(report.walks):.0f} s in all.")
