"""Writing many records at once, directly or through a staged batch."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import asdict
from tempfile import SpooledTemporaryFile
from typing import Annotated, Any, TypeVar

from fastapi import Query, Request

from uncrowd.api.context import TheStore
from uncrowd.api.problems import problems
from uncrowd.api.routing import PathId, body_chunks, new_router
from uncrowd.errors import Unavailable
from uncrowd.ingest.bodies import CSV, JSON, JSON_LINES, BulkBody, Part
from uncrowd.ingest.rows import Rejection
from uncrowd.store.store import Store
from uncrowd.store.writes import Outcome
from uncrowd_client import limits
from uncrowd_client.messages.records import (
    BulkOptions,
    BulkReply,
    CommitOptions,
    CommitReply,
    CommitRequest,
    EventOptions,
    RejectedRow,
)
from uncrowd_client.records import MODELS, Kind

router = new_router("Bulk writes")

Options = Annotated[BulkOptions, Query()]
Result = TypeVar("Result")
MEMORY_BYTES = 16 * limits.MB  # of a body or its spool; more goes to disk
_CHECKER = ThreadPoolExecutor(1)  # requests take turns, so that however many they are, one thread vies with the lists


def _takes(kind: Kind) -> dict[str, Any]:
    """The parts of a route's description that FastAPI cannot infer, since the route parses its own body."""
    rows = {"type": "array", "items": {"$ref": f"#/components/schemas/{MODELS[kind].__name__}"}}
    text = {"schema": {"type": "string"}}
    body = {"required": True, "content": {JSON: {"schema": rows}, JSON_LINES: text, CSV: text}}
    return {"openapi_extra": {"requestBody": body}, "responses": problems(404, 409, 413, 415)}


@router.post("/jobs", **_takes("jobs"))
async def upsert_jobs(request: Request, options: Options, store: TheStore) -> BulkReply:
    """Create jobs, or change the fields supplied. The good rows are kept and the rest reported."""
    return await _upsert("jobs", request, options, store)


@router.post("/seekers", **_takes("seekers"))
async def upsert_seekers(request: Request, options: Options, store: TheStore) -> BulkReply:
    """Create seekers, or change the fields supplied. The good rows are kept and the rest reported."""
    return await _upsert("seekers", request, options, store)


@router.post("/scores", **_takes("scores"))
async def upsert_scores(request: Request, options: Options, store: TheStore) -> BulkReply:
    """Give the portal's own scores for pairs. The good rows are kept and the rest reported."""
    return await _upsert("scores", request, options, store)


@router.post("/events", **_takes("events"))
async def add_events(request: Request, options: Annotated[EventOptions, Query()], store: TheStore) -> BulkReply:
    """Record what happened. The reply comes once the events are stored, and sending one again changes nothing."""
    async with _checked("events", request) as body:
        return await _write(body, lambda part: store.events.upsert(part.records, live=options.live), request)


@router.delete("/events/{event_id}", status_code=204, responses=problems(404))
async def undo_event(event_id: PathId, store: TheStore) -> None:
    """Undo an event: a hire gives its opening back, and a dismissed job may be shown again."""
    await store.events.delete(event_id)


@router.post("/batches/{batch_id}/commit", responses=problems(404, 409))
async def commit_batch(
    batch_id: PathId, options: Annotated[CommitOptions, Query()], store: TheStore, body: CommitRequest | None = None
) -> CommitReply:
    """Replace a feed's jobs, the seekers or the scores with what was staged, all at once."""
    if body:
        await store.batches.spare(batch_id, [(name,) if isinstance(name, str) else name for name in body.keep])
    return CommitReply(**asdict(await store.batches.commit(batch_id, options.feed, options.force, options.dry_run)))


@router.delete("/batches/{batch_id}", status_code=204, responses=problems(404))
async def discard_batch(batch_id: PathId, store: TheStore) -> None:
    """Drop what was staged, and change nothing."""
    await store.batches.discard(batch_id)


async def _upsert(kind: Kind, request: Request, options: BulkOptions, store: Store) -> BulkReply:
    async with _checked(kind, request, staged=options.batch is not None) as body:
        if (batch := options.batch) is None:
            return await _write(body, lambda part: getattr(store, kind).upsert(part.records), request)
        if body.rejections.count:
            await store.batches.stage(batch, kind, [], [*body.rejections.identities], body.rejections.without_id)
        return await _write(body, lambda part: store.batches.stage(batch, kind, part.records), request)


@asynccontextmanager
async def _checked(kind: Kind, request: Request, *, staged: bool = False) -> AsyncIterator[BulkBody]:
    content_type, timezone = request.headers.get("content-type", ""), request.state.services.settings.timezone
    with SpooledTemporaryFile(MEMORY_BYTES) as file, SpooledTemporaryFile(MEMORY_BYTES) as spool:
        try:
            async for chunk in body_chunks(request, limits.BODY_BYTES):
                file.write(chunk)
            body = BulkBody(kind, file, content_type, timezone, spool, staged=staged)
            while await _step(body, body.check_some):
                async with request.state.services.checking:  # one body goes on in each pass of the event loop
                    await asyncio.sleep(0)
            yield body
        except OSError as error:
            raise Unavailable(f"So large a body needs a temporary file: {error.strerror}. Send smaller ones.") from None


async def _step(body: BulkBody, work: Callable[[], Result]) -> Result:
    """Short steps stay on the event loop, since a thread would only compete with it for the GIL."""
    return work() if body.is_quick else await asyncio.get_running_loop().run_in_executor(_CHECKER, work)


async def _write(body: BulkBody, write: Callable[[Part], Awaitable[Outcome]], request: Request) -> BulkReply:
    counts: Counter[str] = Counter()
    parts, geocoder = body.parts(), request.state.services.settings.geocoder
    while part := await _step(body, lambda: next(parts, None)):
        outcome = await write(part)
        counts.update({name: count for name, count in vars(outcome).items() if name != "rejected"})
        if located := [record for record in part.records if "location" in record]:
            counts["unplaced"] += await asyncio.to_thread(sum, map(geocoder.is_unplaced, located))
        body.rejections.add([Rejection(part.rows[index], field, message) for index, field, message in outcome.rejected])
    counts["duplicates"] += body.spool.duplicates
    rejected = [RejectedRow(row=each.row, field=each.field, message=each.message) for each in body.rejections.first]
    return BulkReply(
        **counts, rejected=rejected, rejected_count=body.rejections.count, unread=sum(body.unread.values())
    )
