"""The portal's own jobs in order: by a search's relevance where there is one, or else as in the seeker's list."""

import numpy as np

from uncrowd.api.context import Services
from uncrowd.api.lists.competition import rivals
from uncrowd.api.lists.items import Json, add_explanations
from uncrowd.api.lists.page import ListPage, RankedRows, cut_page
from uncrowd.api.lists.page_request import pricing, reserved_rows
from uncrowd.api.lists.reasons import explain_hits
from uncrowd.api.lists.seekers import open_to
from uncrowd.api.lists.visitors import VisitorState
from uncrowd.api.search.hits import SearchHits, preference
from uncrowd.arrays import NO_ROWS, Floats, Ints
from uncrowd.mirror.view import SeekerState, View
from uncrowd_client.messages.lists import RankRequest


async def rank(services: Services, request: RankRequest) -> Json:
    view, seeker = await _searcher(services, request)
    live = await services.seekers.score(view, seeker) if seeker else None
    rows: Ints = np.unique(
        np.array([view.row_of[job_id] for job_id in request.job_ids if job_id in view.row_of], np.int64)
    )
    rows = await services.filters.passing(view, request.where, rows)
    if seeker and live:
        request, rows = await services.arms.assign(request, seeker), await open_to(view, seeker, live.seeker, rows)
        live = live.including(rows)
    rule, prices = pricing(view, request.ranking, services.settings, live)

    if live and request.scores is None and request.query is None:
        reserved = reserved_rows(seeker, request.ranking) if isinstance(seeker, SeekerState) else NO_ROWS
        ranked = live.rank(rule, prices, len(live.rows), reserved)
        ranked = ranked[np.isin(ranked.rows, rows)]
        others = ranked[np.isnan(ranked.scores)]  # a list would draw these by lot
        page = _whole_page(
            view, ranked.related.followed_by(others[np.lexsort(preference(live, others.rows, rule, prices))])
        )
        reply = await services.replies.of(view, seeker.id if seeker else None, page, "live", request, live=live)
    else:
        hits = await SearchHits.of(request, view, services.scorers)
        hits = hits.where(np.isin(hits.jobs.rows, rows))
        if live and request.query:
            hits = hits.discounted_by_distance(live)
        crowding: Floats = np.zeros((len(hits.jobs), 0))
        if request.ranking == "plan":
            crowding = await rivals(view, hits.jobs.rows, services.store.applications)
        page = _whole_page(view, hits.ordered(live, rule, prices, crowding))
        reply = await services.replies.of(view, seeker.id if seeker else None, page, "live", request)
        if request.explain:
            add_explanations(reply["items"], explain_hits(live, page.jobs))
    listed = {item["job_id"] for item in reply["items"]}
    return reply | {"omitted": [job_id for job_id in dict.fromkeys(request.job_ids) if job_id not in listed]}


async def _searcher(services: Services, request: RankRequest) -> tuple[View, SeekerState | VisitorState | None]:
    if request.seeker_id is not None:
        return await services.seekers.read(request.seeker_id, history=True)
    if request.profile is not None:
        return await services.seekers.visitor(request.profile, services.settings.timezone)
    return await services.mirror.view(), None


def _whole_page(view: View, ranked: RankedRows) -> ListPage:
    """Copies go last. No employer is limited, since the portal chose these jobs."""
    return cut_page(ranked, len(ranked), view.jobs, 0, NO_ROWS, NO_ROWS)
