"""The one definition of a list, in plain NumPy. The kernels are tested against it.

A job's value to a seeker is  utility(score) + weight · (tie_scale · gumbel − price).  The weight is 1, unless the
floor lowers it. A list holds the related jobs by falling value, within the employer limit and with one copy of an ad;
then any that are reserved for the seeker take its last places; unrelated jobs only fill what is left, drawn by lot in
proportion to openings.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from uncrowd.arrays import Floats, Ints, Keys, Mask
from uncrowd.market.fatigue import Fatigue
from uncrowd.ranking.costs import Costs
from uncrowd.ranking.ties import gumbel, pair_hash

FLOOR_BISECTIONS = 8


@dataclass(frozen=True)
class EligibleJobs:
    """One seeker's eligible jobs."""

    scores: Floats  # NaN where unrelated, -inf where forbidden
    prices: Floats
    keys: Keys
    employers: Keys  # 0 where unnamed
    copies: Ints  # equal for copies of one ad; 0 where there are none
    openings: Ints


@dataclass(frozen=True)
class Ranking:
    order: Ints  # positions among the candidates, best first
    weight: float


@dataclass(frozen=True)
class Rule:
    """What a plan publishes beside its prices. The defaults, with prices of 0, give the greedy list."""

    k: int
    employer_limit: int = 0
    tie_scale: float = 0.0
    max_loss: float | None = None
    costs: Costs | None = None  # carot's utility; otherwise the utility is the score
    fatigue: Fatigue | None = None  # comes off the scores before they are ranked

    @property
    def kept_share(self) -> float:
        """The share of relevance that the floor keeps: a hair more than asked, so that rounding cannot breach it."""
        return -np.inf if self.max_loss is None else 1 - 0.9999 * self.max_loss

    def values(self, hashes: Keys, scores: Floats, prices: Floats, weight: float | Floats = 1.0) -> Floats:
        """Of related pairs. Rank-based costs take `scores` to be one seeker's."""
        utility, bonus = self._terms(hashes, scores, prices)
        return utility + weight * bonus

    def _terms(self, hashes: Keys, scores: Floats, prices: Floats) -> tuple[Floats, Floats]:
        utility = (self.costs.utilities(scores) if self.costs else scores).astype(np.float64)
        return utility, self.tie_scale * gumbel(hashes) - prices

    def rank(self, seeker_key: int, candidates: EligibleJobs, depth: int, reserved: Sequence[int] = ()) -> Ranking:
        """The seeker's list and, down to `depth`, what follows it. `reserved` are positions among the candidates."""
        hashes = pair_hash(np.array([seeker_key], np.uint64), candidates.keys)
        related = np.flatnonzero(np.isfinite(candidates.scores))
        order, weight = self._rank_related(
            hashes[related],
            candidates.scores[related],
            candidates.prices[related],
            candidates.employers[related],
            candidates.copies[related],
            depth,
        )
        return Ranking(self.completed(related[order], seeker_key, candidates, depth, reserved), weight)

    def completed(
        self, order: Ints, seeker_key: int, candidates: EligibleJobs, depth: int, reserved: Sequence[int]
    ) -> Ints:
        """The related jobs in order, with the reserved ones moved up, and with unrelated ones if those are too few."""
        order = _reserve(order, [place for place in reserved if np.isfinite(candidates.scores[place])], self.k)
        if len(order) < depth:
            unrelated = np.flatnonzero(np.isnan(candidates.scores))
            hashes = pair_hash(np.array([seeker_key], np.uint64), candidates.keys[unrelated])
            drawn = unrelated[_falling(lottery(hashes, candidates.openings[unrelated]), hashes)]
            order = fill(order, drawn, candidates.employers, candidates.copies, self.employer_limit, self.k)
        return order[:depth]

    def _rank_related(
        self, hashes: Keys, scores: Floats, prices: Floats, employers: Keys, copies: Ints, depth: int
    ) -> tuple[Ints, float]:
        utility, bonus = self._terms(hashes, scores, prices)

        def ranked(weight: float, count: int) -> Ints:
            values = utility + weight * bonus
            order = _falling(values, hashes, count + 4 * self.k)
            kept = _within_limits(employers[order], repeats(copies[order]), self.employer_limit, self.k)
            if len(kept) == self.k:
                return order[_first(kept, len(order))][:count]
            order = _falling(values, hashes)
            return order[diversify(employers[order], repeats(copies[order]), self.employer_limit, self.k)][:count]

        weight, order = 1.0, ranked(1.0, max(depth, self.k))
        if self.max_loss is not None and len(scores) > self.k:
            gains = scores - reference_score(scores, self.k)
            best = gains[ranked(0.0, self.k)].sum()
            least = self.kept_share * best
            if best > 0 and gains[order[: self.k]].sum() < least:
                weight = 0.0
                for step in 0.5 ** np.arange(1, FLOOR_BISECTIONS + 1):
                    weight += step * (gains[ranked(weight + step, self.k)].sum() >= least)
                order = ranked(weight, depth)
        return order[:depth], float(weight)


