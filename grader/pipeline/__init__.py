"""prepare: a zip and the training file give a frozen bundle. score: a bundle and hidden days give forecasts."""

from grader.pipeline.dry_run import dry_run
from grader.pipeline.learning import measure_learning
from grader.pipeline.literal import literal_losses
from grader.pipeline.preparation import prepare
from grader.pipeline.sandboxes import Sandboxes
from grader.pipeline.walk import score, score_training_day

TRAINING_VERSION = 2
"""Raise it with any change that can alter what `prepare` gives. Courses then offer the TA a retraining."""
SCORING_VERSION = 2
"""Raise it with any change that can alter a frozen model's score. Courses then score their frozen models again."""

__all__ = [
    "SCORING_VERSION",
    "TRAINING_VERSION",
    "Sandboxes",
    "dry_run",
    "literal_losses",
    "measure_learning",
    "prepare",
    "score",
    "score_training_day",
]
