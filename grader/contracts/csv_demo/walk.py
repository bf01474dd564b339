"""The walk: one forecast a minute, each made before any sandbox has seen the price that it forecasts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from grader.contracts.csv_demo.bundle import Bundle, Method
from grader.contracts.csv_demo.decoy import DayFiles
from grader.contracts.csv_demo.models import NoForecast, SavedModel, rows_at_once
from grader.contracts.csv_demo.preprocessing import Preprocessing, SpeedUpFailed, spot_checked
from grader.contracts.csv_demo.rehearsal import with_proven_method
from grader.contracts.sandboxes import Sandboxes
from grader.findings import Finding, finding, merged
from grader.presets.homework.names import KINDS
from grader.presets.homework.prices.days import HiddenDays, TrainingFile
from grader.presets.homework.timeline import Timeline, last_training_day, timeline_of
from grader.remote import StopCause, Stopped
from grader.remote.replies import Located, Predicted
from grader.results import Walk
from grader.terms import Kind, Part


class _Minute(NamedTuple):
    located: Located
    decoys: tuple[float, float]
    when: str
    opens_a_day: bool


@dataclass
class Forecasts:
    method: Method
    made: dict[Kind, list[float | None]]
    """Of the models that lasted to the end."""
    failures: dict[Kind, str] = field(default_factory=dict)
    """In the sandbox's own words."""

    def fail(self, kind: Kind, reason: object) -> None:
        del self.made[kind]
        self.failures[kind] = str(reason)


def walk(bundle: Bundle, training: TrainingFile, timeline: Timeline, sandboxes: Sandboxes) -> Forecasts:
    sandboxes.admit(timeline.history, ())  # A sandbox that has seen these days must not choose how to walk them.
    bundle = with_proven_method(bundle, training, sandboxes)
    try:
        return _Walk(bundle, training, timeline, sandboxes).run()
    except SpeedUpFailed:
        return _Walk(bundle.with_plan(method=Method()), training, timeline, sandboxes).run()


class _Walk:
    def __init__(self, bundle: Bundle, training: TrainingFile, timeline: Timeline, sandboxes: Sandboxes) -> None:
        self._bundle, self._training, self._timeline, self._sandboxes = bundle, training, timeline, sandboxes
        self._method, self._seconds = bundle.plan.method, sandboxes.assignment.limits.preprocessing_seconds
        self._models = {kind: SavedModel(kind, bundle, training, sandboxes) for kind in bundle.plan.models}
        self._forecasts = Forecasts(self._method, {kind: [] for kind in self._models})

    def run(self) -> Forecasts:
        self._sandboxes.admit(self._timeline.history, self._timeline.scored)
        self._sandboxes.start_early(self._bundle.plan.keras, self._bundle.plan.program)
        at_once = rows_at_once(self._bundle, self._sandboxes)
        for kind, model in self._models.items():
            try:
                model.require_loaded()
            except (Stopped, NoForecast) as error:
                self._forecasts.fail(kind, f"loading the model: {error}")
        try:
            minutes = self._minutes(Preprocessing(self._bundle, self._training, self._sandboxes))
            while self._forecasts.made and (settled := list(islice(minutes, at_once))):
                for minute, replies in zip(settled, self._ask(settled), strict=True):
                    self._forecast(minute, replies)
        except Stopped as stop:
            if self._method != Method() and stop.cause is not StopCause.TIME:
                raise SpeedUpFailed from stop
            for kind in list(self._forecasts.made):
                self._forecasts.fail(kind, f"the walk stopped: {stop}")
        return self._forecasts

    def _minutes(self, preprocessing: Preprocessing) -> Iterator[_Minute]:
        """No price goes into a sandbox before the next minute is asked for."""
        find, limits = spot_checked(preprocessing, self._method), self._sandboxes.assignment.limits
        deadline = self._sandboxes.clock() + limits.walk_seconds_a_day * len(self._timeline.scored)
        for history, day, minutes in self._timeline.days():
            files = DayFiles(history, day.start, self._bundle.plan.days, self._training)
            for minute in minutes:
                past, when = files.past(day.prices[:minute]), f"{day.start.date()} minute {minute}"
                if self._sandboxes.clock() > deadline:
                    raise Stopped(StopCause.TIME, f"at {when}")
                preprocessing.keep_only(self._forecasts.made)
                yield _Minute(find(files, past), files.decoys(past), when, minute == minutes[0])

    def _ask(self, minutes: list[_Minute]) -> list[dict[Kind, Predicted]]:
        """What one call to each model gives. A minute on its own is left to `_forecast`."""
        if len(minutes) == 1:
            return [{}]
        rows = [minute.located.rows for minute in minutes]
        replies: list[dict[Kind, Predicted]] = [{} for _ in rows]
        for kind in self._forecasts.made:
            places = [at for at, found in enumerate(rows) if kind in found]
            outputs = self._models[kind].outputs_for([rows[at][kind] for at in places], self._seconds)
            for at, reply in zip(places, outputs, strict=False):
                replies[at][kind] = reply
        return replies

    def _forecast(self, minute: _Minute, replies: dict[Kind, Predicted]) -> None:
        located, decoys, when, opens_a_day = minute
        for kind, made in list(self._forecasts.made.items()):
            model, row = self._models[kind], located.rows.get(kind)
            if opens_a_day:
                model.start_day()
            if crash := located.crash_that_cost(kind, model.frozen.harmless_crashes):
                self._forecasts.fail(kind, f"{when}: {crash.place}, line {crash.line}: {crash.type}: {crash.message}")
                continue
            try:
                if row is None:
                    made.append(None)
                elif kind in replies:
                    made.append(model.in_dollars(replies[kind], row, decoys))
                else:
                    made.append(model.forecast(row, decoys, self._seconds))
            except (Stopped, NoForecast) as error:
                self._forecasts.fail(kind, f"{when}: predicting: {error}")


