from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from uncrowd.errors import BadInput
from uncrowd.market.holdout import hold_out, split_events
from uncrowd.market.market import Market

START = datetime(2026, 1, 1, tzinfo=UTC)
JOBS = pl.DataFrame({"id": [f"j{number}" for number in range(10)], "capacity": 1})


def events(*rows):
    """From (seeker, job, type) and, optionally, a day."""
    return pl.DataFrame(
        [(*row[:3], START + timedelta(days=row[3]) if row[3:] else None) for row in rows],
        {"seeker_id": pl.String, "job_id": pl.String, "type": pl.String, "timestamp": pl.Datetime("us", "UTC")},
        orient="row",
    )


def named(market, ragged, jobs=None):
    jobs = ragged.values if jobs is None else jobs
    return set(zip(market.seekers.ids.gather(ragged.owners), market.jobs.ids.gather(jobs), strict=True))


def fitted_pairs(holdout):
    known = holdout.training.seekers.events
    return named(holdout.training, known, known.values["job"])


def test_dated_events_are_split_by_time_and_nothing_later_is_fitted():
    rows = [("a", f"j{day}", "apply", day) for day in range(9)] + [
        ("b", "j0", "dismiss", 8),
        ("a", "j8", "impression", 0),
    ]
    market = Market.from_tables(JOBS, events=events(*rows))
    holdout = split_events(market)
    assert holdout.method == "time"
    assert named(market, holdout.pairs) == {("a", "j7"), ("a", "j8")}
    assert fitted_pairs(holdout) == {("a", f"j{day}") for day in range(7)}
    assert named(market, holdout.training.seekers.excluded) == fitted_pairs(holdout)


def test_a_split_by_time_reopens_ads_that_filled_or_expired_later():
    jobs = JOBS.with_columns(expires_at=START + timedelta(days=20))
    rows = [("a", f"j{day}", "apply", day) for day in range(9)] + [("b", "j0", "hire", 1), ("b", "j1", "hire", 9)]
    training = split_events(Market.from_tables(jobs, events=events(*rows))).training
    assert training.jobs.openings_at(training.now).tolist() == [0] + [1] * 9


@pytest.mark.parametrize("day", [(), (3,)], ids=["undated", "all at one moment"])
def test_otherwise_one_pair_is_held_for_each_seeker_with_several_whatever_the_row_order(day):
    rows = [(f"s{seeker}", f"j{job}", "apply", *day) for seeker in range(40) for job in range(1 + seeker % 8)]

    def held(table, jobs, seed):
        holdout = split_events(Market.from_tables(jobs, events=table), seed)
        pairs = named(holdout.training, holdout.pairs)
        assert fitted_pairs(holdout) == {row[:2] for row in rows} - pairs
        return pairs

    pairs = held(events(*rows), JOBS, seed=0)
    assert sorted(seeker for seeker, _ in pairs) == sorted(f"s{seeker}" for seeker in range(40) if seeker % 8)
    assert held(events(*rows).sample(fraction=1, shuffle=True, seed=1), JOBS.reverse(), seed=0) == pairs
    assert held(events(*rows), JOBS, seed=1) != pairs


def test_given_pairs_leave_the_training_events_and_are_counted():
    market = Market.from_tables(JOBS, events=events(("a", "j0", "apply"), ("a", "j1", "apply")))
    given = [("a", "j1", "apply"), ("a", "j2", "click"), ("a", "j2", "apply"), ("a", "j3", "dismiss")]
    holdout = hold_out(market, events(*given, ("stranger", "j1", "apply")))
    assert named(market, holdout.pairs) == {("a", "j1"), ("a", "j2")}
    assert (holdout.overlap, holdout.unknown) == (1, 1)
    assert fitted_pairs(holdout) == {("a", "j0")}
    assert np.array_equal(holdout.training.seekers.excluded.values, [0])


@pytest.mark.parametrize(
    ("rows", "message"),
    [([], "empty"), ([("a", "j1", "impression")], "empty"), ([("b", "j1", "apply"), ("a", "x", "apply")], "known")],
)
def test_useless_held_out_events_are_refused(rows, message):
    with pytest.raises(BadInput, match=message):
        hold_out(Market.from_tables(JOBS, events=events(("a", "j0", "apply"))), events(*rows))


@pytest.mark.parametrize("rows", [[], [("a", "j0", "apply")]])
def test_too_few_events_cannot_be_split(rows):
    with pytest.raises(BadInput, match="too few events"):
        split_events(Market.from_tables(JOBS, events=events(*rows)))
