"""One training each, with the hand-in's own code. These run in the worker processes."""

import logging

import keras

from reference_solution.hand_in.hw4_reference import Design, build, fit, learn, predict
from reference_solution.study.splits import Figure, Split


def start_afresh(seed: int) -> None:
    logging.getLogger("tensorflow").setLevel(logging.ERROR)  # It takes so many new models for a mistake.
    keras.backend.clear_session(free_memory=False)
    keras.utils.set_random_seed(seed)


def as_trained(kind: str, split: Split, seed: int, design: Design) -> Figure:
    start_afresh(seed)
    fitted, scored = split.fitted_and_scored(design.window)
    model = build(kind, design)
    fit(model, design, fitted.x, fitted.y)
    return split.measure(split.in_dollars(scored, predict(model, scored.x)))


def as_handed_in(kind: str, seed: int, design: Design, split: Split) -> tuple[Figure, float]:
    """With its trust."""
    start_afresh(seed)
    fitted, scored = split.fitted_and_scored(design.window)
    learned = learn(kind, design, fitted.x, fitted.y)
    return split.measure(split.in_dollars(scored, predict(learned.model, scored.x))), learned.trust
