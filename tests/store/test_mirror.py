import numpy as np
import pytest

from tests.support.planning import solve_now
from tests.support.stores import event, fill, score, vector_records
from uncrowd.store.mirror import Mirror
from uncrowd.store.store import Store

pytestmark = pytest.mark.anyio


def by_id(view):
    return {id_: (view.record(row), view.jobs.openings[row], view.jobs.keys[row]) for id_, row in view.row_of.items()}


@pytest.mark.parametrize("stream_length", [2, 1000])
async def test_following_changes_gives_what_a_fresh_load_does(settings, stream_length):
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
    mirror, commands, send = Mirror(store), [], store.link.send
    before = await mirror.view()
    monkeypatch.setattr(store.link, "send", lambda *command: commands.append(command) or send(*command))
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
    await solve_now(settings, name="greedy")
    _, (state,) = await Mirror(store).read(["s"])
    assert state.stored.scores.tolist() == pytest.approx([1e6 + 0.002, 1e6 + 0.001], abs=1e-6)
