"""The passes that find seekers for the jobs that are owed slots."""

from dataclasses import replace
from functools import partial, reduce

import numpy as np

from uncrowd.arrays import Floats, Ints, Mask
from uncrowd.compiled import plain
from uncrowd.policies.problem import PricingProblem, Solution
from uncrowd.policies.reach.offers import Offers, Reservations, Terms, owed_slots
from uncrowd.ranking.rule import Rule
from uncrowd.ranking.spread import count_loads
from uncrowd.retrieval.priced_lists import PricedLists
from uncrowd.retrieval.retriever import SMALL_MARKET, Retriever
from uncrowd.retrieval.search import Query, Searchable

MAX_ROUNDS = 5
SPARE_OFFERS = 12
SEEKERS_PER_SLOT = 2.5


def reserve(problem: PricingProblem, priced: Solution, min_load: float | None) -> Solution:
    """The solution with its slots reserved. Its lists are changed in place."""
    problem.progress("Reserving slots", 0.8)
    loss = priced.lists.mean_loss()
    reserved, unreached = _reserve(problem.retriever, priced.lists, priced.rule, min_load)
    warning = f"Jobs with fewer slots than they are owed: {unreached:,}. The floor left no seeker room for them."
    warnings = (*priced.warnings, warning) if unreached else priced.warnings
    return replace(priced, reserved=reserved, reach_loss=max(priced.lists.mean_loss() - loss, 0.0), warnings=warnings)


def _reserve(retriever: Retriever, lists: PricedLists, rule: Rule, min_load: float | None) -> tuple[Mask, int]:
    """Write reservations into the lists. Returns their places, and how many related jobs are still owed slots."""
    listed = lists.jobs[:, : rule.k]
    owed = owed_slots(retriever.openings, int((listed >= 0).sum()), min_load) * lists.related_jobs
    # A slot in a list that was drawn by lot reaches nobody whom the job suits.
    loads = count_loads(listed[~np.isnan(lists.scores).all(axis=1)], len(retriever.openings))
    reservations = Reservations(
        jobs=lists.jobs,
        scores=lists.scores,
        last_free=np.full(len(lists.jobs), rule.k - 1),
        # A seeker whose best jobs are all equal takes only another as good.
        relevance=np.maximum(lists.relevance, 1e-30),
        room=np.where(lists.relevance > 0, 1 - rule.kept_share - lists.losses(), 0),
        loads=loads,
        owed=owed,
        employers=retriever.market.jobs.employers,
        copies=retriever.market.jobs.copies.groups,
        k=rule.k,
        employer_limit=rule.employer_limit,
    )
    hopeful = loads < owed
    query = Query(breadth=retriever.breadth, prices=(_best_centroid_scores(retriever),) if hopeful.any() else ())
    for round_ in range(MAX_ROUNDS):
        if not hopeful.any():
            break
        counts = hopeful * (loads + (3 * (owed - loads) + SPARE_OFFERS) * 2**round_)
        # Where seekers far outnumber the slots owed, the cheapest of a sample are nearly as cheap as any.
        enough = max(SEEKERS_PER_SLOT * (owed - loads)[hopeful].sum(), SMALL_MARKET)
        asked = replace(query, jobs=hopeful)
        if not round_ and enough < retriever.seeker_count:
            asked = replace(asked, share=enough / retriever.seeker_count)
        terms, dearest = reservations.terms(), np.where(hopeful, np.inf, -1).astype(np.float32)
        offers = retriever.sources.combine(partial(reduce, Offers.merge), _offers, asked, counts, dearest, terms, rule)
        reservations.accept(offers)
        hopeful &= (loads < owed) & ~(offers.exhaustive() & (asked.share == 1))
    places = np.arange(lists.jobs.shape[1])
    return (places > reservations.last_free[:, None]) & (places < rule.k), int(np.count_nonzero(loads < owed))


def _offers(source: Searchable, query: Query, counts: Ints, dearest: Floats, terms: Terms, rule: Rule) -> Offers:
    offers = Offers.wanted(counts, plain(dearest))
    for block in source.blocks(query):
        block = block.less(rule.fatigue) if rule.fatigue else block
        offers.consider(
            block.scores, block.allowed, block.seekers, block.seeker_keys, block.jobs, source.jobs.keys, terms
        )
    return offers


def _best_centroid_scores(retriever: Retriever) -> Floats:
    """Taken as prices, these make each cluster look at the jobs that it suits better than other clusters do."""
    best = np.full(len(retriever.openings), -np.inf, np.float32)
    for start in range(0, len(retriever.centroids), 32):
        scores = np.array(retriever.centroids[start : start + 32]) @ retriever.job_encoding["vector"].T
        best = np.fmax(best, scores.max(axis=0))
    return np.nan_to_num(best, neginf=0)
