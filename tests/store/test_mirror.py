import json

import numpy as np
import pytest

from tests.support.planning import solve_now
from tests.support.stores import event, fill, score, vector_records
from uncrowd.market.schema import to_table
from uncrowd.mirror import job_table
from uncrowd.mirror.mirror import Mirror
from uncrowd.store.store import Store

pytestmark = pytest.mark.anyio


def by_id(view):
    rows = {id_: row for id_, row in view.row_of.items() if view.jobs.openings[row]}
    return {id_: (view.record(row), view.jobs.openings[row], view.jobs.keys[row]) for id_, row in rows.items()}


@pytest.mark.parametrize("stream_length", [2, 1000])
async def test_following_changes_gives_what_a_fresh_load_does(settings, stream_length, monkeypatch):
    monkeypatch.setattr(job_table, "LEAST_PAST", 1)
    random = np.random.default_rng(0)
    async with Store(settings.model_copy(update={"change_stream_length": stream_length})) as store:
        await fill(store, seekers=3, jobs=6)
        await solve_now(settings)
        mirror = Mirror(store)
        for step in range(15):
            jobs = vector_records("j", 12, seed=step)
            chosen = [jobs[row] | {"capacity": 2} for row in random.choice(12, random.integers(1, 5), replace=False)]
            await store.jobs.upsert(chosen)
            await store.events.upsert([event(f"s{step}", f"j{random.integers(14)}", "hire")])
            if step % 2:
                await store.jobs.delete(chosen[0]["id"])
            followed, fresh = await mirror.view(), await Mirror(store).view()
            assert by_id(followed) == by_id(fresh)
            (_, ours), (_, theirs) = await followed.scoring(), await fresh.scoring()
            for id_, row in fresh.row_of.items():
                np.testing.assert_array_equal(ours["vector"][followed.row_of[id_]], theirs["vector"][row])


async def test_a_list_takes_one_round_trip(store, settings, monkeypatch):
    await fill(store)
    await solve_now(settings)
    mirror, commands, send = Mirror(store), [], store.connection.send
    before = await mirror.view()
    monkeypatch.setattr(store.connection, "send", lambda *command: commands.append(command) or send(*command))
    view, (state, unknown) = await mirror.read(["s1", "nobody"])
    assert (len(commands), view is before, unknown, len(state.stored.jobs)) == (1, True, None, 30)


async def test_a_stored_list_knows_when_it_no_longer_fits_its_seeker(store, settings):
    await fill(store)
    await store.events.upsert([event("s4", "j1", "dismiss", id="undone")])
    await solve_now(settings)
    await store.events.upsert([event("s0", "j1", "impression"), event("s1", "j1", "apply")])
    await store.seekers.upsert([*vector_records("s", 1), {"id": "s2", "title": "edited"}, {"id": "new"}])
    await store.scores.upsert([score("s3", "j1", 1)])
    await store.events.delete("undone")

    view, states = await Mirror(store).read(["s0", "s1", "s2", "s3", "s4", "new"])
    assert [state.edited for state in states] == [False, False, True, True, True, True]
    assert [state.acted for state in states[:4]] == [False, True, False, False]
    assert list(view.table.ids[states[1].excluded]) == ["j1"]


async def test_only_an_edit_that_changes_whom_a_job_suits_marks_it_revised(store, settings):
    await fill(store)
    await solve_now(settings)
    await store.jobs.upsert([{"id": "j0", "capacity": 9, "url": "u"}, {"id": "j1", "employer": "e"}, {"id": "new"}])
    view = await Mirror(store).view()
    assert list(view.table.ids[view.revised]) == ["j1", "new"]
    assert view.prices[view.row_of["new"]] == view.prices.max() > 0


async def test_stored_lists_keep_scores_that_float32_would_blur(store, settings):
    await store.jobs.upsert([{"id": "j"}, {"id": "k"}])
    await store.scores.upsert([score("s", "j", 1e6 + 0.001), score("s", "k", 1e6 + 0.002)])
    await solve_now(settings, policy="greedy")
    _, (state,) = await Mirror(store).read(["s"])
    assert state.stored.scores.tolist() == pytest.approx([1e6 + 0.002, 1e6 + 0.001], abs=1e-6)


