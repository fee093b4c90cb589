import numpy as np
import ot
import pytest
from scipy.special import softmax
from scipy.stats import rankdata

import uncrowd
from tests.support.markets import overlap, plan_of, skewed_scores, vector_tables
from uncrowd.market.market import Market
from uncrowd.policies.carot import sinkhorn
from uncrowd.policies.registry import make_policy


def dense_costs(scores, cost):
    """The paper's costs, written out for every pair."""
    capped = np.maximum(scores, -np.sort(-scores, axis=1)[:, :1000][:, -1:])
    scaled, ranks = (capped - capped.min()) / np.ptp(capped), rankdata(-capped, "min", axis=1)
    costs = {"id": -scaled, "exp": -np.exp(scaled), "rank": ranks, "ndcg": 1 - 1 / np.log2(1 + ranks)}[cost]
    return (costs - costs.min()) / np.ptp(costs)


def distance_from_pot(costs, capacity, epsilon, prices):
    """In total variation."""
    seekers = np.full(len(costs), 1 / len(costs))
    theirs = ot.sinkhorn(seekers, capacity / capacity.sum(), costs, epsilon, numItermax=100_000, stopThr=1e-11)
    return np.abs(softmax(-(costs + prices) / epsilon, axis=1) / len(costs) - theirs).sum() / 2


@pytest.mark.parametrize("cost", ["id", "exp", "rank", "ndcg"])
@pytest.mark.parametrize("epsilon", [0.01, 0.1, 1, 100])
def test_the_plan_is_pots_on_the_same_capped_costs(cost, epsilon):
    scores, capacity = skewed_scores(60, 1200), np.random.default_rng(1).integers(1, 6, 1200)
    costs = dense_costs(scores, cost)

    result = uncrowd.allocate(scores, capacity, policy="carot", cost=cost, epsilon=epsilon)

    assert result.converged
    assert distance_from_pot(costs, capacity, epsilon, result.prices) < 1e-4
    values = -(costs + result.prices)
    np.testing.assert_allclose(
        np.take_along_axis(values, result.jobs, 1), -np.sort(-values)[:, :10], atol=1e-6 * (1 + epsilon)
    )


def test_forbidden_pairs_take_the_top_cost_and_a_job_for_nobody_leaves_the_marginal():
    scores = skewed_scores(50, 30)
    forbidden = np.random.default_rng(1).random(scores.shape) < 0.3
    forbidden[:, -1] = True
    low, high = scores[~forbidden].min(), scores[~forbidden].max()
    costs = np.where(forbidden, 1, (high - scores) / (high - low))

    result = uncrowd.allocate(np.where(forbidden, -np.inf, scores), policy="carot")

    assert distance_from_pot(costs[:, :-1], np.ones(29), 0.01, result.prices[:-1]) < 1e-4
    assert not np.take_along_axis(forbidden, result.jobs, 1).any()


@pytest.mark.parametrize(("epsilon", "published", "deviation"), [(100, -0.9405, 0.029), (0.01, -0.9961, 0.0036)])
def test_appendix_b_of_the_paper(epsilon, published, deviation):
    random, draws = np.random.default_rng(0), 100
    options = {"k": 1, "policy": "carot", "epsilon": epsilon, "normalize": False}
    results = [uncrowd.allocate(-(random.random((30, 10)) + np.arange(10) / 10), **options) for _ in range(draws)]
    assert all(result.converged for result in results)
    mean = np.mean([result.metrics.congestion for result in results])
    assert mean == pytest.approx(published, abs=3 * deviation / np.sqrt(draws))


def test_a_tiny_epsilon_on_a_skewed_market_does_not_overflow():
    result = uncrowd.allocate(skewed_scores(400, 40, appeal=5), k=1, policy="carot", epsilon=1e-4)
    assert result.converged
    assert result.metrics.peak_load <= 1.2


def test_a_solve_that_runs_out_of_sweeps_says_so(monkeypatch):
    monkeypatch.setattr(sinkhorn, "MAX_SWEEPS", 2)
    result = uncrowd.allocate(skewed_scores(50, 30), policy="carot")
    assert not result.converged
    assert "did not converge" in result.warnings[0]


def test_lists_less_even_than_greedy_ones_are_warned_of():
    capacity = np.r_[np.full(10, 3), np.ones(190)]
    result = uncrowd.allocate(skewed_scores(200, 200, appeal=0), capacity, policy="carot", epsilon=10)
    assert "less well than greedy" in result.warnings[0]


def test_a_thin_kernel_reaches_the_same_prices_in_fewer_whole_sweeps(monkeypatch):
    jobs, seekers = vector_tables(1500, 1200)
    market, policy = Market.from_tables(jobs, seekers), make_policy("carot", epsilon=0.005)
    thin = plan_of(market, policy)
    monkeypatch.setattr(sinkhorn, "_THIN_ERROR", 0)
    whole = plan_of(market, policy)
    assert thin.figures.converged
    assert thin.figures.sweeps < 0.7 * whole.figures.sweeps
    assert overlap(thin.lists.jobs, whole.lists.jobs) > 0.99
