"""The passes of the `carot` policy."""

from dataclasses import dataclass

import numpy as np

from uncrowd.arrays import Floats, Mask, padded
from uncrowd.policies.carot.kernels import BestScores, CostRows
from uncrowd.policies.carot.options import CarotOptions
from uncrowd.policies.carot.sinkhorn import TOLERANCE, price_transport
from uncrowd.policies.problem import PricingProblem, Solution
from uncrowd.ranking.costs import CAP, Costs
from uncrowd.ranking.rule import Rule
from uncrowd.ranking.top_k import take
from uncrowd.retrieval.executor import Shards
from uncrowd.retrieval.retriever import Retriever
from uncrowd.retrieval.search import Query, Searchable
from uncrowd.retrieval.shortlists import Picks, note_related

TIGHT_PAIRS, TIGHT_TOLERANCE = 1_000_000, 1e-6  # a market this small is solved more tightly, at next to no cost


@dataclass(frozen=True)
class _Best(BestScores):
    related_jobs: Mask


def solve(policy: CarotOptions, problem: PricingProblem) -> Solution:
    retriever, depth, progress = problem.retriever, problem.depth, problem.progress
    progress("Shortlisting", 0.1)
    rows, costs, mass = cost_rows(retriever, policy)
    progress("Solving the transport", 0.4)
    small = retriever.seeker_count * min(len(mass), CAP) <= TIGHT_PAIRS
    pricing = price_transport(rows, mass, policy.epsilon, costs.top, TIGHT_TOLERANCE if small else TOLERANCE)
    del rows

    progress("Listing", 0.7)
    rule = Rule(policy.k, policy.employer_limit, costs=costs)
    shortlists = retriever.shortlists(rule, pricing.prices, depth + policy.k)
    return Solution(rule, pricing, retriever.lists(shortlists, rule, pricing.prices, depth))


def cost_rows(retriever: Retriever, policy: CarotOptions) -> tuple[Shards[CostRows], Costs, Floats]:
    """Each seeker's capped costs, how they were made, and the job marginal without the jobs related to nobody."""
    best = retriever.sources.derive(_best_scores, retriever.query(), min(CAP, len(retriever.openings)))
    lows, highs, depths, related = zip(*best.collect(_extent), strict=True)
    low, high = (min(lows), max(highs)) if max(depths) else (0.0, 0.0)
    costs = Costs(policy.cost, low, high, max(depths), policy.normalize)
    mass = retriever.openings * retriever.related_jobs(np.logical_or.reduce(related)).astype(float)
    return best.derive(CostRows.of, costs), costs, mass


def _best_scores(source: Searchable, query: Query, width: int) -> _Best:
    related = np.zeros(len(source.jobs), bool)
    index = np.uint16 if len(source.jobs) <= 2**16 else np.uint32  # sweeps are bound by memory
    jobs, scores = [np.empty((0, width), index)], [np.empty((0, width), np.float32)]
    for block in source.blocks(query):
        note_related(block, related)
        picks = Picks(block, source.jobs, Rule(1))
        picks.add(width)
        columns = padded(picks.columns(), max(width, 1), -1)
        scored = np.flatnonzero(columns[:, 0] >= 0)
        jobs.append(take(block.jobs.astype(index)[None], columns := columns[scored, :width], 0, rows=0 * scored))
        scores.append(take(block.scores, columns, np.nan, rows=scored))
    return _Best(np.concatenate(jobs), np.concatenate(scores), related)


def _extent(best: _Best) -> tuple[float, float, int, Mask]:
    low, high = np.nanmin(best.scores, initial=np.inf), np.nanmax(best.scores, initial=-np.inf)
    return float(low), float(high), int((~np.isnan(best.scores).all(axis=0)).sum()), best.related_jobs
