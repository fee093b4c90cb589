from datetime import UTC, datetime

import numpy as np
import pytest

from tests.support.history import applications, as_records, throwaways
from tests.support.planning import admit_now, leased, publish, solve_now, write_plan
from tests.support.stores import event, fill, score, vector_records
from uncrowd.market.places.geocoder import Geocoder
from uncrowd.mirror.mirror import Mirror
from uncrowd.ranking.rule import EligibleJobs
from uncrowd.worker import floods
from uncrowd.worker.admission import Admissions

pytestmark = pytest.mark.anyio

SEEKERS, JOBS, K = 400, 100, 10
SHARE = SEEKERS * K / (JOBS + 1)
STAR = {"vector": [2.0] * 6}


async def holders(store, job_id):
    """Those whose list has the job if it is ranked live, and those whom the worker marked for that."""
    view, states = await Mirror(store).read([f"s{n}" for n in range(SEEKERS)], history=True)
    scorer, encoding = await view.scoring()
    seekers, jobs = await view.seekers(states), view.jobs
    everything = np.ones((SEEKERS, len(jobs)), bool)
    ranked = set()
    for state, key, scores in zip(
        states, seekers.keys, scorer.score(scorer.encode_seekers(seekers, encoding), encoding, everything), strict=True
    ):
        candidates = EligibleJobs(scores, view.prices, jobs.keys, jobs.employers, jobs.copies.groups, jobs.openings)
        if view.row_of[job_id] in view.plan.rule.rank(key, candidates, K).order:
            ranked.add(state.id)
    return ranked, {state.id for state in states if state.has_new_job}


@pytest.mark.parametrize("policy", [{}, {"policy": "carot", "cost": "id"}, {"policy": "carot", "cost": "exp"}])
async def test_a_job_that_everyone_wants_enters_lists_without_flooding(store, settings, policy):
    await fill(store, SEEKERS, JOBS)
    await solve_now(settings, **policy)
    await store.jobs.put("star", STAR)
    await admit_now(settings)
    ranked, has_new_job = await holders(store, "star")
    assert SHARE < len(ranked) <= 3.3 * SHARE
    assert len(ranked ^ has_new_job) <= 0.1 * len(ranked)


async def test_seekers_who_are_read_in_parts_bid_as_if_read_at_once(store, settings, monkeypatch):
    await fill(store, SEEKERS, JOBS)
    outcomes = []
    plans = [await solve_now(settings) for _ in range(2)]
    await store.jobs.put("star", STAR)
    for plan_id, part in zip(plans, (SEEKERS + 1, 70), strict=True):
        monkeypatch.setattr("uncrowd.worker.admission.PART_SEEKERS", part)
        await store.plans.activate(plan_id)
        await admit_now(settings)
        view = await Mirror(store).view()
        outcomes.append((view.prices[view.row_of["star"]], (await holders(store, "star"))[1]))
    (price, has_new_job), in_parts = outcomes
    assert len(has_new_job) > SHARE
    assert in_parts == (pytest.approx(price), has_new_job)


@pytest.mark.parametrize("cost", ["rank", "ndcg"])
async def test_under_costs_by_rank_a_new_job_goes_to_those_whom_it_suits_best(store, settings, cost):
    await fill(store, SEEKERS, JOBS)
    await solve_now(settings, policy="carot", cost=cost)
    await store.jobs.put("star", STAR)
    await admit_now(settings)
    ranked, has_new_job = await holders(store, "star")
    assert SHARE < len(has_new_job) <= 3 * SHARE
    assert len(has_new_job & ranked) > 0.9 * len(has_new_job)


async def test_greedy_lets_a_new_job_into_every_list_that_it_earns(store, settings):
    await fill(store, SEEKERS, JOBS)
    await solve_now(settings, policy="greedy")
    await store.jobs.put("star", STAR)
    await admit_now(settings)
    ranked, has_new_job = await holders(store, "star")
    assert ranked == has_new_job
    assert len(ranked) > 5 * SHARE


