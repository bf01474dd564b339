"""What `grader check` prints."""

from dataclasses import dataclass
from typing import Any

from grader.assignment import Assignment
from grader.cli.terminal import print_findings, tell
from grader.findings import Finding
from grader.presets.homework.names import PRIVATE_DAYS, PUBLIC_DAYS
from grader.results import DryRun, Stage
from grader.terms import Kind
from grader.wording.plural import count

_HIDDEN_DAYS = PUBLIC_DAYS + PRIVATE_DAYS
# Only a warning, since only a run can show that the import is reached.
_LIKELY_ERROR = "package-not-installed"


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
        both_scored = self.run is None or len(self.run.scores) == len(self.rules.models)
        return both_scored and all(item.severity != "error" and item.code != _LIKELY_ERROR for item in self.findings)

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
            "grading_seconds": self.run.grading_seconds(_HIDDEN_DAYS) if self.run and self.run.scores else None,
        }

    def _figures(self, kind: Kind) -> dict[str, float] | None:
        if self.run is None or (score := self.run.scores.get(kind)) is None:
            return None
        return {"in_sample_mse": score.error, "last_price_mse": score.naive_error, "coverage": score.coverage}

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
            tell(f"\nREADY: both models get a score. {tally}.", "bold green")
        else:
            tell(f"\nREADY as far as the files show: {tally}. Nothing was run.", "bold green")

    def _print_scores(self, run: DryRun) -> None:
        tell(f"\nMSE in dollars squared on the last training day{' of SIMULATED prices' * self.simulated}", "bold")
        tell(f"  {'Last price':<11} {next(iter(run.scores.values())).naive_error:#.4g}")
        for kind in self.rules.models:
            if (score := run.scores.get(kind)) is None:
                tell(f"  {kind:<11} no score")
                continue
            ratio = f"{score.error / score.naive_error:.3f} times the last price's" if score.naive_error else ""
            tell(f"  {kind:<11} {score.error:#.4g}  {ratio}, rows for {int(100 * score.coverage)}% of the minutes")
        tell("  This is in-sample: your models were trained on that day. Expect worse on the hidden days.")
        if run.learning:
            tell("\nThe learning check, on a practice pattern. The one that counts has another.", "bold")
        for kind, learned in run.learning.items():
            tell(f"  {kind:<4} {learned}", "yellow" * (learned.credit < 1))

    def _print_times(self, run: DryRun) -> None:
        tell("\nTime on this machine", "bold")
        steps = [
            (f"Training the {kind}", Stage.TRAINING.of(kind), self.rules.limits.train_seconds)
            for kind in self.rules.models
        ]
        for name, stage, limit in [
            *steps,
            ("Scoring a day", Stage.SCORING_TRAINING_DAY, self.rules.limits.walk_seconds_a_day),
        ]:
            if (seconds := run.seconds.get(stage)) is not None:
                close = seconds > limit / 2
                advice = ". A slower machine may pass the limit." * close
                tell(f"  {name:<18} {seconds:.0f} s of {limit} s allowed{advice}", "yellow" * close)
        total = run.grading_seconds(_HIDDEN_DAYS)
        tell(f"  Grading on {_HIDDEN_DAYS} hidden days would take about {total:.0f} s in all.")
