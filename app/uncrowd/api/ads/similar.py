"""What a job's own page shows: jobs like it."""

import numpy as np

from uncrowd.api.context import Services
from uncrowd.api.lists.items import Json, add_records, make_items
from uncrowd.api.lists.live import LiveScores
from uncrowd.api.lists.page import cut_page
from uncrowd.api.lists.page_request import pricing
from uncrowd.api.lists.scorers import STAND_IN
from uncrowd.api.lists.seekers import open_to
from uncrowd.arrays import NO_ROWS, Ints
from uncrowd.market.ragged import Ragged
from uncrowd.market.seekers import EVENT, Seekers
from uncrowd.mirror.job_index import PricedIndex
from uncrowd.mirror.view import JobEncoder, View
from uncrowd.scoring.scorer import JOB_TEXTS
from uncrowd_client.messages.lists import SimilarOptions
from uncrowd_client.records import EVENT_TYPES

APPLY = EVENT_TYPES.index("apply")
_SHARED_FIELDS = "id", *JOB_TEXTS, "vector", "location", "latitude", "longitude", "geocoded"


async def similar_jobs(services: Services, job_id: str, options: SimilarOptions) -> Json:
    """What would suit a seeker who has this ad for a profile and has applied to it, by score alone."""
    view, wanted = await _wanted_rows(services, options)
    holder = await services.mirror.holding(view, job_id)
    own = holder.row_of[job_id]
    rows = await view.table.rows_or_copies(holder.table.numbers[[own]])
    applied = np.array([(own if holder is view else -holder.table.numbers[own], APPLY, np.nan, 0)], EVENT)
    seeker = Seekers.from_records(holder.jobs.records[own].select(_SHARED_FIELDS), Ragged.single(applied))

    async def related(encoder: JobEncoder, index: PricedIndex | None = None) -> LiveScores:
        scorer, jobs = encoder.scorer.matching_only(), await encoder.encode_for_list(view.table)
        bound = await view.bind(seeker, scorer, jobs)
        among = index if wanted is None else wanted
        return LiveScores.of(view.jobs, seeker, bound, jobs, among).related_but(rows[0])

    live = await related(await services.scorers.encoder_for(view, seeker), view.index())
    if not len(live.rows) and live.scorer.name != STAND_IN:  # given scores, say, tell nothing of two jobs
        live = await related(await services.scorers.stand_in(STAND_IN, view))
    rule, no_prices = pricing(view, "greedy", services.settings)
    ranked = live.rank(rule, no_prices, len(live.rows))
    page = cut_page(ranked, options.n, view.jobs, rule.employer_limit, NO_ROWS, rows[rows >= 0]).jobs
    items = make_items(view, page, view.prices, 1, live.scorer.unrelated_score)
    if options.include:
        add_records(items, view, page)
    return {"job_id": job_id, "items": items}


async def _wanted_rows(services: Services, options: SimilarOptions) -> tuple[View, Ints | None]:
    """None where any job will do."""
    if options.seeker_id is not None:
        view, seeker = await services.seekers.read(options.seeker_id, history=True)
        rows = await open_to(view, seeker, await view.seekers([seeker]), np.arange(len(view.jobs)))
        return view, await services.filters.passing(view, options.where, rows)
    view = await services.mirror.view()
    if not options.where:
        return view, None
    return view, await services.filters.passing(view, options.where, np.arange(len(view.jobs)))
