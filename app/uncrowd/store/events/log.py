"""Events: one sorted set, in the order of seeker, type and job, so that every question about them is a range.

Impressions outnumber the rest, so those of one list share a member of another set: see `impressions`.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import nullcontext
from datetime import tzinfo
from functools import lru_cache

import numpy as np
import orjson

from uncrowd.errors import NotFound
from uncrowd.store import formats
from uncrowd.store.connection import Argument, Connection, batched
from uncrowd.store.events.days import utc_offset
from uncrowd.store.events.history import seeker_range
from uncrowd.store.records.tables import job_ids
from uncrowd.store.writes import Outcome, latest
from uncrowd_client.messages.lists import credited_to
from uncrowd_client.records import Fields

TAKEN_ID = "already names an event of another seeker or job"
# Redis does nothing else during a step, and a list may wait for those under way at each of its round trips.
STEP_WORK, STEPS_AT_ONCE = 500, 2
FEW_EVENTS = 50  # so few need not take turns
SEEKER_WORK, INDEXED_WORK = 1, 3  # beside 1 for each event: for a change of seeker, and for an application or an answer
_INDEXED = "apply", "reject", "hire"


class Events:
    def __init__(self, connection: Connection, timezone: tzinfo) -> None:
        self._connection, self._timezone = connection, timezone
        self._turns = asyncio.Semaphore(STEPS_AT_ONCE)

    async def upsert(self, rows: Sequence[Fields], live: bool = True) -> Outcome:
        """Store events; one that is already held counts as a duplicate. If `live`, arrival dates the undated ones."""
        outcome, rows = Outcome(), list(map(_without_made_id, rows))
        clashing: set[int] = set()
        for batch in _steps(latest("events", rows, outcome)):
            names = [[event[side] for event in batch] for side in ("seeker_id", "job_id")]
            names.append([_total_field(event["type"], event.get("recommendation_id")) for event in batch])
            packed = (formats.pack_event(event, live, self._timezone) for event in batch)
            arguments: list[Argument] = [utc_offset(self._timezone), orjson.dumps(names), *packed]
            async with self._turns if len(rows) > FEW_EVENTS else nullcontext():
                counts = await self._connection.run("events/add", *arguments)
            accepted, duplicates, unknown_jobs, erased, clashes = counts
            clashing.update(id(batch[place]) for place in clashes)
            outcome.accepted += accepted
            outcome.duplicates += duplicates
            outcome.unknown_jobs += unknown_jobs
            outcome.erased += erased
        if clashing:
            outcome.rejected += [(index, "id", TAKEN_ID) for index, row in enumerate(rows) if id(row) in clashing]
        return outcome

    async def delete(self, event_id: str) -> None:
        head = formats.head_of_made_id(event_id, self._timezone)
        if not await self._connection.run("events/undo", "" if head else event_id, head):
            raise NotFound(f"There is no event {event_id!r}.")

    async def export(self, seeker_id: str) -> tuple[AsyncIterator[list[Fields]], dict[str, list[str]]]:
        """A seeker's events in pages, oldest first, and the ids of their `exclusions` and of jobs `shown_earlier`."""
        number = int(await self._connection.call("ZSCORE", "seeker_ids", seeker_id) or 0)
        packed = [event async for page in self._connection.pages("events", *seeker_range(number)) for event in page]
        async for page in self._connection.pages("impressions", *seeker_range(number)):
            packed += await asyncio.to_thread(list, formats.shown_as_events(page))
        heads = await asyncio.to_thread(formats.event_heads, packed)
        order = await asyncio.to_thread(np.lexsort, (heads["arrival"], formats.event_seconds(heads)))

        async def pages() -> AsyncIterator[list[Fields]]:
            for places in batched(order[heads["form"][order] != formats.RETIRED].tolist()):
                jobs = heads["job"][places].tolist()
                ids = await job_ids(self._connection, jobs)
                yield [formats.unpack_event(packed[p], seeker_id, ids[j]) for p, j in zip(places, jobs, strict=True)]

        excluding, retired = heads["type"] >= formats.FIRST_EXCLUDING, heads["form"] == formats.RETIRED
        named = {"exclusions": heads["job"][excluding], "shown_earlier": heads["job"][retired & ~excluding]}
        ids = {name: await job_ids(self._connection, jobs.tolist()) for name, jobs in named.items()}
        return pages(), {name: await asyncio.to_thread(sorted, found.values()) for name, found in ids.items()}

    async def totals(self) -> dict[tuple[str, str], int]:
        """How many events ever arrived, by type and by the ranking that they are credited to."""
        return await read_totals(self._connection, "event_totals")


def _steps(events: list[Fields]) -> Iterator[list[Fields]]:
    start, work, seeker = 0, 0, None
    for end, event in enumerate(events, 1):
        work += 1 + SEEKER_WORK * (event["seeker_id"] != seeker) + INDEXED_WORK * (event["type"] in _INDEXED)
        seeker = event["seeker_id"]
        if work >= STEP_WORK or end == len(events):
            yield events[start:end]
            start, work = end, 0


def _without_made_id(event: Fields) -> Fields:
    """An id of our own making, sent back to us, only says what the other fields do."""
    return event | {"id": None} if event.get("id") and formats.MADE_ID.fullmatch(event["id"]) else event


@lru_cache(2**10)
def _total_field(event_type: str, recommendation_id: str | None) -> str:
    return f"{event_type}:{credited_to(recommendation_id)[1]}"


async def read_totals(connection: Connection, name: str) -> dict[tuple[str, str], int]:
    counts = await connection.read_hash(name)
    return {(field.partition(":")[0], field.partition(":")[2]): int(count) for field, count in counts.items()}