async def test_a_new_job_with_a_boost_gets_that_multiple_of_its_slots(store, settings):
    await fill(store, SEEKERS, JOBS)
    await solve_now(settings)
    slots = []
    for boost in 1, 2, 0.5:
        await store.jobs.put("star", STAR | {"boost": boost})
        await admit_now(settings)
        slots.append(len((await holders(store, "star"))[0]) / boost)
    assert slots == pytest.approx([slots[0]] * 3, rel=0.15)


async def test_a_boost_between_solves_does_not_override_a_flood(store, settings):
    await fill(store, SEEKERS, JOBS)
    await store.events.upsert(as_records(applications("j0", 300, datetime.now(UTC))))
    await solve_now(settings, policy="balanced")
    await store.jobs.patch("j0", {"boost": 10})
    await admit_now(settings)
    assert len((await holders(store, "j0"))[0]) < SHARE / 4


async def test_an_edited_job_is_priced_again_and_kept_from_those_who_ruled_it_out(store, settings):
    await fill(store, SEEKERS, JOBS)
    await store.events.upsert([event(f"s{n}", "j0", "dismiss") for n in range(200)])
    await solve_now(settings)
    await store.jobs.patch("j0", STAR)
    await admit_now(settings)
    _, has_new_job = await holders(store, "j0")
    assert has_new_job
    assert has_new_job <= {f"s{n}" for n in range(200, SEEKERS)}


async def test_a_job_posted_during_a_solve_is_in_that_plan_from_its_first_moment(store, settings):
    await fill(store, SEEKERS, JOBS)
    async with leased(settings) as (own, token):
        summary = await write_plan(own, settings, token)
        await store.jobs.put("star", STAR)
        await publish(own, settings, token, summary)
    ranked, has_new_job = await holders(store, "star")
    assert len(ranked & has_new_job) > SHARE


async def test_scores_that_follow_a_new_job_set_its_price(store, settings):
    random = np.random.default_rng(0)
    await store.jobs.upsert([{"id": f"j{job}"} for job in range(JOBS)])
    await store.scores.upsert([score(f"s{n}", f"j{j}", random.normal()) for n in range(SEEKERS) for j in range(JOBS)])
    plan_id = await solve_now(settings)
    async with leased(settings) as (own, token):
        admissions = Admissions(own, Geocoder(), token, plan_id)
        await store.jobs.put("star", {})
        assert not await admissions.follow_scores(await admissions.mirror.view(), 0)
        await store.scores.upsert([score(f"s{n}", "star", 3 + random.normal(0, 0.3)) for n in range(SEEKERS)])
        assert await admissions.follow_scores(await admissions.mirror.view(), 0)
    ranked, _ = await holders(store, "star")
    assert SHARE < len(ranked) <= 3.3 * SHARE


async def test_a_plan_without_seekers_or_jobs_takes_new_ones(store, settings):
    await solve_now(settings)
    await store.jobs.upsert(vector_records("j", 3))
    await admit_now(settings)
    assert not (await Mirror(store).view()).unpriced.any()


async def test_many_crowds_are_read_a_few_at_a_time_and_the_largest_first(store, settings, monkeypatch):
    monkeypatch.setattr(floods, "MOST_CROWDS", 2)
    await fill(store, SEEKERS, JOBS)
    plan_id = await solve_now(settings, policy="balanced")
    for number in range(5):
        await store.events.upsert(as_records(throwaways(f"j{number}", 100 + number, datetime.now(UTC))))
    async with leased(settings) as (worker, token):
        admissions, looks = Admissions(worker, settings.geocoder, token, plan_id), []
        for _ in range(3):
            await admissions.floods.follow(await admissions.mirror.view(), await worker.now())
            view = await admissions.mirror.view()
            looks.append(set(view.table.ids[view.surcharges + view.doubted > 0]))
    assert looks == [{"j4", "j3"}, {"j4", "j3", "j2", "j1"}, {"j4", "j3", "j2", "j1", "j0"}]
