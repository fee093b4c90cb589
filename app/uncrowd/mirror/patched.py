"""A column of the job table after a few rows have changed, before the others are copied."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

import numpy as np

from uncrowd.arrays import Floats, Ints, Mask
from uncrowd.market.ragged import Ragged
from uncrowd.scoring.scorer import BoundScorer, Encoding

Column = TypeVar("Column", Encoding, Ragged)


@dataclass(frozen=True)
class Patched(Generic[Column]):
    old: Column
    fresh: Column
    sources: Ints  # for each row, its place among the old ones and then the fresh ones

    def __len__(self) -> int:
        return len(self.sources)

    def are_in_place(self, rows: Ints) -> bool:
        """Whether the old column still has these rows, and where the table does."""
        return not np.count_nonzero((self.sources[rows] != rows) | (rows >= len(self.old)))

    def split(self, rows: Ints) -> Iterator[tuple[Mask, Column, Ints]]:
        """For the old and the fresh: which of these rows it has, and where."""
        sources, count = self.sources[rows], len(self.old)
        yield (is_old := sources < count), self.old, sources[is_old]
        yield ~is_old, self.fresh, sources[~is_old] - count

    def take(self, rows: Ints) -> Column:
        (_, old, kept), (is_fresh, fresh, changed) = self.split(rows)
        return old.take(kept).extend(fresh.take(changed)).take(is_fresh.argsort(kind="stable").argsort())


EncodedJobs: TypeAlias = Encoding | Patched[Encoding]


def score_one(bound: BoundScorer, jobs: EncodedJobs, rows: Ints) -> Floats:
    if isinstance(jobs, Encoding):
        return bound.scores(jobs, rows)
    scores = np.empty(len(rows))
    for own, part, places in jobs.split(rows):
        if len(places):
            scores[own] = bound.scores(part, places)
    return scores
