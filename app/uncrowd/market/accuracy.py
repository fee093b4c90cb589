"""How well lists find the held-out pairs."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from uncrowd.arrays import Floats, Ints, Mask
from uncrowd.market.holdout import Holdout
from uncrowd.market.ragged import Ragged

RESAMPLES = 1000
RESAMPLED_GROUPS = 2000


@dataclass(frozen=True)
class Ratio:
    """A measure kept as one numerator and one denominator per seeker, so that seekers can be picked or resampled."""

    numerators: Floats
    denominators: Floats
    missed: int = 0  # a part of the denominator that belongs to no seeker

    @property
    def value(self) -> float:
        return float(self.numerators.sum() / ((self.denominators.sum() + self.missed) or 1))

    def among(self, seekers: Mask | Ints) -> Self:
        return type(self)(self.numerators[seekers], self.denominators[seekers])


@dataclass(frozen=True)
class Hits:
    """Where each seeker's held-out jobs stand in their list."""

    ranks: Ragged  # from 1 and rising; infinite for a job that the list lacks
    unknown: int = 0

    @classmethod
    def find(cls, lists: Ints, holdout: Holdout) -> Self:
        """`lists` is (seekers, depth) job rows, -1 where a list is short."""
        pairs, owners = holdout.pairs, holdout.pairs.owners
        ranks = np.full(len(owners), np.inf)
        found, places = np.nonzero(lists[owners] == pairs.values[:, None])
        ranks[found] = places + 1
        return cls(Ragged(pairs.starts, ranks[np.lexsort((ranks, owners))]), holdout.unknown)

    def recall(self, k: int) -> Ratio:
        """The share of all held-out pairs that are in the first k places."""
        return Ratio(self._sum(self.ranks.values <= k), self.ranks.lengths.astype(float), self.unknown)

    def ndcg(self, k: int) -> Ratio:
        """The mean, over seekers with a held-out job, of their discounted hits as a share of the best possible."""
        best = self._sum((self.ranks.places < k) / np.log2(2 + self.ranks.places))
        return self._mean(self._sum((self.ranks.values <= k) / np.log2(1 + self.ranks.values)), best)

    def average_precision(self, k: int) -> Ratio:
        """MAP: the mean, over the same seekers, of the precision at each hit, out of as many hits as k allows."""
        precisions = (self.ranks.values <= k) * (self.ranks.places + 1) / self.ranks.values
        return self._mean(self._sum(precisions), np.minimum(self.ranks.lengths, k))

    def _sum(self, values: Floats | Mask) -> Floats:
        return np.bincount(self.ranks.owners, values, len(self.ranks)).astype(float)

    @staticmethod
    def _mean(reached: Floats, best: Floats) -> Ratio:
        return Ratio(reached / np.where(best > 0, best, 1), (best > 0).astype(float))


@dataclass(frozen=True)
class Difference:
    """With its 95% interval."""

    value: float
    low: float
    high: float


def paired_difference(measure: Ratio, baseline: Ratio, seed: int = 0) -> Difference:
    """One measure less another on the same seekers, with a bootstrap interval from resampling those seekers.

    Beyond 2,000 seekers, random groups of them are resampled, which has the same variance at a bounded cost.
    """
    counted = np.flatnonzero(baseline.denominators)
    size = max(min(len(counted), RESAMPLED_GROUPS), 1)
    groups = np.random.default_rng(seed).permutation(len(counted)) % size
    gaps = np.bincount(groups, (measure.numerators - baseline.numerators)[counted], size)
    totals = np.bincount(groups, baseline.denominators[counted], size)
    counts = _resample_counts(size, seed)
    resampled = counts @ gaps / np.maximum(counts @ totals + baseline.missed, 1)
    low, high = np.quantile(resampled, [0.025, 0.975])
    return Difference(measure.value - baseline.value, float(low), float(high))


@lru_cache(maxsize=2)
def _resample_counts(size: int, seed: int) -> Floats:
    """(resamples, size): how often each group is drawn. A report asks for the same draws many times over."""
    draws = np.random.default_rng([seed, size]).integers(size, size=(RESAMPLES, size))
    return np.array([np.bincount(row, minlength=size) for row in draws], float)
