import asyncio
import subprocess
import sys

import pytest

from tests.support.planning import solve_now
from tests.support.stores import event

pytestmark = pytest.mark.anyio

PROGRAM = """
import asyncio, gc, sys
from numba.core.dispatcher import Dispatcher
from uncrowd.api.context import Services
from uncrowd.api.lists import readiness, recommender
from uncrowd.mirror import job_index
from uncrowd.settings import Settings
from uncrowd.store.store import Store
from uncrowd_client.messages.lists import ListOptions
from uncrowd_client.messages.visitors import Visitor

def compiled():
    kernels = [each for each in gc.get_objects() if isinstance(each, Dispatcher)]
    return {(kernel.py_func.__name__, types) for kernel in kernels for types in kernel.signatures}

async def serve():
    async with Store(settings := Settings(redis_url=sys.argv[1], namespace=sys.argv[2])) as store:
        await readiness.prepare(services := Services(store, settings))
        visitor = Visitor(title="Cook", location="Lyon", max_distance_km=9, events=[{"job_id": "j1"}])
        for options in ListOptions(ranking="greedy"), ListOptions(explain=True, q="cook", max_distance_km=20):
            assert (await recommender.for_visitor(services, visitor, options))["items"]
            assert (await recommender.for_seeker(services, "s", options))["items"]

job_index.LIVE_INDEXED_JOBS, job_index.UNCHECKED_BREADTH = 10, 2
readiness.warm_up()
warm = compiled()
asyncio.run(serve())
print(sorted(name for name, _ in compiled() - warm))
"""


async def test_no_list_waits_for_a_kernel_once_a_process_is_warm(store, settings):
    ad = {"title": "Cook", "skills": ["baking"], "description": "We bake.", "location": "Lyon"}
    await store.jobs.upsert([ad | {"id": f"j{number}", "employer": f"Firm {number}"} for number in range(100)])
    await store.seekers.upsert([{"id": "s", "title": "Cook"}])
    await store.events.upsert([event("s", "j2", "apply")])
    await solve_now(settings)
    command = [sys.executable, "-c", PROGRAM, settings.required_redis_url(), settings.namespace]
    served = await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)
    assert served.stdout.strip() == "[]", served.stderr
