"""What every policy owes its callers. The market has dated events, so that those which learn can."""

import pickle

import numpy as np
import pytest

from tests.support.history import as_records, lived_tables
from tests.support.markets import live_lists, overlap, plan_of
from tests.support.planning import admit_now, solve_now
from uncrowd.api.lists.live import LiveScores
from uncrowd.market.eligibility import eligible
from uncrowd.market.market import Market
from uncrowd.mirror.mirror import Mirror
from uncrowd.policies.registry import POLICIES, dump_policy, load_policy, make_policy
from uncrowd.scoring.registry import choose_scorer

pytestmark = pytest.mark.parametrize("name", POLICIES)


def test_its_options_survive_storing(name):
    policy = make_policy(name, k=7)
    assert load_policy(dump_policy(policy)) == pickle.loads(pickle.dumps(policy)) == policy


def test_its_lists_are_full_eligible_and_those_of_request_time(name):
    market = Market.from_tables(*lived_tables())
    plan, rows = plan_of(market, make_policy(name)), np.flatnonzero(market.seekers.active)[::4]
    lists = plan.lists.jobs[rows]
    assert plan.figures.converged
    assert all(len(set(listed)) == 10 for listed in lists)
    assert np.take_along_axis(eligible(market, rows, np.arange(len(market.jobs))), lists, 1).all()
    assert overlap(live_lists(market, choose_scorer(market), plan, rows), lists) > 0.99


def test_the_order_of_rows_changes_nothing(name):
    def lists(tables):
        market = Market.from_tables(*tables)
        active, ids = np.flatnonzero(market.seekers.active), market.seekers.ids.to_numpy()
        return market.jobs.ids.to_numpy()[plan_of(market, make_policy(name)).lists.jobs[active[ids[active].argsort()]]]

    assert (lists(lived_tables()) == lists(table.reverse() for table in lived_tables())).mean() > 0.99


@pytest.mark.anyio
async def test_a_new_job_is_offered_to_the_seekers_whose_lists_it_enters(name, store, settings):
    jobs, seekers, events = lived_tables()
    for records, table in zip((store.jobs, store.seekers, store.events), (jobs, seekers, events), strict=True):
        await records.upsert(as_records(table))
    await solve_now(settings, policy=name)
    await store.jobs.put("new", {"vector": [0.0] * 8 + [4.0], "capacity": 5})
    await admit_now(settings)

    view, states = await Mirror(store).read(seekers.filter(status="active")["id"].to_list(), history=True)
    scoring, holders = await view.scoring(), []
    for state in states:
        seeker = await view.seekers([state])
        live = LiveScores.of(view.jobs, seeker, await view.bind(seeker, *scoring), scoring[1], None)
        holders.append(view.row_of["new"] in live.rank(view.plan.rule, view.prices, 10).rows)
    has_new_job = np.array([state.has_new_job for state in states])
    assert not view.unpriced[view.row_of["new"]]
    assert 0 < 0.8 * (has_new_job | holders).sum() <= (has_new_job & holders).sum()
