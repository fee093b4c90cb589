"""One seeker's related jobs in order, by the kernels of a solve. All of their candidates are taken for a shortlist."""

from typing import Any, NamedTuple

import numpy as np

from uncrowd.arrays import Floats, Ints, Keys
from uncrowd.compiled import kernel, rising_order
from uncrowd.ranking.choice import choose_lists, write_standings
from uncrowd.ranking.compiled import pair_draw
from uncrowd.ranking.gains import LARGEST_GAIN, anchors_of
from uncrowd.ranking.rule import Rule, reference_depth
from uncrowd.ranking.top_k import bar_for


class JobColumns(NamedTuple):
    """What a ranking reads of the whole table."""

    prices: Floats
    keys: Keys
    employers: Keys
    copies: Ints


def rank_related(rule: Rule, seeker_key: int, scores: Floats, rows: Ints, jobs: JobColumns, depth: int) -> Ints:
    """Positions among these rows, as `Rule.rank` orders the related ones. The rule must have no `costs`."""
    scores = scores.astype(np.float64, copy=False)
    terms = rule.k, reference_depth(rule.k), rule.employer_limit, np.float32(rule.tie_scale), rule.kept_share
    related, standings = _stand(scores, rows, np.uint64(seeker_key), tuple(jobs), *terms, depth)
    return related[standings.argsort()[:depth]]


@kernel
def _stand(
    scores: Floats,
    rows: Ints,
    seeker_key: np.uint64,
    columns: tuple[Any, ...],
    k: int,
    reference: int,
    limit: int,
    tie_scale: np.float32,
    kept_share: float,
    depth: int,
) -> tuple[Ints, Ints]:
    """At least the first `depth` positions, each with a key that rises along the list."""
    (related,), jobs = np.nonzero(scores > -np.inf), JobColumns(*columns)
    best = scores[_highest(scores.astype(np.float32), reference)]
    origins, references = anchors_of(best[rising_order(best)].reshape(1, -1), k, reference)
    width, origin = len(related), origins[0]
    own, gains, draws = (
        np.empty((1, width), np.int32),
        np.empty((1, width), np.float32),
        np.empty((1, width), np.uint32),
    )
    prices, employers, copies = np.empty(width, np.float32), np.empty(width, np.uint64), np.empty(width, np.int32)
    for column, place in enumerate(related):
        row = rows[place]
        own[0, column], draws[0, column] = column, pair_draw(seeker_key, jobs.keys[row])
        gains[0, column] = min(max(scores[place] - origin, -LARGEST_GAIN), LARGEST_GAIN)
        prices[column], employers[column], copies[column] = jobs.prices[row], jobs.employers[row], jobs.copies[row]

    chosen, weights, totals = np.empty((1, min(k, width)), np.int32), np.ones(1, np.float32), np.zeros(1)
    least, loads = np.full(1, -np.inf), np.zeros(width, np.int32)
    given, found = (own, gains, draws, least, prices, tie_scale, employers, copies, limit), (chosen, weights, totals)
    if kept_share > -np.inf:
        choose_lists(*given[:4], np.zeros_like(prices), np.float32(0), *given[6:], *found, loads, loads)
        relevance = totals[0] - chosen.size * max(references[0] - origin, -LARGEST_GAIN)
        least[0] = totals[0] - relevance * (1 - kept_share) if relevance > 0 else -np.inf
    standings = np.empty((1, width), np.int64)
    choose_lists(*given, *found, loads, loads)
    write_standings(own, gains, draws, prices, tie_scale, weights, chosen, standings)
    first = _highest(-standings[0].astype(np.float32), depth)
    return related[first], standings[0][first]


@kernel
def _highest(values: Floats, count: int) -> Ints:
    """The positions of at least so many of the highest values, or of all but NaN."""
    return np.nonzero(values >= bar_for(values, count))[0]
