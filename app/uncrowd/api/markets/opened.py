"""The markets as one API process holds them: each is opened when it is first asked for, and let go when it is idle."""

import asyncio
import contextlib
import contextvars
import math
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Annotated, Self

from fastapi import Depends, Request

from uncrowd.api.context import Services
from uncrowd.api.lists.coalescer import Coalescer
from uncrowd.api.lists.readiness import kept_ready, warm_up
from uncrowd.mirror.seeker_table import forget_profiles_in_time
from uncrowd.settings import Settings
from uncrowd.store.directory import DEFAULT, TRUSTED_SECONDS, Directory, MarketEntry, StoredDirectory
from uncrowd.store.store import Store

IDLE_SECONDS, CHECK_SECONDS = 3600, 10


@dataclass
class _Open:
    entry: MarketEntry
    services: Services
    used_at: float | None = None

    def idle_seconds(self) -> float:
        return time.monotonic() - self.used_at if self.used_at and self.entry.id else 0  # `default` is never idle


class OpenMarkets:
    def __init__(self, store: Store, settings: Settings) -> None:
        self.settings, self.stored = settings, StoredDirectory(store.connection)
        self._store = store
        self._open: dict[str, _Open] = {}
        self._tending: set[asyncio.Task[None]] = set()
        self._directory, self._read_at = Directory(), -math.inf
        self._read_with_others = Coalescer(self._read, most_at_once=10_000)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        await asyncio.to_thread(warm_up)  # the process takes no connection until then
        self._tending.add(asyncio.create_task(forget_profiles_in_time()))
        self.use(DEFAULT)
        try:
            yield self
        finally:
            for task in self._tending:
                task.cancel()
            await asyncio.wait(self._tending)

    async def directory(self) -> Directory:
        """With every change that was acknowledged before the call."""
        is_trusted = time.monotonic() < self._read_at + TRUSTED_SECONDS
        return self._directory if is_trusted else await self._read_with_others(None)

    def use(self, entry: MarketEntry) -> Services:
        """For a request. The market is kept ready for more."""
        market = self._opened(entry)
        if market.used_at is None:
            self._tending.add(task := asyncio.create_task(self._tend(market), context=contextvars.Context()))
            task.add_done_callback(self._tending.discard)
        market.used_at = time.monotonic()
        return market.services

    def inspect(self, entry: MarketEntry) -> Services:
        """For a look at its figures, which leaves it idle."""
        return self._opened(entry).services

    def _opened(self, entry: MarketEntry) -> _Open:
        market = self._open.get(entry.name)
        if market is None or market.entry != entry:
            settings = entry.settings_within(self.settings)
            market = self._open[entry.name] = _Open(entry, Services(Store(settings, beside=self._store), settings))
        return market

    async def _read(self, waiting: list[None]) -> list[Directory]:
        started = time.monotonic()
        if (directory := await self.stored.read()) is not self._directory:
            self._open = {name: market for name, market in self._open.items() if name in directory.markets}
        self._directory, self._read_at = directory, started
        return [directory] * len(waiting)

    async def _tend(self, market: _Open) -> None:
        async with market.services.tally.flushing(), kept_ready(market.services, market.idle_seconds):
            while self._open.get(market.entry.name) is market:
                if market.idle_seconds() > IDLE_SECONDS:
                    del self._open[market.entry.name]
                await asyncio.sleep(CHECK_SECONDS)


async def _markets(request: Request) -> OpenMarkets:
    return request.app.state.markets


TheMarkets = Annotated[OpenMarkets, Depends(_markets)]