AWKWARD_TEXT = 'a "quoted\\" \x00 \u2028 \n\r\t \x7f / é 😀'
AWKWARD_FIELDS = [
    {"title": AWKWARD_TEXT, "skills": [AWKWARD_TEXT, ""], "description": "null", "occupation": "007"},
    {"title": "", "skills": [], "latitude": -90, "longitude": 1e-300, "vector": [1e15, 1e-50, 3]},
    {"attributes": {AWKWARD_TEXT: AWKWARD_TEXT, "": [], "nested": {"a\\": {'"': [None, {}]}}}},
    {"attributes": {"big": 2**64 - 1, "small": -(2**63), "huge": 1e308, "whole": 2.0, "tiny": 5e-324}},
    {"posted_at": "1900-01-01T00:00:00Z", "expires_at": "9999-12-29T00:00:00Z", "capacity": 10**9},
    {"posted_at": "2026-02-03T04:05:06.000007Z", "remote": False},
]


async def test_awkward_values_reach_the_market_as_they_do_from_a_file(store):
    jobs = [fields | {"id": f"{AWKWARD_TEXT}{n}"} for n, fields in enumerate(AWKWARD_FIELDS)]
    await store.jobs.upsert(jobs)
    await store.events.upsert([event(AWKWARD_TEXT, jobs[0]["id"], "view")])
    view, _, seekers = await Mirror(store).load_seekers()
    stored, expected = view.jobs.records.sort("id"), view.table.geocoder.locate(to_table("jobs", jobs))
    assert stored.drop("attributes", "openings_left").equals(expected.drop("attributes", "openings_left"))
    assert [packed and json.loads(packed) for packed in stored["attributes"]] == [job.get("attributes") for job in jobs]
    assert seekers.ids.to_list() == [AWKWARD_TEXT]


def copies_by_id(view):
    return {id_: set(view.table.ids[view.jobs.copies.with_copies(np.array([row]))]) for id_, row in view.row_of.items()}


async def test_copies_follow_edits_as_a_fresh_load_finds_them(store):
    random, mirror = np.random.default_rng(0), Mirror(store)
    for step in range(25):
        ad = {"employer": "Acme", "latitude": 45.0, "longitude": 5.0, "salary_period": "year"}
        drawn = zip(
            random.integers(3 + step, size=3), random.integers(4, size=3), random.integers(2, size=3), strict=True
        )
        await store.jobs.upsert(
            [
                ad | {"id": f"j{job}", "title": f"trade {title}", "salary_max": 1e4 * int(1 + pay)}
                for job, title, pay in drawn
            ]
        )
        assert copies_by_id(await mirror.view()) == (expected := copies_by_id(await Mirror(store).view()))
    assert max(map(len, expected.values())) > 2


async def test_new_jobs_are_sorted_in_once_they_stop_coming(store, settings, monkeypatch):
    monkeypatch.setattr(job_table, "LEAST_SCATTERED", 1)
    await store.jobs.upsert([{"id": "m", "title": "Midwife"}])
    await store.seekers.upsert([{"id": "s", "title": "Midwife"}])
    await solve_now(settings)
    await (mirror := Mirror(store)).tidy()
    await store.jobs.upsert([{"id": "z", "title": "Zookeeper"}, {"id": "a", "title": "Actor"}])
    busy, quiet = await mirror.tidy(), await mirror.tidy()
    assert (busy.table.ids.tolist(), quiet.table.ids.tolist()) == (["m", "z", "a"], ["a", "m", "z"])
    assert by_id(quiet) == by_id(busy)
    assert await mirror.view() is quiet


async def test_the_first_event_on_a_job_makes_no_process_read_the_job_again(store):
    await store.jobs.upsert([{"id": "j", "title": "Cook"}])
    before = await (mirror := Mirror(store)).view()
    await store.events.upsert([event("s", "j", "view")])
    assert await mirror.view() is before
