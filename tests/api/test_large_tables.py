"""Live lists from cells, with the thresholds lowered so that a small table is searched as a large one is."""

import asyncio

import numpy as np
import pytest

from loadtests.markets import read_market, write_portal
from tests.support.markets import vector_tables
from tests.support.planning import leased, publish, solve_now, write_plan
from uncrowd.api.context import Services
from uncrowd.api.lists import readiness, recommender
from uncrowd.api.monitoring import routes as monitoring
from uncrowd.api.search.ranking import rank
from uncrowd.errors import Unavailable
from uncrowd.mirror import indexes, job_index, mirror, view
from uncrowd.retrieval import cells, tiling
from uncrowd.scoring.blend import Blend
from uncrowd_client.messages.lists import CandidateOptions, ListOptions, RankRequest
from uncrowd_client.messages.visitors import Visitor

pytestmark = pytest.mark.anyio

SHOWN = "id", "title", "skills", "latitude", "longitude"


async def fill_portal(store, folder, seekers, jobs):
    write_portal(folder, seekers, jobs)
    market = read_market(folder)
    ads = market.jobs.records.select(*SHOWN, "employer", "contract_type").to_dicts()
    people = market.seekers.records.select(*SHOWN, discoverable=True).to_dicts()
    await store.jobs.upsert(ads)
    await store.seekers.upsert(people)
    events = market.seekers.events
    pairs = zip(events.owners, events.values["job"], strict=True)
    await store.events.upsert(
        [{"seeker_id": people[s]["id"], "job_id": ads[j]["id"], "type": "save"} for s, j in pairs]
    )
    return people


def ids(reply):
    return [item["job_id"] for item in reply["items"]]


@pytest.mark.parametrize("districted", [10**6, 1000])
async def test_cells_give_the_lists_of_an_exact_search_as_jobs_come_and_go(
    store, settings, tmp_path, monkeypatch, districted
):
    monkeypatch.setattr(cells, "DISTRICTED_JOBS", districted)
    monkeypatch.setattr(cells, "DISTRICT_JOBS", 128)
    monkeypatch.setattr(job_index, "LEAST_BREADTH", 0)
    monkeypatch.setattr(job_index, "LIVE_INDEXED_JOBS", 1000)
    monkeypatch.setattr(cells, "INDEXED_JOBS", 1000)
    monkeypatch.setattr(tiling, "INDEXED_SEEKERS", 10)
    people = await fill_portal(store, tmp_path, 60, 4000)
    await solve_now(settings)
    indexed, exact = Services(store, settings), Services(store, settings)
    await (first := await indexed.mirror.view()).scorer.prepare(first.table)
    await store.seekers.upsert([{"id": person["id"], "attributes": {"edited": True}} for person in people])

    async def agreement(**options):
        async def lists(services):
            asked = (recommender.for_seeker(services, person["id"], ListOptions(**options)) for person in people)
            return map(ids, await asyncio.gather(*asked))

        pairs = list(zip(await lists(indexed), await lists(exact), strict=True))
        assert all(len(ours) == len(theirs) > 0 for ours, theirs in pairs)
        return np.mean([np.isin(theirs, ours).mean() for ours, theirs in pairs])

    live = await indexed.seekers.score(*await indexed.seekers.read("s0", history=True))
    assert len(live.rows) < 2000
    assert await agreement() > 0.98
    employers = first.jobs.records["employer"].value_counts(sort=True)["employer"]
    assert await agreement(where=[f"employer={employers[40]}"]) == 1
    hits = RankRequest(seeker_id="s0", job_ids=[f"j{number}" for number in range(40)])
    assert ids(await rank(indexed, hits)) == ids(await rank(exact, hits))

    visitor, greedy = {name: people[0][name] for name in SHOWN}, ListOptions(ranking="greedy")
    best, *_ = ids(await recommender.for_visitor(indexed, Visitor(**visitor), greedy))
    await store.jobs.delete(best)
    await store.jobs.upsert([visitor | {"id": "new"}])
    after = ids(await recommender.for_visitor(indexed, Visitor(**visitor), greedy))
    assert after[0] == "new"
    assert best not in after


