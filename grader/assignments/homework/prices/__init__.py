"""Reads or simulates a course's prices, and splits, stores and spells them."""

from grader.assignments.homework.prices.days import Day, HiddenDays, TrainingFile
from grader.assignments.homework.prices.files import read_days, read_training, write_days
from grader.assignments.homework.prices.simulate import simulate_prices
from grader.assignments.homework.prices.split import (
    CoursePrices,
    pair_prices,
    require_gradable,
    split_prices,
    take_hidden,
)

__all__ = [
    "CoursePrices",
    "Day",
    "HiddenDays",
    "TrainingFile",
    "pair_prices",
    "read_days",
    "read_training",
    "require_gradable",
    "simulate_prices",
    "split_prices",
    "take_hidden",
    "write_days",
]
