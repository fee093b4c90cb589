"""A seeker's list at request time."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace

import numpy as np

from uncrowd.api.context import Services
from uncrowd.api.lists.cursor import Cursor
from uncrowd.api.lists.items import Json
from uncrowd.api.lists.live import LiveScores
from uncrowd.api.lists.page import ListPage
from uncrowd.api.lists.page_request import PageRequest
from uncrowd.api.lists.visitors import VisitorState
from uncrowd.arrays import NO_ROWS, Ints
from uncrowd.errors import BadInput, NotFound
from uncrowd.mirror.view import SeekerState, View
from uncrowd.store.connection import batched
from uncrowd_client.messages.lists import BatchRequest, ListOptions
from uncrowd_client.messages.visitors import Visitor

MOST_ENTRIES_AT_ONCE = 16
MOST_ITEMS_AT_ONCE = 1000


async def for_seeker(services: Services, seeker_id: str, options: ListOptions) -> Json:
    view, seeker = await services.seekers.read(seeker_id, history=options.explain or options.ranking == "greedy")
    reply = await _list(services, view, seeker, options)
    if options.record:
        await services.replies.record([reply], options.request_id)
    return reply


async def for_visitor(services: Services, profile: Visitor, options: ListOptions) -> Json:
    if options.record or options.request_id:
        raise BadInput("record and request_id: need a stored seeker, since nothing of a visitor is kept")
    view, visitor = await services.seekers.visitor(profile, services.settings.timezone)
    request = await _request(services, view, visitor, await services.arms.assign(options, visitor))
    live = await services.seekers.score(view, visitor, request.cursor, options.q)
    if visitor.id is None and not live.has_related:  # or every unknown visitor would get the same fallback
        live = replace(live, key=secrets.randbits(64))
    return await _reply(services, request, request.from_live(live), "live", live)


async def for_batch(services: Services, request: BatchRequest) -> AsyncIterator[Json]:
    """Each seeker's entry in turn. Only a few are held at a time."""
    for seeker_ids in batched(request.seeker_ids, min(MOST_ENTRIES_AT_ONCE, MOST_ITEMS_AT_ONCE // request.n)):
        entries = await asyncio.gather(*(_batch_entry(services, seeker_id, request) for seeker_id in seeker_ids))
        if request.record:
            await services.replies.record([entry for entry in entries if entry["status"] == "ok"], request.request_id)
        for entry in entries:
            yield entry


async def _list(services: Services, view: View, seeker: SeekerState, options: ListOptions) -> Json:
    """From the stored list if that will do, and otherwise scored now."""
    options = await services.arms.assign(options, seeker)
    request = await _request(services, view, seeker, options)
    if (page := request.from_stored()) and not options.explain:
        return await _reply(services, request, page, "plan")
    if not seeker.has_history:  # this read may bring a newer plan, so nothing of the first is kept
        return await _list(services, *await services.seekers.read(seeker.id, history=True), options)
    live = await services.seekers.score(view, seeker, request.cursor, options.q)
    return await _reply(services, request, page or request.from_live(live), "plan" if page else "live", live)


async def _batch_entry(services: Services, seeker_id: str, request: BatchRequest) -> Json:
    try:
        view, seeker = await services.seekers.read(seeker_id)
        if seeker.active:
            return await _list(services, view, seeker, request.options_for(seeker_id)) | {"status": "ok"}
    except NotFound:
        return {"seeker_id": seeker_id, "status": "unknown", "items": []}
    return {"seeker_id": seeker_id, "status": "inactive", "items": []}


async def _request(
    services: Services, view: View, seeker: SeekerState | VisitorState, options: ListOptions
) -> PageRequest:
    cursor = Cursor.read(options.cursor)
    shown = unwanted = NO_ROWS
    if cursor.shown:
        rows = await view.table.rows_or_copies(np.array(cursor.shown))
        shown = unwanted = rows[rows >= 0]
    if options.exclude:
        unwanted = np.concatenate([shown, await _named_rows(services, view, options.exclude)])
    if isinstance(seeker, SeekerState):
        struck = await (seeker.seen(options.request_id) if options.unseen else seeker.excluded_apart())
    else:
        struck = await seeker.seen() if options.unseen else NO_ROWS
    if len(struck):
        unwanted = np.concatenate([unwanted, view.jobs.copies.with_copies(struck)])
    filters = await services.filters.asked_for(options, view, seeker)
    return PageRequest(view, seeker, options, cursor, services.settings, shown, unwanted, filters)


async def _reply(
    services: Services, request: PageRequest, page: ListPage, source: str, live: LiveScores | None = None
) -> Json:
    view, seeker, options = request.view, request.seeker, request.options
    cursor = request.cursor.begun(seeker.event_count, live.events if live else None, view.table.numbers)
    return await services.replies.of(view, seeker.id, page, source, options, cursor, live, bool(options.q))


async def _named_rows(services: Services, view: View, values: Sequence[str]) -> Ints:
    """Commas separate ids, except in a value that is itself a job's id."""
    names = {name for value in values for name in (value, *value.split(","))}
    numbers = {name: view.table.numbers[view.row_of[name]] for name in names if name in view.row_of}
    unsure = [value for value in values if value not in numbers and not set(value.split(",")) <= numbers.keys()]
    numbers |= await services.mirror.numbers_of([*names - numbers.keys()] if unsure else [])
    ids = [name for value in values for name in ([value] if value in numbers else value.split(","))]
    rows = await view.table.rows_or_copies(np.array([numbers[id_] for id_ in ids if id_ in numbers], np.int64))
    return rows[rows >= 0]
