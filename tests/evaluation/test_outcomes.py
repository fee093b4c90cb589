from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest

from tests.support.chances import market_of
from uncrowd.evaluation.outcomes import expected_matches, hire_chances


def test_a_seeker_reads_less_further_down_and_takes_one_job():
    market = market_of(np.full((200, 2), 0.8), 0.5, capacity=200)
    assert hire_chances(market, np.tile([0, 1], (200, 1))).mean() == pytest.approx(1 - 0.6 * 0.8, abs=0.005)


def test_a_job_hires_no_more_than_its_openings_and_favours_nobody():
    chances = hire_chances(market_of(np.ones((4, 1)), 1, capacity=2), np.zeros((4, 1), int))
    assert chances.sum() == pytest.approx(2)
    assert chances == pytest.approx([0.5] * 4, abs=0.06)


def test_pending_applications_come_first():
    events = pl.DataFrame({"seeker_id": "0", "job_id": "0", "type": "apply", "timestamp": datetime.now(UTC)})
    market = market_of(np.ones((2, 1)), 1, events=events)
    assert hire_chances(market, np.array([[-1], [0]])) == pytest.approx([0, np.exp(-1)], abs=0.05)


def test_the_second_best_applicant_is_read_half_the_time_and_gaps_count_for_nothing():
    market = market_of([[1, 1], [1, 1]], [[0.6, 1], [0.9, 1]])
    assert expected_matches(market, np.array([[0, -1], [0, -1]])) == pytest.approx(0.9 + 0.6 / 2)