def reference_depth(k: int) -> int:
    return max(100, 2 * k)


def reference_score(scores: Floats, k: int) -> float:
    """The score from which a seeker's relevance is counted: their 100th best, or the worst where there are fewer."""
    place = max(len(scores) - reference_depth(k), 0)
    return float(np.partition(scores, place)[place])


def lottery(hashes: Keys, openings: Ints) -> Floats:
    """Taking the largest of these draws jobs without replacement, in proportion to their openings."""
    return np.log(openings) + gumbel(hashes)


def repeats(copies: Ints) -> Mask:
    """Which jobs of a ranking are copies of an earlier one."""
    repeated = copies > 0
    if repeated.any():
        repeated[np.unique(copies, return_index=True)[1]] = False
    return repeated


def diversify(employers: Keys, repeated: Mask, limit: int, size: int, settled: int = 0) -> Ints:
    """Reorder a ranking so that its first `size` places hold no repeat, and at most `limit` jobs of one employer.

    A list is never shortened: the jobs past the limit take any places left, then the repeats. The first `settled` stay.
    """
    kept = _within_limits(employers, repeated, limit, size, settled)
    if len(kept) < size:
        others = np.delete(np.arange(len(employers)), kept)
        kept += others[np.argsort(repeated[others], kind="stable")[: size - len(kept)]].tolist()
    return _first(kept, len(employers))


def fill(related: Ints, unrelated: Ints, employers: Keys, copies: Ints, limit: int, size: int) -> Ints:
    """Related jobs, then unrelated ones, which keep to the limits without overtaking a related job."""
    order = np.concatenate([related, unrelated])
    return order[diversify(employers[order], repeats(copies[order]), limit, size, settled=len(related))]


def _within_limits(employers: Keys, repeated: Mask, limit: int, size: int, settled: int = 0) -> list[int]:
    kept: list[int] = []
    shown: Counter[int] = Counter()
    for place, employer in enumerate(employers):
        if len(kept) == size:
            break
        if place < settled or not (repeated[place] or (employer and 0 < limit <= shown[employer])):
            kept.append(place)
            shown[employer] += 1
    return kept


def _first(kept: list[int], count: int) -> Ints:
    """These places, then the others."""
    places = np.arange(count)
    if kept == list(range(len(kept))):
        return places
    return np.concatenate([places[kept], np.delete(places, kept)])


def _falling(values: Floats, hashes: Keys, count: int | None = None) -> Ints:
    """Positions by falling value, ties going to the larger hash; with a count, at least that many of the best."""
    places = np.arange(len(values))
    if count is not None and count < len(values):
        places = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return places[np.lexsort((hashes[places], values[places]))[::-1]]


def _reserve(order: Ints, reserved: Sequence[int], k: int) -> Ints:
    if not reserved:
        return order
    owed = np.array([place for place in reserved if place not in order[:k]], order.dtype)
    others = order[~np.isin(order, owed)]
    return np.insert(others, min(k - len(owed), len(others)), owed)
