import numpy as np
import pytest
from scipy import sparse

import uncrowd
from tests.support.markets import skewed_scores

POLICIES = pytest.mark.parametrize("policy", ["balanced", "greedy", "carot"])
NO = -np.inf

ORDINARY_MARKETS = {
    "no jobs": (np.empty((2, 0)), None, [set(), set()]),
    "no seekers": (np.empty((0, 3)), None, []),
    "nobody and nothing": (np.empty((0, 0)), None, []),
    "one of each": ([[0.5]], None, [{0}]),
    "fewer jobs than k": ([[1, 2], [2, 1]], None, [{0, 1}, {0, 1}]),
    "a job with no opening": ([[9, 1, 2]], [0, 1, 1], [{1, 2}]),
    "no opening at all": ([[1, 2]], [0, 0], [set()]),
    "a seeker with no eligible job": ([[NO, NO], [1, 2]], None, [set(), {0, 1}]),
    "a job eligible for nobody": ([[1, NO], [2, NO]], None, [{0}, {0}]),
    "nothing eligible": ([[NO, NO]], None, [set()]),
    "regions with no pairs between them": ([[1, 2, NO], [2, 1, NO], [NO, NO, 1]], [1, 1, 50], [{0, 1}, {0, 1}, {2}]),
    "the largest numbers": ([[1e308, -1e308, 0]], None, [{0, 1, 2}]),
}


@POLICIES
@pytest.mark.parametrize("name", ORDINARY_MARKETS)
@pytest.mark.filterwarnings("error")
def test_ordinary_markets_work(policy, name):
    scores, capacity, expected = ORDINARY_MARKETS[name]
    result = uncrowd.allocate(scores, capacity, k=3, policy=policy)
    assert result.jobs.shape == (len(expected), 3)
    assert [set(row) - {-1} for row in result.jobs.tolist()] == expected
    assert result.converged
    assert np.isfinite(result.prices).all()


def test_greedy_tells_apart_scores_that_differ_in_the_tenth_digit():
    scores = 1e6 + skewed_scores(40, 300) * 1e-3
    assert (uncrowd.allocate(scores, policy="greedy").jobs == np.argsort(-scores)[:, :10]).all()


@pytest.mark.parametrize("outlier", [1e9, -1e9, np.finfo("f4").min])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_an_outlier_blurs_no_other_score(outlier, dtype):
    scores = skewed_scores(40, 30).astype(dtype)
    scores[:, 0] = outlier
    assert (uncrowd.allocate(scores, k=30, policy="greedy").jobs == np.argsort(-scores)).all()


@POLICIES
def test_a_sparse_matrix_equals_a_dense_one_with_its_absent_pairs_forbidden(policy):
    scores = np.round(skewed_scores(200, 80), 1)  # some are 0, and stored
    given = np.random.default_rng(1).random(scores.shape) < 0.3
    given[0] = False
    matrix = sparse.coo_array((scores[given], np.nonzero(given)), shape=scores.shape)
    dense = uncrowd.allocate(np.where(given, scores, NO), policy=policy)
    assert (uncrowd.allocate(matrix, policy=policy).jobs == dense.jobs).all()


def test_the_arguments_are_left_as_they_were():
    scores = skewed_scores(50, 200).astype("f4")
    scores.flags.writeable = False
    assert (uncrowd.allocate(scores).jobs == uncrowd.allocate(np.asfortranarray(scores)).jobs).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scores": [[1, np.nan]]}, r"scores\[0, 1\] is nan"),
        ({"scores": [[1], [np.inf]]}, r"scores\[1, 0\] is inf"),
        ({"scores": sparse.csr_array([[0, 0], [0, np.nan]])}, r"scores\[1, 1\] is nan"),
        ({"scores": [1, 2]}, "2-dimensional"),
        ({"scores": [["high"]]}, "array of numbers"),
        ({"capacity": [1, -1]}, r"capacity\[1\] is -1"),
        ({"capacity": [1, 0.5]}, r"capacity\[1\] is 0.5"),
        ({"capacity": [1]}, "there are 2 jobs"),
        ({"k": 0}, "k must be"),
        ({"policy": "fair"}, "policy must be one of"),
        ({"epsilon": 0}, "epsilon must be"),
        ({"relevance_budget": np.nan}, "relevance_budget must be"),
        ({"relevance_budget": "0.1"}, "relevance_budget must be"),
        ({"budget": 0.1}, "no option 'budget'"),
        ({"job_ids": ["a", "a"]}, "2 different ids"),
        ({"policy": "hires"}, "p_apply and p_accept"),
        ({"p_apply": [[1, 1]]}, "either scores, or both"),
        ({"scores": None, "p_apply": [[1, 1]], "p_accept": [[1, 1.5]]}, r"p_accept\[0, 1\] is 1.5"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(uncrowd.BadInput, match=message):
        uncrowd.allocate(**{"scores": [[1, 2]]} | arguments)
