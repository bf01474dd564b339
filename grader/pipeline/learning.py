"""The learning check: what training on planted prices gains there, over the same code trained on other prices."""

from grader.contracts.contract import Prepared
from grader.contracts.sandboxes import Sandboxes
from grader.pipeline.registry import contract_of
from grader.presets.task import Task
from grader.results import Learned
from grader.terms import Kind


def measure_learning(
    retrained: Prepared, untaught: bytes | None, planted: Task, sandboxes: Sandboxes
) -> dict[Kind, Learned]:
    """`retrained` is what `prepare` made of the zip and the planted file, and `untaught` its bundle of another."""
    preparation, new_bundle = retrained
    contract, steps = contract_of(planted.assignment), planted.steps("public")
    best = steps.error(planted.baselines("public")["best"].forecasts) / steps.naive_error
    walk = contract.score(new_bundle, planted, "public", sandboxes) if new_bundle else None
    ratios = {kind: it.error / steps.naive_error for kind, it in walk.scores.items()} if walk else {}
    control: dict[Kind, float] = {}
    if untaught and any(ratio < 1 for ratio in ratios.values()):
        scores = contract.score(untaught, planted, "public", sandboxes).scores
        control = {kind: it.error / steps.naive_error for kind, it in scores.items()}

    def failure(kind: Kind) -> str:
        errors = [it.found for it in preparation.findings if it.severity == "error" and it.model in (kind, None)]
        return " ".join(errors or (walk.staff_notes if walk else ()))

    return {
        kind: Learned(ratio=ratios[kind], control=control.get(kind), best=best)
        if kind in ratios
        else Learned(ratio=None, control=None, best=best, failure=failure(kind))
        for kind in planted.assignment.models
    }
