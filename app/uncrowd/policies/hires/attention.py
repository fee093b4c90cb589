"""Prices that maximise matches when an employer reads its r-th best applicant with chance 1/r.

The model is that of Su, Bayoumi and Joachims, "Optimizing Rankings for Recommendation in Matching Markets" (WWW 2022).
An application is worth its chance of being read and accepted, less the attention that it takes from those behind it.
Both depend on where the seeker would stand in that job's queue, so there is a price for each pair.

Expected matches are linear in any one seeker's applications, so ranking by that worth is the seeker's best reply to
everyone else. All replying at once would cycle: a share of them do, and it shrinks whenever a round gains nothing.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from uncrowd.arrays import Floats, Ints, Keys
from uncrowd.compiled import kernel
from uncrowd.policies.hires.prices import reading_chances, unit_quadrature
from uncrowd.ranking.choice import choose
from uncrowd.ranking.rule import Rule
from uncrowd.ranking.shortlist import Shortlist
from uncrowd.ranking.ties import pair_hash

MAX_ROUNDS = 1000
TOLERANCE = 1e-3
"""Converged means that the seekers' best replies, added up, promise less than this share of the matches."""
LEAST_WORTH = 1e-9


@dataclass(frozen=True)
class PairPricing:
    pair_prices: Floats  # in the shortlist's shape
    prices: Floats  # (jobs,) the mean over the lists that hold the job
    converged: bool
    sweeps: int


@dataclass(frozen=True)
class Queues:
    """Every job's possible applicants, in the order in which its employer would read them."""

    pairs: Ints  # flat positions in a (seekers, width) array
    starts: Ints  # (jobs + 1,)
    p_accept: Floats  # in the order of `pairs`

    @classmethod
    def line_up(cls, jobs: Ints, p_accept: Floats, seeker_keys: Keys) -> Self:
        """`jobs` is (seekers, width) job rows, with -1 for none."""
        pairs = np.flatnonzero(jobs >= 0)
        pairs = pairs[np.lexsort((seeker_keys[pairs // jobs.shape[1]], -p_accept.flat[pairs], jobs.flat[pairs]))]
        starts = np.concatenate(([0], np.cumsum(np.bincount(jobs.flat[pairs]))))
        return cls(pairs, starts, p_accept.flat[pairs].astype(np.float64))

    def read(self, applies: Floats, nodes: int = 16) -> tuple[float, Floats]:
        """From each pair's chance of applying: the expected matches, and what an application adds to them."""
        queued = applies.ravel()[self.pairs]
        matches, queued_worth = _read_queues(self.starts, queued, self.p_accept, np.array(unit_quadrature(nodes)))
        worth = np.zeros(applies.size)
        worth[self.pairs] = queued_worth
        return matches, worth.reshape(applies.shape)


def price_attention(shortlist: Shortlist, rule: Rule, p_apply: Floats, p_accept: Floats) -> PairPricing:
    """Rank by gain less pair price for the lists. The probabilities have the shortlist's shape."""
    queues = Queues.line_up(shortlist.jobs, p_accept, shortlist.seeker_keys)
    scores = shortlist.gains + shortlist.origins[:, None]

    def applications(pair_prices: Floats) -> Floats:
        columns = choose(replace(shortlist, gains=shortlist.gains - pair_prices), rule).columns
        seekers, places = np.nonzero(columns >= 0)
        reads = np.zeros(p_apply.shape)
        reads[seekers, columns[seekers, places]] = reading_chances(columns.shape[1])[places]
        return reads * p_apply

    pair_prices = np.zeros_like(shortlist.gains)
    applies = applications(pair_prices)
    matches, worth = queues.read(applies)
    share, rounds = 0.5, 0
    while True:
        replying_prices = _as_prices(p_apply * worth, scores)
        replies = applications(replying_prices)
        promised = ((replies - applies) * worth).sum(axis=1)
        if (converged := bool(promised.sum() <= TOLERANCE * matches)) or rounds >= MAX_ROUNDS:
            break
        while rounds < MAX_ROUNDS:
            rounds += 1
            movers = _draw(shortlist.seeker_keys, promised, share, rounds)
            tried = applies.copy()
            tried[movers] = replies[movers]
            tried_matches, tried_worth = queues.read(tried)
            if tried_matches > matches:
                applies, matches, worth, share = tried, tried_matches, tried_worth, min(1.2 * share, 0.5)
                pair_prices[movers] = replying_prices[movers]
                break
            share /= 2
    listed = applies > 0
    jobs, job_count = shortlist.jobs[listed], len(shortlist.employers)
    means = np.bincount(jobs, pair_prices[listed], job_count) / np.bincount(jobs, minlength=job_count).clip(1)
    return PairPricing(pair_prices, means, converged, rounds)


def _draw(seeker_keys: Keys, promised: Floats, share: float, round_: int) -> Ints:
    """That share of the seekers who have something to gain, and at least one, whatever the order of the rows."""
    able = np.flatnonzero(promised > 0)
    lots = pair_hash(seeker_keys[able], np.array([round_], np.uint64))
    return able[np.argsort(lots)[: int(share * len(able)) + 1]]


def _as_prices(values: Floats, scores: Floats) -> Floats:
    """The prices at which score less price is the log of the value. Harmful pairs keep their order, below the rest."""
    logs = np.log(np.maximum(values, LEAST_WORTH)) + np.minimum(values, 0)
    return np.where(np.isfinite(scores), scores - logs, 0).astype(np.float32)


@kernel
def _read_queues(starts: Ints, applies: Floats, p_accept: Floats, quadrature: Floats) -> tuple[float, Floats]:
    """With N better applicants, one is read with chance E 1/(1 + N) = ∫₀¹ Π (1 − applies·t) dt over those ahead."""
    matches, worth, ahead = 0.0, np.zeros(len(applies)), np.empty(len(applies))
    for job in range(len(starts) - 1):
        for node in range(len(quadrature)):
            time, product = quadrature[node]
            for place in range(starts[job], starts[job + 1]):
                ahead[place] = product
                product *= 1 - applies[place] * time
            behind = 0.0
            for place in range(starts[job + 1] - 1, starts[job] - 1, -1):
                worth[place] += ahead[place] * (p_accept[place] - time * behind)
                behind = applies[place] * p_accept[place] + (1 - applies[place] * time) * behind
            matches += quadrature[node, 1] * behind
    return matches, worth
