"""On simulated prices with fat tails and calm and wild spells, where the true ratios are known."""

import numpy as np
import pytest

from grader.scoring.metrics import METRICS
from grader.scoring.statistics import Bootstrap, count_tied, mean_of
from grader.scoring.steps import Steps

MINUTES = 778


class Market:
    def __init__(self, seed):
        self.random = np.random.RandomState(seed)
        self.volatility = 0.1 * np.exp(0.35 * self.drift(0.95))
        self.last = np.full(MINUTES, 150.0)
        self.truth = self.last + self.volatility * self.random.standard_t(6, MINUTES) / np.sqrt(1.5)
        self.bootstrap = Bootstrap(Steps((), self.truth, self.last, METRICS["mse"], 15))

    def drift(self, memory):
        shocks = self.random.randn(MINUTES + 99) * np.sqrt(1 - memory**2)
        return np.convolve(shocks, memory ** np.arange(100), "valid")

    def forecasts(self, ratio):
        """In the long run they have this ratio. Their errors last for some minutes, as a real model's do."""
        return self.last + np.sqrt(ratio - 1) * self.volatility * self.drift(0.7)

    def model(self, ratio):
        return self.bootstrap.estimate(self.forecasts(ratio))


def tied(models):
    ranked = sorted(models, key=lambda model: model.ratio)
    return ranked[: count_tied(ranked)]


@pytest.mark.parametrize("ratio", [1.01, 1.5])
def test_the_interval_covers_the_true_ratio_about_as_often_as_it_says(ratio):
    intervals = [Market(seed).model(ratio).interval for seed in range(300)]
    assert 0.9 <= np.mean([low <= ratio <= high for low, high in intervals]) <= 0.98


@pytest.mark.parametrize("size", [2, 40])
def test_equally_good_models_mostly_tie_although_the_leader_is_the_luckiest(size):
    shares = []
    for seed in range(800 // size):
        market = Market(seed)
        shares.append(len(tied([market.model(1.01) for _ in range(size)])) / size)
    assert 0.92 <= np.mean(shares) < 1


def test_a_clearly_worse_model_is_not_tied():
    for seed in range(30):
        market = Market(seed)
        worse = market.model(1.3)
        assert worse not in tied([worse, *(market.model(1.005) for _ in range(10))])


@pytest.mark.parametrize("miss", [5, 1e3, 1e100])
def test_one_wild_forecast_buys_no_tie_and_changes_nobody_elses(miss):
    for seed in range(10):
        market = Market(seed)
        field = [market.model(ratio) for ratio in np.linspace(1.001, 1.1, 15)]
        forecasts = market.forecasts(1.001)
        forecasts[100] += miss
        assert tied([*field, market.bootstrap.estimate(forecasts)]) == tied(field)


def test_a_wild_forecast_that_meets_a_jump_in_the_price_buys_no_tie():
    market = Market(0)
    market.truth[100] += 1.5
    market.bootstrap = Bootstrap(Steps((), market.truth, market.last, METRICS["mse"], 15))
    field = [market.model(ratio) for ratio in (1.001, 1.002, 1.3)]
    forecasts = market.forecasts(1.001)
    forecasts[100] += 5
    assert tied([*field, market.bootstrap.estimate(forecasts)]) == tied(field)
    assert len(tied(field)) == 2


def test_identical_forecasts_tie_and_have_one_interval_on_every_run():
    market = Market(0)
    forecasts = market.forecasts(1.02)
    twins = [Bootstrap(Steps((), market.truth, market.last, METRICS["mse"], 15)).estimate(forecasts) for _ in range(3)]
    assert len({twin.interval for twin in twins}) == 1
    assert tied([*twins, market.model(2)]) == twins


def test_pairing_tells_apart_models_whose_intervals_overlap():
    market = Market(0)
    forecasts = market.forecasts(1.2)
    better, worse = (market.bootstrap.estimate(market.truth + (forecasts - market.truth) * k) for k in (1, 1.02))
    assert worse.interval[0] < better.interval[1]
    assert tied([better, worse]) == [better]


def test_the_last_price_and_missing_minutes_have_no_spread():
    market = Market(0)
    estimate = market.bootstrap.estimate([None] * 100 + list(market.last[100:]))
    assert (estimate.ratio, estimate.interval) == (1, (1, 1))


def test_the_mean_of_two_models_is_narrower_only_if_they_err_apart():
    market = Market(0)
    one, other = market.model(1.01), market.model(1.01)
    assert mean_of([one, one]).interval == pytest.approx(one.interval)
    both = mean_of([one, other])
    assert both.ratio == (one.ratio + other.ratio) / 2
    assert np.ptp(both.interval) < 0.9 * (np.ptp(one.interval) + np.ptp(other.interval)) / 2


@pytest.mark.parametrize("minutes", [2, 300])
def test_a_price_that_moves_once_still_gives_finite_figures(minutes):
    last = np.full(minutes, 10.0)
    truth = last + (np.arange(minutes) == 1)
    bootstrap = Bootstrap(Steps((), truth, last, METRICS["mse"], 15))
    perfect, off = bootstrap.estimate(truth), bootstrap.estimate(last + 3)
    assert perfect.interval == (0, 0)
    assert np.isfinite(off.interval).all()
    assert count_tied([]) == 0
    assert count_tied([perfect, perfect]) == 2
