"""What an operator watches: probes, metrics and figures."""

import asyncio

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4

from uncrowd.api.context import TheServices, TheStore
from uncrowd.api.markets.opened import TheMarkets
from uncrowd.api.monitoring.metrics import scrape
from uncrowd.api.monitoring.overview import measure_overview, read_history
from uncrowd.api.problems import problems
from uncrowd.api.routing import new_router
from uncrowd.errors import NotFound, Unavailable
from uncrowd_client.messages.base import Health
from uncrowd_client.messages.overview import History, Overview
from uncrowd_client.messages.plans import Figures

READY_WAIT_SECONDS = 2  # which a small market takes at most

router = new_router("Operations", "/v1/monitoring")
probes = APIRouter(tags=["Operations"])  # outside /v1, where a load balancer or a scraper may add to the query


@probes.get("/health/live")
async def live() -> Health:
    """The process answers. Restart it if this fails."""
    return Health()


@probes.get("/health/ready", responses=problems(503))
async def ready(services: TheServices) -> Health:
    """Redis answers too, and the jobs are loaded. Send this process no traffic while this fails."""
    await services.store.ping()
    try:
        await asyncio.wait_for(services.prepared.wait(), READY_WAIT_SECONDS)
    except TimeoutError:
        raise Unavailable("This process is still loading the jobs.") from None
    return Health()


@probes.get("/metrics", response_class=PlainTextResponse)
async def metrics(request: Request, markets: TheMarkets) -> Response:
    """In Prometheus's text format, of every market unless the key or `X-Market` names one.

    For the whole service it still answers while Redis is down, with `uncrowd_redis_up 0`.
    """
    return Response(await scrape(markets, request.state.named_market), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("", responses=problems(404))
async def get_monitoring(store: TheStore) -> Figures:
    """The active plan's figures, beside those of ranking by score alone."""
    plan = await store.plans.active()
    if plan is None:
        raise NotFound("There is no plan yet. Load jobs and seekers, and one will be solved.")
    return Figures.model_validate(plan["figures"])


@router.get("/overview")
async def overview(services: TheServices) -> Overview:
    """The records held, the active plan's most and least shown jobs, and what each ranking has served."""
    return await measure_overview(services.store, services.mirror)


@router.get("/history")
async def get_history(store: TheStore) -> History:
    """The figures by day, whatever plans were dropped."""
    return await read_history(store)
