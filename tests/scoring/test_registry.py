import io

import numpy as np
import pytest

from tests.support.trades import all_scores, market_of, trade_market, trained
from uncrowd.errors import BadInput
from uncrowd.scoring.registry import choose_scorer, dump_scorer, load_scorer

JOBS = [{"id": "a", "vector": [1.0, 0.0]}, {"id": "b", "vector": [0.0, 2.0]}]


def seekers(with_vectors):
    return [{"id": f"s{n}", "vector": [1.0, 1.0] if n < with_vectors else None} for n in range(3)]


def scores(count):
    return [{"seeker_id": f"s{n}", "job_id": "b", "score": 1e6 + n / 1000} for n in range(count)]


@pytest.mark.parametrize(
    ("vectors", "scored", "expected"), [(3, 2, "pairs"), (3, 1, "vectors"), (2, 0, "vectors"), (1, 1, "blend")]
)
def test_scores_or_vectors_are_chosen_only_when_most_seekers_have_them(vectors, scored, expected):
    assert choose_scorer(market_of(JOBS, seekers(vectors), scores=scores(scored))).name == expected


def test_an_unscored_pair_is_forbidden_and_an_unscored_seeker_unrelated():
    market = market_of(JOBS, seekers(0), scores=scores(2))
    expected = [[-np.inf, 1e6], [-np.inf, 1e6 + 0.001], [np.nan, np.nan]]
    np.testing.assert_array_equal(all_scores(choose_scorer(market), market), expected)


def test_vectors_score_by_their_dot_product():
    market = market_of(JOBS, seekers(2))
    np.testing.assert_array_equal(all_scores(choose_scorer(market), market), [[1, 2], [1, 2], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("best", "no scorer 'best'"),
        ("boosted", "needs a model"),
        ("pairs", "needs scores"),
        ("vectors", "no seeker has one"),
    ],
)
def test_a_scorer_says_what_it_lacks(name, message):
    with pytest.raises(BadInput, match=message):
        choose_scorer(market_of(JOBS, seekers(0)), name)


def test_vectors_of_two_lengths_are_refused():
    with pytest.raises(BadInput, match="lengths 2 and 3"):
        choose_scorer(market_of(JOBS, [{"id": "s", "vector": [1.0, 2.0, 3.0]}]))


def test_a_model_of_another_kind_than_asked_for_is_refused():
    with pytest.raises(BadInput, match="the model is svd"):
        choose_scorer(trade_market(), "graph", trained("svd").scorer)


def test_damaged_and_newer_packs_are_refused():
    packed = dump_scorer(choose_scorer(trade_market()))
    for damaged in (b"", b"text", packed[:-40], packed[:900] + b"\xff" * 8 + packed[908:]):
        with pytest.raises(BadInput, match="damaged"):
            load_scorer(damaged)
    np.savez(newer := io.BytesIO(), format=2)
    with pytest.raises(BadInput, match="format 2"):
        load_scorer(newer.getvalue())