async def test_a_list_after_an_edit_is_exact_and_copies_no_encoding(store, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(indexes, "PATCHED_ROWS", 10)
    people = await fill_portal(store, tmp_path, 20, 50)
    await solve_now(settings)
    await readiness.prepare(running := Services(store, settings))
    profile = {name: people[0][name] for name in SHOWN}
    await store.jobs.upsert([profile | {"id": "j7"}, profile | {"id": "new"}])

    for job_ids in [], ["j3"], ["j3", "new", "j7", "j9"]:
        visitor, options = Visitor(**profile, events=[{"job_id": id_} for id_ in job_ids]), ListOptions(explain=True)
        found, expected = [
            await recommender.for_visitor(each, visitor, options) for each in (running, Services(store, settings))
        ]
        assert found["items"] == expected["items"]
        assert {"j7", "new"} <= set(ids(found))
    now = await running.mirror.view()
    assert len((await (await now.scorer.encoder()).encode_for_list(now.table)).fresh) == 2


async def test_the_best_dot_products_give_the_lists_of_an_exact_search(store, settings, monkeypatch):
    jobs, seekers = (table.to_dicts() for table in vector_tables(30, 2000))
    await store.jobs.upsert(jobs)
    await store.seekers.upsert(seekers)
    await solve_now(settings, policy="balanced")

    async def lists():
        services, visitors = Services(store, settings), [Visitor(**seeker) for seeker in (*seekers, {"id": "unknown"})]
        live = await services.seekers.score(*await services.seekers.read("s0", history=True))
        return len(live.rows), [ids(await recommender.for_visitor(services, each, ListOptions())) for each in visitors]

    scored, exact = await lists()
    monkeypatch.setattr(job_index, "LIVE_INDEXED_JOBS", 1000)
    fewer, found = await lists()
    assert fewer < scored / 2
    assert found == exact


async def test_no_request_pays_for_a_plan_that_was_prepared(store, settings, tmp_path, monkeypatch):
    await fill_portal(store, tmp_path, 20, 50)
    await solve_now(settings)
    async with leased(settings) as (worker, token):
        summary = await write_plan(worker, settings, token)
        await publish(worker, settings, token, summary, activate=False)
    upcoming = summary["id"]
    services = Services(store, settings)
    await readiness.prepare(services)
    await store.plans.activate(upcoming)

    monkeypatch.delattr(view, "load_scorer")
    monkeypatch.setattr(Blend, "encode_jobs", None)
    reply = await recommender.for_seeker(services, "s0", ListOptions(ranking="greedy"))
    assert (reply["plan_id"], len(reply["items"])) == (upcoming, 10)
    monkeypatch.setattr(Blend, "encode_seekers", None)
    assert (await services.candidates.for_job(ids(reply)[0], CandidateOptions())).items


@pytest.mark.parametrize(("scorer", "waits"), [("blend", False), ("content", True)])
async def test_a_large_table_keeps_a_like_scorer_until_the_new_plans_is_prepared(
    store, settings, tmp_path, monkeypatch, scorer, waits
):
    monkeypatch.setattr(mirror, "SLOW_TO_ENCODE", 50)
    await fill_portal(store, tmp_path, 20, 50)
    earlier, later = await solve_now(settings.model_copy(update={"scorer": scorer})), await solve_now(settings)
    await readiness.prepare(services := Services(store, settings))
    await store.plans.activate(earlier)

    async def serving():
        reply = await recommender.for_visitor(services, Visitor(title="cook"), ListOptions())
        return reply["plan_id"], (await services.mirror.view()).scorer.plan_id

    assert await serving() == (earlier, earlier if waits else later)
    await readiness.prepare(services)
    await services.mirror.tidy()
    monkeypatch.setattr(Blend, "encode_jobs", None)
    assert await serving() == (earlier, earlier)


async def test_a_process_is_not_ready_until_it_has_encoded_the_jobs(store, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(monitoring, "READY_WAIT_SECONDS", 0.01)
    await fill_portal(store, tmp_path, 20, 50)
    await solve_now(settings)
    services = Services(store, settings)
    with pytest.raises(Unavailable, match="still loading"):
        await monitoring.ready(services)
    await readiness.prepare(services)
    assert await monitoring.ready(services)
