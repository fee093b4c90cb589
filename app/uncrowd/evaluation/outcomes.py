"""What lists lead to, where the chances of applying and of being accepted are known."""

import numpy as np

from uncrowd.arrays import Floats, Ints, Mask
from uncrowd.compiled import kernel
from uncrowd.market.market import Market
from uncrowd.policies.hires.attention import Queues
from uncrowd.policies.hires.prices import reading_chances
from uncrowd.policies.hires.probabilities import pending_offers, probabilities

SIMULATED_SLOTS = 10_000_000
"""A small market is simulated many times over and a large one a few, for about the same precision."""


def hire_chances(market: Market, lists: Ints) -> Floats:
    """Each seeker's simulated chance of being hired from their list.

    Offers come in random order, after those from pending applications. All lists of one shape get the same draws.
    """
    applies, p_accept = _chances(market, lists)
    chances, jobs = (applies * p_accept).ravel(), lists.ravel().astype(np.int64)
    openings, pending = market.jobs.openings_at(market.now), pending_offers(market)
    rounds = int(np.clip(SIMULATED_SLOTS // max(lists.size, 1), 10, 1000))
    random, hires = np.random.default_rng(0), np.zeros(len(lists))
    for _ in range(rounds):
        draws = random.random(len(chances))
        slots = np.flatnonzero(draws < chances)
        slots = slots[np.argsort(draws[slots] / chances[slots])]
        seekers = slots // lists.shape[1]
        hires[seekers[_take_offers(seekers, jobs[slots], openings - random.poisson(pending), len(lists))]] += 1
    return hires / rounds


def expected_matches(market: Market, lists: Ints) -> float:
    """When an employer reads its r-th best applicant with chance 1/r."""
    applies, p_accept = _chances(market, lists)
    return Queues.line_up(lists, p_accept, market.seekers.keys).read(applies, nodes=64)[0]


@kernel
def _take_offers(seekers: Ints, jobs: Ints, openings: Ints, seeker_count: int) -> Mask:
    """Which offers, in this order, become hires: one to a seeker, while the job has openings."""
    left, hired, taken = openings.copy(), np.zeros(seeker_count, np.bool_), np.zeros(len(seekers), np.bool_)
    for offer in range(len(seekers)):
        if left[jobs[offer]] > 0 and not hired[seekers[offer]]:
            left[jobs[offer]] -= 1
            hired[seekers[offer]] = taken[offer] = True
    return taken


def _chances(market: Market, lists: Ints) -> tuple[Floats, Floats]:
    """Of an application from each slot, and of its being accepted."""
    p_apply, p_accept = probabilities(market, np.arange(len(lists)), lists)
    return p_apply * reading_chances(lists.shape[1]), p_accept
