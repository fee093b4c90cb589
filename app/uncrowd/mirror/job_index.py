"""Finding one seeker's candidates in a large job table, for live lists."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from uncrowd.arrays import ALONE, Floats, Ints, Mask
from uncrowd.compiled import plain
from uncrowd.market.seekers import Seekers
from uncrowd.mirror.job_table import JobTable
from uncrowd.mirror.patched import EncodedJobs, score_one
from uncrowd.retrieval.cells import DISTRICT_BREADTHS, CellQuery, Cells, Pool, best_of
from uncrowd.scoring.scorer import BoundScorer, Encoding, Scorer

LIVE_INDEXED_JOBS = 10_000  # with fewer, every job is scored
LEAST_BREADTH, UNCHECKED_BREADTH = 70, 100
"""Times the fourth root of the number of jobs. A visit strays further than the stored seekers on whom a solve checks
its breadth, and a solve for few seekers is exact and checks none."""
MOST_UNINDEXED = 500  # jobs, before the cells are made again
VECTOR_BREADTH = 512

Search: TypeAlias = Callable[[int], tuple[Ints, bool]]
"""From a breadth to one seeker's rising job rows, and whether they have more within reach."""


@dataclass(frozen=True)
class JobIndex:
    """The cells outlast changes to the table, until those are many."""

    cells: Cells
    numbers: Ints  # of the rows that the cells name
    fingerprints: Ints  # and theirs then; 0 for a job in no cell

    @classmethod
    def of(cls, table: JobTable, scorer: Scorer, encoding: Encoding) -> Self | None:
        """None where every job is to be scored."""
        open_jobs = table.jobs.openings > 0
        if open_jobs.sum() < LIVE_INDEXED_JOBS or not (hints := scorer.index_hints(encoding)):
            return None
        return cls(Cells.of(hints, table.jobs, encoding), table.numbers, table.fingerprints * open_jobs)

    def unindexed(self, table: JobTable) -> Ints:
        """The rows of the jobs that were opened or edited since."""
        rows, then = table.rows(self.numbers), np.zeros_like(table.fingerprints)
        then[rows[rows >= 0]] = self.fingerprints[rows >= 0]
        return np.flatnonzero((then != table.fingerprints) & (table.jobs.openings > 0))


@dataclass(frozen=True)
class PricedCells:
    """An index, for the table and the prices of one moment."""

    cells: Cells
    rows: Ints  # where each job of the cells now stands; -1 if it has gone
    unindexed: Ints
    pool: Pool  # with the lowest price in each cell
    district_pool: Pool
    breadth: int

    @classmethod
    def of(cls, index: JobIndex, table: JobTable, prices: Floats, checked_breadth: int | None) -> Self:
        cells, rows = index.cells, table.rows(index.numbers)
        prices = np.append(prices, prices.max())[rows]
        pools = cells.pool(prices), (cells.districts or cells).pool(prices)
        least = round((LEAST_BREADTH if checked_breadth else UNCHECKED_BREADTH) * len(rows) ** 0.25)
        return cls(cells, rows, index.unindexed(table), *pools, max(checked_breadth or 0, least))

    def search(self, seeker: Seekers, bound: BoundScorer, jobs: EncodedJobs) -> Search:
        def best(cells: Cells, pool: Pool, breadth: int, among: Mask | None = None) -> tuple[Ints, bool]:
            near = cells.within_reach(seeker.places, seeker.max_distance_km)[0]
            (rows,) = (near if among is None else near & among).nonzero()
            if (estimates := bound.estimates(cells.pooled, rows)) is None:
                query = CellQuery.of(seeker, ALONE, bound.encoding)
                estimates = plain(cells.take(rows).estimates(query)[0], np.float32)
            return best_of(estimates, rows, cells.count_for(breadth), seeker.keys[0], pool)

        def candidates(breadth: int) -> tuple[Ints, bool]:
            among, cut_short = None, False
            if districts := self.cells.districts:
                chosen, cut_short = best(districts, self.district_pool, DISTRICT_BREADTHS * breadth)
                among = np.bincount(chosen, minlength=len(districts)).astype(bool).take(self.cells.district_of)
            chosen, unfinished = best(self.cells, self.pool, breadth, among)
            return self.cells.candidates(chosen, bound.columns, self.rows, self.unindexed), unfinished or cut_short

        return candidates


@dataclass(frozen=True)
class PricedVectors:
    """A dot product with every job is cheap. Checking and ranking them all is not, so only the best are candidates."""

    pool: Pool
    rows: Ints
    breadth: int = VECTOR_BREADTH

    @classmethod
    def of(cls, table: JobTable, prices: Floats) -> Self | None:
        if len(jobs := table.jobs) < LIVE_INDEXED_JOBS:
            return None
        pool = Pool(prices.astype(np.float32), jobs.keys, np.maximum(jobs.openings, 1, dtype=np.int64))
        return cls(pool, np.arange(len(jobs)))

    def search(self, seeker: Seekers, bound: BoundScorer, jobs: EncodedJobs) -> Search:
        scores = plain(score_one(bound, jobs, self.rows), np.float32)

        def candidates(breadth: int) -> tuple[Ints, bool]:
            best, unfinished = best_of(scores, self.rows, breadth, seeker.keys[0], self.pool)
            return best.astype(np.int64), unfinished

        return candidates


PricedIndex: TypeAlias = PricedCells | PricedVectors