def score(bundle: bytes, training: TrainingFile, hidden: HiddenDays, part: Part, sandboxes: Sandboxes) -> Walk:
    timeline = timeline_of(training, hidden, part, sandboxes.assignment.scoring.first_minute)

    def fixed_message(kind: Kind, _: str) -> Finding:
        return finding("hidden-failure", f"Scoring failed on the {part} days.", kind)

    return _judge(bundle, training, timeline, sandboxes, f"the {part} days", fixed_message)


def score_training_day(bundle: bytes, training: TrainingFile, sandboxes: Sandboxes) -> Walk:
    """In-sample. The prices are public, so here a finding gives the cause of a failure."""
    timeline = last_training_day(training, sandboxes.assignment.scoring.first_minute)

    def cause(kind: Kind, reason: str) -> Finding:
        return finding("training-day-failure", f"Scoring the last training day failed: {reason}.", kind)

    return _judge(bundle, training, timeline, sandboxes, "the last training day", cause)


def _judge(
    bundle: bytes,
    training: TrainingFile,
    timeline: Timeline,
    sandboxes: Sandboxes,
    days: str,
    tell_failure: Callable[[Kind, str], Finding],
) -> Walk:
    least = sandboxes.assignment.scoring.min_coverage
    forecasts = walk(Bundle.from_bytes(bundle), training, timeline, sandboxes)
    scores = {kind: timeline.steps.score(made) for kind, made in forecasts.made.items()}
    sparse = {kind: result for kind, result in scores.items() if result.coverage < least}
    findings = [tell_failure(kind, reason) for kind, reason in forecasts.failures.items()]
    findings += [
        finding("low-coverage", f"Under {least:.0%} of the minutes of {days} have a row.", kind) for kind in sparse
    ]
    notes = forecasts.failures | {kind: f"coverage is {result.coverage:.0%}" for kind, result in sparse.items()}
    return Walk(
        scores={kind: result for kind, result in scores.items() if kind not in sparse},
        findings=tuple(merged(findings, KINDS)),
        method=str(forecasts.method),
        staff_notes=tuple(f"{kind}: {note}" for kind, note in notes.items()),
    )
