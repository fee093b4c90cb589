"""What the first request after an import or a new plan would wait for is done before it comes."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable
from functools import cache

import numpy as np

from uncrowd.api.context import Services
from uncrowd.api.lists.live import LiveScores
from uncrowd.arrays import ALONE, NO_ROWS
from uncrowd.errors import NotFound, Unavailable
from uncrowd.market.market import Market
from uncrowd.market.schema import to_row
from uncrowd.mirror.job_index import PricedCells
from uncrowd.mirror.view import PlanScorer
from uncrowd.ranking.rule import Rule
from uncrowd.retrieval.cells import Cells
from uncrowd.scoring.blend import Blend

log = logging.getLogger(__name__)

PAUSE_SECONDS, IDLE_PAUSE_SECONDS, CRASH_PAUSE_SECONDS = 0.5, 30, 60


@contextlib.asynccontextmanager
async def kept_ready(services: Services, idle_seconds: Callable[[], float]) -> AsyncIterator[None]:
    """The longer the market has had no request, the less often it is looked at."""
    ending = asyncio.Event()

    async def prepare_until_the_end() -> None:
        while not ending.is_set():  # the Redis client can swallow a cancellation
            pause = min(PAUSE_SECONDS + idle_seconds() / 2, IDLE_PAUSE_SECONDS)
            try:
                with contextlib.suppress(Unavailable, NotFound):  # a plan is not found until it has been written
                    await prepare(services)
            except Exception:
                log.exception("Lists could not be prepared, so requests will do that themselves")
                services.prepared.set()
                pause = CRASH_PAUSE_SECONDS
            await asyncio.sleep(0 if ending.is_set() else pause)

    task = asyncio.create_task(prepare_until_the_end())
    try:
        yield
    finally:
        ending.set()
        task.cancel()
        await asyncio.wait([task])


@cache
def warm_up() -> None:
    """Makes a list in a market of one ad, which loads every kernel of a live list or, the first time, compiles it."""
    record = {"id": "cook", "title": "Cook", "skills": ["baking"]}
    market = Market.from_tables(to_row("jobs", record), to_row("seekers", record | {"max_distance_km": 1.0}))
    blend = Blend.from_priors(market)
    jobs = blend.encode_jobs(market.jobs)
    bound, cells = blend.bind(market.seekers, jobs), Cells.of(blend.index_hints(jobs), market.jobs, jobs)
    LiveScores.of(market.jobs, market.seekers, bound, jobs, None).rank(Rule(1), np.zeros(1), 1)
    blend.encode_seekers(market.seekers, jobs)  # for reasons
    pool = cells.pool(np.zeros(1))
    PricedCells(cells, ALONE.astype(np.int32), NO_ROWS, pool, pool, 1).search(market.seekers, bound, jobs)(1)


async def prepare(services: Services) -> None:
    view = await services.mirror.tidy()
    if view.row_of and not view.plan:
        await services.scorers.prepare_stand_in(view)
    await _prepare_plan(services, view.scorer)
    services.prepared.set()
    await _prepare_plan(services, await services.mirror.upcoming())


async def _prepare_plan(services: Services, plan: PlanScorer | None) -> None:
    if plan:
        await plan.prepare((await services.mirror.view()).table)
        await services.candidates.prepare(plan)
