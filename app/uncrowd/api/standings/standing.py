"""Where one job stands with one seeker. Its place is read from their real list, so the two cannot disagree."""

import time
from typing import Any

import numpy as np

from uncrowd.api.ads.diagnosis import reasons_unavailable
from uncrowd.api.context import Services
from uncrowd.api.lists.items import Json
from uncrowd.api.lists.live import LiveScores
from uncrowd.api.lists.page_request import pricing, reserved_rows
from uncrowd.api.lists.recommender import for_seeker
from uncrowd.api.standings.limits import limit, limits_failed
from uncrowd.arrays import Floats, Ints
from uncrowd.errors import NotFound
from uncrowd.ranking.rule import Rule
from uncrowd.ranking.ties import gumbel, pair_hash
from uncrowd_client.messages.jobs import Cause, Standing, Valuation
from uncrowd_client.messages.lists import MAX_PAGE_SIZE, ListOptions

TEXTS = {
    "listed": "It is in the list, by its value.",
    "reserved": "It is in the list, since the plan reserved it a slot: few others would be shown it.",
    "filler": "It is in the list, but only to fill it: it was drawn by lot among the unrelated jobs.",
    "unrelated": "Nothing links it to the seeker's profile or events, so it could only fill a short list.",
    "copy": "A copy of it is in the list, which holds an ad only once.",
    "employer_limit": "Its value would do, but the list already holds as many of its employer's jobs as it may.",
    "unplanned": "Its value would do, but the last solve did not weigh it for this seeker. The next one will.",
    "crowded": "By score alone it would be in the list, but it is crowded, and its price moves it down.",
    "unpriced": "It is new or was just edited, and is held back for the moment that it takes to price it.",
    "outranked": "The jobs in the list have a higher value for this seeker.",
}


async def standing_of(services: Services, seeker_id: str, job_id: str) -> Standing:
    view, state = await services.seekers.read(seeker_id, history=True)
    job, now = await services.store.jobs.get(job_id), time.time()
    own = await services.mirror.holding(view, job_id)
    causes = reasons_unavailable(job, (await services.store.applications.of_job(job_id, now)).hires, now)
    causes += await limits_failed(services, own, state, row := own.row_of[job_id])
    standing = Standing(seeker_id=seeker_id, job_id=job_id, eligible=False, ruled_out_by=causes)
    if causes:
        return standing
    if own is not view:
        raise NotFound(f"The job {job_id!r} changed while it was being read. Ask again.")
    live = (await services.seekers.score(view, state)).including(np.array([row]))
    if row not in live.rows:
        return standing.model_copy(update={"ruled_out_by": [limit("forbidden")]})

    k = pricing(view, "plan", services.settings)[0].k
    served = await _peek(services, seeker_id, min(k, MAX_PAGE_SIZE))
    rule, prices = pricing(view, served["ranking"], services.settings, live)
    listed = np.array([view.row_of.get(item["job_id"], -1) for item in served["items"]], int)
    live, reserved = live.including(listed[listed >= 0]), reserved_rows(state, served["ranking"])
    stored = state.stored if served["source"] == "plan" else None
    weight = (stored or rule.rank(live.key, live.candidates(rule, prices), k)).weight
    values, valuation = _valued(live, rule, prices, weight, row)
    by_score = _rank(await _peek(services, seeker_id, MAX_PAGE_SIZE, ranking="greedy"), job_id)
    if not (rank := _rank(served, job_id)) and served["next_cursor"]:
        rank = _rank(await _peek(services, seeker_id, MAX_PAGE_SIZE, cursor=served["next_cursor"]), job_id)
    kind = _outcome(live, values, row, listed, reserved, rule)
    if kind == "outranked" and by_score and by_score <= k and prices[row] > prices[listed].min():
        kind = "unpriced" if view.unpriced[row] else "crowded"
    return Standing(
        seeker_id=seeker_id,
        job_id=job_id,
        eligible=True,
        ruled_out_by=[],
        rank=rank,
        greedy_rank=by_score,
        reason=Cause(kind=kind, text=TEXTS[kind], params={}),
        price=prices[row],
        **valuation.model_dump(),
    )


async def _peek(services: Services, seeker_id: str, size: int, **options: Any) -> Json:
    return await for_seeker(services, seeker_id, ListOptions(n=size, peek=True, **options))


def _rank(reply: Json, job_id: str) -> int | None:
    return next((item["rank"] for item in reply["items"] if item["job_id"] == job_id), None)


def _valued(live: LiveScores, rule: Rule, prices: Floats, weight: float, row: int) -> tuple[Floats, Valuation]:
    """The value of each scored job, NaN where it is unrelated, and the parts of this one's."""
    jobs, at = live.candidates(rule, prices), np.searchsorted(live.rows, row)
    hashes = pair_hash(np.array([live.key], np.uint64), jobs.keys)
    values = np.where(np.isnan(jobs.scores), np.nan, rule.values(hashes, jobs.scores, jobs.prices, weight))
    if np.isnan(values[at]):
        return values, Valuation()
    return values, Valuation(
        score=live.scores[at],
        parts={kind: float(points[0]) for kind, points in live.evidence(np.array([row])).items() if points[0]},
        fatigue=live.scores[at] - jobs.scores[at],
        draw=rule.tie_scale * gumbel(hashes)[at],
        weight=weight,
        value=values[at],
    )


def _outcome(live: LiveScores, values: Floats, row: int, listed: Ints, reserved: Ints, rule: Rule) -> str:
    value, copies, employers = values[np.searchsorted(live.rows, row)], live.jobs.copies, live.jobs.employers
    if row in listed:
        return "reserved" if row in reserved else "filler" if np.isnan(value) else "listed"
    if np.isin(copies.with_copies(np.array([row])), listed).any():
        return "copy"
    if np.isnan(value):
        return "unrelated"
    rivals = values[np.isin(live.rows, np.setdiff1d(listed, reserved))]
    if len(listed) == rule.k and (rivals >= value).all():
        return "outranked"
    at_limit = employers[row] and 0 < rule.employer_limit <= (employers[listed] == employers[row]).sum()
    return "employer_limit" if at_limit else "unplanned"
