import numpy as np
import pytest

from uncrowd.market.keys import id_keys
from uncrowd.ranking.one_list import JobColumns, rank_related
from uncrowd.ranking.rule import EligibleJobs, Rule


def ranked(rule, scores, prices=0, employers=0, copies=0, openings=1, depth=None, reserved=(), seeker=1):
    count = len(scores)
    candidates = EligibleJobs(
        np.array(scores, float),
        np.broadcast_to(np.array(prices, float), count),
        id_keys(map(str, range(count))),
        np.broadcast_to(np.array(employers, np.uint64), count),
        np.broadcast_to(copies, count),
        np.broadcast_to(openings, count),
    )
    return rule.rank(seeker, candidates, depth or rule.k, reserved).order.tolist()


def test_jobs_fall_by_score_less_price():
    assert ranked(Rule(3), [3, 2, 1, 0], prices=[2.5, 0, 0, 0]) == [1, 2, 0]


def test_no_price_promotes_an_unrelated_job_and_a_forbidden_one_is_never_shown():
    assert ranked(Rule(4), [np.nan, 1, -np.inf, 2], prices=[-100, 50, -100, 50]) == [3, 1, 0]


def test_the_floor_weakens_prices_only_as_far_as_it_must():
    scores, prices = [10, 6, 1, 0], [20, 10, 0, 0]
    assert ranked(Rule(1), scores, prices) == [2]
    assert ranked(Rule(1, max_loss=0.5), scores, prices) == [1]
    assert ranked(Rule(1, max_loss=0.1), scores, prices) == [0]


def test_the_employer_limit_reorders_a_list_and_never_shortens_it():
    assert ranked(Rule(3, employer_limit=1), [5, 4, 3, 2, 1], employers=[7, 7, 8, 0, 0]) == [0, 2, 3]
    assert ranked(Rule(3, employer_limit=1), [5, 4, 3], employers=[7, 7, 8]) == [0, 2, 1]


def test_copies_come_after_the_jobs_past_the_employer_limit_and_before_unrelated_ones():
    scores, employers, copies = [5, 4, 3, 2, np.nan], [7, 7, 7, 8, 9], [1, 1, 0, 0, 0]
    assert ranked(Rule(5, employer_limit=1), scores, employers=employers, copies=copies) == [0, 3, 2, 1, 4]
    assert ranked(Rule(2), scores, prices=[1.5, 0, 0, 0, 0], employers=employers, copies=copies) == [1, 2]


def test_a_reserved_job_takes_the_last_place_and_the_displaced_one_comes_next():
    assert ranked(Rule(3), [5, 4, 3, 2, 1], reserved=[4], depth=5) == [0, 1, 4, 2, 3]


@pytest.mark.parametrize("seed", range(40))
def test_the_compiled_rule_gives_the_plain_ranking(seed):
    random = np.random.default_rng(seed)
    count = int(random.choice([1, 4, 30, 700]))
    rule = Rule(5, int(random.integers(3)), random.choice([0, 0.1]), [None, 0.02, 0.3][seed % 3])
    scores = np.where(random.random(count) < 0.8, random.normal(size=count).round(seed % 4), np.nan) + 1e6 * (seed % 2)
    employers, copies = random.integers(4, size=count), random.integers(-20, 5, count).clip(0).astype(np.int32)
    employers[copies > 0] = copies[copies > 0]  # copies of an ad have one employer
    prices, depth = random.exponential(size=count), int(random.choice([3, 20, 1000]))
    jobs = JobColumns(prices, id_keys(map(str, range(count))), employers.astype(np.uint64), copies)
    expected = [place for place in ranked(rule, scores, prices, employers, copies, 1, depth) if scores[place] > -np.inf]
    assert rank_related(rule, 1, scores, np.arange(count), jobs, depth).tolist() == expected


def test_unrelated_jobs_are_drawn_in_proportion_to_their_openings():
    firsts = [
        ranked(Rule(1), [np.nan] * 2, openings=[1, 3], seeker=int(key))[0] for key in id_keys(map(str, range(2000)))
    ]
    assert np.mean(firsts) == pytest.approx(0.75, abs=0.03)
