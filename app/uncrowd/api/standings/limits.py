"""What rules jobs out for one seeker."""

import asyncio
import time

import numpy as np

from uncrowd.api.context import Services
from uncrowd.arrays import ALONE
from uncrowd.market.eligibility import eligible, unmet
from uncrowd.market.market import Market
from uncrowd.market.seekers import Seekers, of_type
from uncrowd.mirror.view import SeekerState, View
from uncrowd_client.messages.jobs import Cause, JobCounts

TEXTS = {
    "inactive": "The seeker is inactive, so they have no list.",
    "distance": "It is not remote, and is farther than the seeker will travel.",
    "contract": "It offers none of the contracts that the seeker wants.",
    "blocked_employer": "The seeker has blocked its employer.",
    "pay": "It pays less than the seeker asks.",
    "licence": "It requires a licence that the seeker does not list.",
    "country": "It is remote, but not open to the seeker's country.",
    "remote_only": "It is not remote, and the seeker wants only remote work.",
    "excluded_title": "It is in a trade that the seeker has excluded.",
    "dismissed": "The seeker dismissed it.",
    "applied": "The seeker has already applied to it.",
    "excluded": "The seeker dismissed it or applied to it long ago.",
    "copy": "It is a copy of an ad that the seeker dismissed or applied to.",
    "forbidden": "The seeker's text refuses its trade, or the scores given for them leave it out or give it no chance.",
}


def limit(kind: str) -> Cause:
    return Cause(kind=kind, text=TEXTS[kind], params={})


async def limits_failed(services: Services, view: View, state: SeekerState, row: int) -> list[Cause]:
    """What the seeker's profile and events have against the job."""
    seeker = await view.seekers([state])
    kinds = [] if seeker.active[0] else ["inactive"]
    kinds += unmet(seeker, ALONE, view.jobs, np.array([row]))
    if row in view.jobs.copies.with_copies(seeker.excluded[0]):
        kinds += await _exclusions(services, state.id, seeker, view.table.ids[row], row)
    return list(map(limit, kinds))


async def _exclusions(services: Services, seeker_id: str, seeker: Seekers, job_id: str, row: int) -> list[str]:
    _, named = await services.store.events.export(seeker_id)
    if job_id not in named["exclusions"]:
        return ["copy"]
    events = seeker.events.where(seeker.events.values["job"] == row)
    done = {"dismissed": of_type(events, ["dismiss"]), "applied": of_type(events, ["apply", "reject", "hire"])}
    return [kind for kind, found in done.items() if found.any()] or ["excluded"]


async def count_jobs(services: Services, seeker_id: str) -> JobCounts:
    view, state = await services.seekers.read(seeker_id, history=True)
    seeker, now = await view.seekers([state]), time.time()
    scorer, jobs = await services.scorers.for_seekers(view, seeker)
    encoded, is_open = await view.encode(seeker, scorer, jobs, apart=True), view.jobs.available(now)
    scores = await asyncio.to_thread(scorer.score, encoded, jobs, is_open[None]) if is_open.any() else np.zeros((1, 1))
    related = np.flatnonzero(is_open & np.isfinite(scores[0]))
    return JobCounts(
        open=is_open.sum(),
        related=len(related),
        eligible=eligible(Market(view.jobs, seeker, now), ALONE, related).sum(),
        ruled_out_by={name: int(failed.sum()) for name, failed in unmet(seeker, ALONE, view.jobs, related).items()},
    )
