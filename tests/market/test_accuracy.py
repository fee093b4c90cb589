import numpy as np
import pytest

from uncrowd.market.accuracy import Hits, Ratio, paired_difference
from uncrowd.market.holdout import Holdout
from uncrowd.market.ragged import Ragged


def test_measures_match_a_worked_example():
    pairs = Ragged.of_lengths(np.array([3, 0, 1]), np.array([7, 5, 9, 1]))
    lists = np.array([[5, 6, 7], [1, 2, 3], [2, -1, -1]])
    hits = Hits.find(lists, Holdout(None, pairs, "given", unknown=1))
    assert hits.recall(1).value == 1 / 5
    assert hits.recall(3).value == 2 / 5
    assert hits.recall(3).among(np.array([0])).value == 2 / 3
    assert hits.ndcg(3).value == pytest.approx((1 + 1 / 2) / (1 + 1 / np.log2(3) + 1 / 2) / 2)
    assert hits.ndcg(1).value == 1 / 2
    assert hits.average_precision(3).value == pytest.approx((1 + 2 / 3) / 3 / 2)


@pytest.mark.parametrize("seekers", [500, 50_000])
def test_the_interval_is_as_wide_as_the_paired_standard_error_says(seekers):
    random = np.random.default_rng(0)
    baseline, gaps = random.normal(0, 10, seekers), random.normal(0.3, 1, seekers)
    difference = paired_difference(Ratio(baseline + gaps, np.ones(seekers)), Ratio(baseline, np.ones(seekers)))
    assert difference.low < difference.value == pytest.approx(gaps.mean())
    assert difference.high - difference.low == pytest.approx(2 * 1.96 / np.sqrt(seekers), rel=0.12)
