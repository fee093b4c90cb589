"""The application factory."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp

from uncrowd.api import dashboard, reference
from uncrowd.api.ads import routes as ads
from uncrowd.api.backups import routes as backups
from uncrowd.api.employers import routes as employers
from uncrowd.api.keys import routes as keys
from uncrowd.api.lists import routes as lists
from uncrowd.api.lists.shortcut import ListShortcut
from uncrowd.api.markets import routes as markets
from uncrowd.api.markets.opened import OpenMarkets
from uncrowd.api.monitoring import routes as monitoring
from uncrowd.api.monitoring.observation import ObserveRequests
from uncrowd.api.plans import routes as plans
from uncrowd.api.problems import answer_with_problems
from uncrowd.api.records import bulk
from uncrowd.api.records import routes as records
from uncrowd.api.routing import RouteOnRawPath
from uncrowd.api.search import routes as search
from uncrowd.api.security import Gate, RequireLoopback, describe_keys
from uncrowd.api.standings import routes as standings
from uncrowd.api.trials import routes as trials
from uncrowd.settings import Settings
from uncrowd.store.store import Store

SUMMARY = "Job recommendations that spread applications over the openings."


def create_app(settings: Settings) -> FastAPI:
    app = FastAPIOffline(
        title="Uncrowd",
        summary=SUMMARY,
        description=reference.INTRODUCTION,
        version=version("uncrowd"),
        lifespan=_lifespan,
        redirect_slashes=False,
        redoc_url=None,
        static_url="/docs/static",
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.settings = settings
    for_portals = lists.router, search.router, ads.router, standings.router, records.jobs, records.seekers, bulk.router
    for_operators = plans.router, backups.router, trials.router, monitoring.router, monitoring.probes, dashboard.router
    for router in (*for_portals, employers.router, *for_operators, markets.router, keys.router):
        app.include_router(router)
    answer_with_problems(app)
    build_stack, build_document = app.build_middleware_stack, app.openapi

    def guarded_stack() -> ASGIApp:
        """Outside the framework's own error handling, so that a 500 has its request id too."""
        guarded = RouteOnRawPath(Gate(ListShortcut(build_stack()), settings))
        return ObserveRequests(guarded if settings.has_keys else RequireLoopback(guarded), log_all=settings.access_log)

    def whole_document() -> dict[str, Any]:
        document = build_document()
        reference.complete(document)
        describe_keys(document)
        return document

    app.build_middleware_stack = guarded_stack  # type: ignore[method-assign]
    app.openapi = whole_document  # type: ignore[method-assign]
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    """Nothing here waits for Redis, so a process starts while it is down, and recovers with it."""
    async with (
        Store(app.state.settings) as store,
        OpenMarkets(store, app.state.settings).running() as app.state.markets,
    ):
        yield
