"""The homework's literal figure: the average batch loss on the student's own labels. It cannot rank."""

from contextlib import suppress

from grader.contracts.csv_demo.bundle import Bundle
from grader.contracts.csv_demo.models import NoForecast, SavedModel
from grader.contracts.csv_demo.preprocessing import Preprocessing
from grader.contracts.sandboxes import Sandboxes
from grader.presets.homework.prices.days import HiddenDays, TrainingFile, spell_days
from grader.remote import Stopped
from grader.terms import Kind


def literal_losses(
    bundle: bytes, training: TrainingFile, hidden: HiddenDays, sandboxes: Sandboxes
) -> dict[Kind, float]:
    """One pass over all hidden days at once. The sandboxes see every answer, so they are thrown away after it."""
    frozen, days = Bundle.from_bytes(bundle), hidden.public + hidden.private
    text, losses = spell_days(days, training.spelling), {}
    seconds = sandboxes.assignment.limits.preprocessing_seconds
    try:
        with suppress(Stopped):
            preprocessing = Preprocessing(frozen, training, sandboxes)
            for kind in frozen.plan.models:
                rows, model = preprocessing.matrix(text, kind), SavedModel(kind, frozen, training, sandboxes)
                with suppress(Stopped, NoForecast):
                    model.require_loaded()
                    loss = model.average_batch_loss(rows, seconds) if rows else None
                    if loss is not None:
                        losses[kind] = loss
    finally:
        sandboxes.discard()
    return losses
