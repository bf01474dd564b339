"""A zip and a task give a frozen bundle; a bundle and a hidden part give forecasts. The task's contract does both."""

TRAINING_VERSION = 5
"""Raise it with any change that can alter what `prepare` gives. Courses then offer the TA a retraining."""
SCORING_VERSION = 4
"""Raise it with any change that can alter a frozen model's score. Courses then score their frozen models again."""
