"""Reading and scoring seekers for requests."""

import asyncio
import time
from collections.abc import Callable
from contextlib import nullcontext
from datetime import tzinfo
from functools import partial
from typing import Any, TypeVar

import numpy as np
import orjson

from uncrowd.api.lists.coalescer import Coalescer
from uncrowd.api.lists.cursor import FIRST_PAGE, Cursor
from uncrowd.api.lists.live import LiveScores
from uncrowd.api.lists.scorers import STAND_IN, Scorers
from uncrowd.api.lists.search_text import as_searcher, jobs_related_to
from uncrowd.api.lists.visitors import VisitorState
from uncrowd.arrays import NO_ROWS, Ints
from uncrowd.errors import NotFound
from uncrowd.market.eligibility import eligible_rows
from uncrowd.market.seekers import Seekers
from uncrowd.mirror.mirror import Mirror
from uncrowd.mirror.view import JobEncoder, SeekerState, View
from uncrowd_client.messages.visitors import Visitor

Result = TypeVar("Result")

MOST_READ_AT_ONCE = 256
LARGE_BYTES = 16_000
"""A seeker with more text or history than this is scored in a thread, and holds up only others like them."""


class SeekerReader:
    def __init__(self, mirror: Mirror, scorers: Scorers) -> None:
        self._mirror, self._scorers = mirror, scorers
        self._large = asyncio.Lock()
        self._read = {
            history: Coalescer(partial(self._read_all, history=history), MOST_READ_AT_ONCE) for history in (False, True)
        }

    async def read(self, seeker_id: str, history: bool = False) -> tuple[View, SeekerState]:
        """Scoring needs their `history`. Without it, there may be only enough to serve their stored list."""
        view, seeker = await self._read[history](seeker_id)
        if seeker is None:
            raise NotFound(f"There is no seeker {seeker_id!r}.")
        return view, seeker

    async def visitor(self, profile: Visitor, timezone: tzinfo) -> tuple[View, VisitorState]:
        """One round trip, unless an event names a job that is not in the table."""
        view, _ = await self._read[False](None)
        return view, await VisitorState.of(profile, view, self._mirror, timezone)

    async def score(
        self, view: View, seeker: SeekerState | VisitorState, cursor: Cursor = FIRST_PAGE, search: str | None = None
    ) -> LiveScores:
        """Where the plan's scorer finds nothing for a visitor or a search, a stand-in reads their words and events."""
        arrays, rows = seeker.seekers if isinstance(seeker, VisitorState) else await view.seekers([seeker]), None
        if cursor.events_since(seeker.event_count):
            arrays = arrays.but(events=cursor.known_events(seeker.event_count, arrays.events, view.table.numbers))
        if search:
            arrays, rows = as_searcher(arrays, search), await jobs_related_to(search, view, self._scorers)
        score = partial(self._score, view, arrays, rows=rows, large=_is_large(seeker))
        live = await score(await self._scorers.encoder_for(view, arrays))
        if (search or isinstance(seeker, VisitorState)) and live.scorer.name != STAND_IN and not live.has_related:
            by_profile = await score(await self._scorers.stand_in(STAND_IN, view), priced=False)
            return by_profile if by_profile.has_related or search else live
        return live

    async def _read_all(self, seeker_ids: list[str | None], history: bool) -> list[tuple[View, SeekerState | None]]:
        """None asks only for the view."""
        view, seekers = await self._mirror.read([id_ for id_ in seeker_ids if id_ is not None], history)
        found = iter(seekers)
        return [(view, None if id_ is None else next(found)) for id_ in seeker_ids]

    async def _score(
        self,
        view: View,
        seeker: Seekers,
        encoder: JobEncoder,
        rows: Ints | None = None,
        large: bool = False,
        priced: bool = True,
    ) -> LiveScores:
        """Against these rows, or else all. Only the plan's scorer is `priced`, and has an index."""
        scorer, jobs = encoder.scorer, await encoder.encode_for_list(view.table)
        read = await view.table.past.histories(seeker, scorer, jobs)
        among = view.index() if rows is None and priced else rows
        async with self._large if large else nullcontext():
            run = asyncio.to_thread if large else _in_turn
            bound = await run(scorer.bind, *read)
            live = await run(LiveScores.of, view.jobs, seeker, bound, jobs, among, priced)
        await asyncio.sleep(0)
        return live


async def _in_turn(step: Callable[..., Result], /, *arguments: Any) -> Result:
    """Requests that came together take each step one after another, while its code is in the processor's cache."""
    await asyncio.sleep(0)
    return step(*arguments)


async def open_to(view: View, seeker: SeekerState | VisitorState, arrays: Seekers, rows: Ints) -> Ints:
    """Those of these rising rows that they may be shown if they ask. That needs no score, but a chance of 0 forbids."""
    rows = eligible_rows(arrays, view.jobs, rows, time.time())
    scores = arrays.scores.values
    struck = await seeker.excluded_apart() if isinstance(seeker, SeekerState) else NO_ROWS
    return np.setdiff1d(rows, [*view.jobs.copies.with_copies(struck), *scores["job"][scores["score"] == -np.inf]])


def _is_large(seeker: SeekerState | VisitorState) -> bool:
    if isinstance(seeker, SeekerState) and len(seeker.profile.events) > LARGE_BYTES:
        return True
    return len(orjson.dumps(seeker.fields | {"vector": None})) > LARGE_BYTES
