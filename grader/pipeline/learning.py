"""The learning check: what training on planted prices gains there, over the same code trained on other prices."""

from grader.homework import KINDS, Kind
from grader.pipeline.sandboxes import Sandboxes
from grader.pipeline.walk import score
from grader.prices import CoursePrices
from grader.results import Learned, Preparation
from grader.scoring import timeline_of
from grader.scoring.baselines import best_forecasts, mse_of


def measure_learning(
    retrained: tuple[Preparation, bytes | None], untaught: bytes | None, planted: CoursePrices, sandboxes: Sandboxes
) -> dict[Kind, Learned]:
    """`retrained` is what `prepare` made of the zip and the planted file, and `untaught` its bundle of another."""
    assert planted.pattern
    preparation, new_bundle = retrained
    timeline = timeline_of(planted.training, planted.hidden, "public", sandboxes.assignment.scoring.first_minute)
    last_price = mse_of(timeline.prices()[1], timeline)
    best = mse_of(best_forecasts(planted.pattern, timeline), timeline) / last_price
    walk = score(new_bundle, planted.training, planted.hidden, "public", sandboxes) if new_bundle else None
    ratios = {kind: it.mse / last_price for kind, it in walk.scores.items()} if walk else {}
    control: dict[Kind, float] = {}
    if untaught and any(ratio < 1 for ratio in ratios.values()):
        scores = score(untaught, planted.training, planted.hidden, "public", sandboxes).scores
        control = {kind: it.mse / last_price for kind, it in scores.items()}

    def failure(kind: Kind) -> str:
        errors = [it.found for it in preparation.findings if it.severity == "error" and it.model in (kind, None)]
        return " ".join(errors or (walk.staff_notes if walk else ()))

    return {
        kind: Learned(ratio=ratios[kind], control=control.get(kind), best=best)
        if kind in ratios
        else Learned(ratio=None, control=None, best=best, failure=failure(kind))
        for kind in KINDS
    }
