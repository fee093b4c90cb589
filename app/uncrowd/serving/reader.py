"""One round trip to Redis for all the requests that are waiting."""

import asyncio
from typing import TypeAlias

from uncrowd.store.mirror import Mirror, SeekerState, View

MOST_AT_ONCE = 256

Reading: TypeAlias = tuple[View, SeekerState | None]


class Reader:
    """A request never joins a read that has already begun, so it sees every write acknowledged before it came.

    Reads run in a task of their own: a caller who gives up cancels only their wait, and leaves no reply behind.
    """

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self._waiting: list[tuple[str, asyncio.Future[Reading]]] = []
        self._task: asyncio.Task[None] | None = None

    def read(self, seeker_id: str) -> asyncio.Future[Reading]:
        reading: asyncio.Future[Reading] = asyncio.get_running_loop().create_future()
        self._waiting.append((seeker_id, reading))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._drain())
        return reading

    async def _drain(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:MOST_AT_ONCE], self._waiting[MOST_AT_ONCE:]
            try:
                view, states = await self._mirror.read([seeker_id for seeker_id, _ in batch])
            except Exception as error:
                # Those who came meanwhile fail too, or each batch in turn would wait out a dead Redis.
                failed, self._waiting = batch + self._waiting, []
                for _, reading in failed:
                    if not reading.done():
                        reading.set_exception(error)
            else:
                for (_, reading), state in zip(batch, states, strict=True):
                    if not reading.done():
                        reading.set_result((view, state))
