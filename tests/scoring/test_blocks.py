"""Intervals and ties under every metric, on errors with fat tails that last a while and that models share."""

import numpy as np
import pytest

from grader.scoring.metrics import METRICS
from grader.scoring.statistics import Bootstrap, count_tied, mean_of
from grader.scoring.steps import Steps

every_metric = pytest.mark.parametrize("metric", METRICS)
SHAPES = [(6, 1, 0), (24, 6, 0.6), (336, 24, 0.8)]


class Field:
    def __init__(self, seed, metric, steps, horizon, memory):
        self.random, self.steps, self.memory = np.random.RandomState(seed), steps, memory
        self.shared = self.drift()
        self.bootstrap = Bootstrap(Steps((), np.zeros(steps), 2 * self.errors(), METRICS[metric], horizon, 3, horizon))

    def drift(self):
        shocks = self.random.standard_t(6, self.steps + 29) * np.sqrt(1 - self.memory**2)
        return np.convolve(shocks, self.memory ** np.arange(30), "valid")

    def errors(self):
        return 0.8 * self.shared + 0.6 * self.drift()

    def models(self, count):
        return [self.bootstrap.estimate(self.errors()) for _ in range(count)]

    def ties(self, errors):
        entry = self.bootstrap.estimate(errors)
        ranked = sorted([entry, *self.models(5)], key=lambda it: it.ratio)
        return entry in ranked[: count_tied(ranked)]


@every_metric
@pytest.mark.parametrize("shape", SHAPES)
def test_equal_models_tie_and_clearly_worse_ones_do_not(metric, shape):
    fields = [Field(seed, metric, *shape) for seed in range(100)]
    assert np.mean([it.ties(it.errors()) for it in fields]) >= 0.88
    assert np.mean([it.ties((1.5 if it.steps > 100 else 5) * it.errors()) for it in fields]) <= 0.08
    true = METRICS[metric].finish(METRICS[metric].cost(0.5))
    assert np.mean([low <= true <= high for low, high in (it.models(1)[0].interval for it in fields)]) >= 0.85


@every_metric
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("miss", [300, 1e100])
def test_wild_forecasts_buy_no_tie(metric, shape, miss):
    for seed in range(10):
        field = Field(seed, metric, *shape)
        errors = field.errors()
        errors[[1, -2]] += miss
        assert not field.ties(errors)


@every_metric
@pytest.mark.parametrize("steps", [1, 2, 50])
def test_the_ratio_is_of_scores_and_a_perfect_model_leads_alone(metric, steps):
    bootstrap = Bootstrap(Steps((), np.zeros(steps), np.full(steps, 2.0), METRICS[metric], 1, horizon=1))
    perfect, half = bootstrap.estimate(np.zeros(steps)), bootstrap.estimate(np.ones(steps))
    assert half.ratio == pytest.approx(0.25 if metric == "mse" else 0.5)
    assert mean_of([perfect, half]).interval == pytest.approx((half.ratio / 2,) * 2)
    assert count_tied([perfect, mean_of([perfect, perfect]), half]) == 2
