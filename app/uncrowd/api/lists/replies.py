"""A page as a reply, in the shapes of `messages.lists`, and the account of what was shown."""

import math
from collections.abc import Sequence

import numpy as np

from uncrowd.api.lists.competition import uncrowded
from uncrowd.api.lists.cursor import FIRST_PAGE, Cursor
from uncrowd.api.lists.items import Json, add_explanations, add_records, make_items
from uncrowd.api.lists.live import LiveScores
from uncrowd.api.lists.page import ListPage, RankedRows
from uncrowd.api.lists.page_request import pricing
from uncrowd.api.lists.reasons import Reason, as_search_result, explain, reason
from uncrowd.api.lists.served import Tally
from uncrowd.api.monitoring.observation import UNRECORDED_LISTS
from uncrowd.arrays import Floats
from uncrowd.errors import Unavailable
from uncrowd.mirror.view import View
from uncrowd.settings import Settings
from uncrowd.store.events.impressions import ShownList
from uncrowd.store.store import Store
from uncrowd_client.messages.lists import ViewOptions, new_recommendation_id


class Replies:
    def __init__(self, store: Store, tally: Tally, settings: Settings) -> None:
        self._store, self._tally, self._settings = store, tally, settings

    async def of(
        self,
        view: View,
        seeker_id: str | None,
        page: ListPage,
        source: str,
        options: ViewOptions,
        cursor: Cursor = FIRST_PAGE,
        live: LiveScores | None = None,
        searched: bool = False,
    ) -> Json:
        jobs, first_rank = page.jobs, len(cursor.shown) + 1
        _, prices = pricing(view, options.ranking, self._settings, live)
        unrelated_score = 0.0
        if len(jobs) and math.isnan(sum(jobs.scores.tolist())):
            unrelated_score = await _unrelated_score(view, live)
            source = "fallback" if np.isnan(jobs.scores).all() else source
        items = make_items(view, jobs, prices, first_rank, unrelated_score)
        if options.include:
            add_records(items, view, jobs)
        if options.explain and live and items:
            reasons = await self._reasons(view, live, jobs, prices, first_rank)
            add_explanations(items, list(map(as_search_result, reasons)) if searched else reasons)
        plan_id = view.plan.id if view.plan else None
        if not options.peek:
            self._tally.count(plan_id, options.ranking, source, [item["job_id"] for item in items])
        return {
            "seeker_id": seeker_id,
            "recommendation_id": new_recommendation_id(plan_id, options.ranking),
            "plan_id": plan_id,
            "ranking": options.ranking,
            "source": source,
            "items": items,
            "next_cursor": cursor.after(view.table.numbers[jobs.rows].tolist()) if page.has_more else None,
        }

    async def record(self, replies: Sequence[Json], request_id: str | None) -> None:
        """Stores the impressions, and notes in each reply whether that worked. A full Redis still serves lists."""
        lists = [
            ShownList(reply["seeker_id"], reply["recommendation_id"], [i["job_id"] for i in items], items[0]["rank"])
            for reply in replies
            if (items := reply["items"])
        ]
        recorded = True
        try:
            await self._store.impressions.record(lists, request_id)
        except Unavailable:
            recorded = False
            UNRECORDED_LISTS.inc(len(lists))
        for reply in replies:
            reply["recorded"] = recorded

    async def _reasons(
        self, view: View, live: LiveScores, jobs: RankedRows, prices: Floats, first_rank: int
    ) -> list[list[Reason]]:
        reasons = [found or [reason("open")] for found in explain(live, jobs.rows)]
        for place in np.flatnonzero(await uncrowded(view, live, jobs, prices, first_rank, self._store.applications)):
            forecast = None if view.forecasts is None else int(view.forecasts["applications"][jobs.rows[place]])
            reasons[place].append(reason("uncrowded", applications=forecast))
        for place in np.flatnonzero(np.isnan(jobs.scores)):
            reasons[place] = [reason("fallback")]
        return reasons


async def _unrelated_score(view: View, live: LiveScores | None) -> float:
    if live:
        return live.scorer.unrelated_score
    return (await view.scorer.encoder()).scorer.unrelated_score if view.scorer else 0.0
