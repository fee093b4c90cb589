"""The search by cell, for profiles in markets too large to score every pair."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from uncrowd.arrays import Floats, Ints, Mask, distinct
from uncrowd.compiled import plain
from uncrowd.retrieval.cells import DISTRICT_BREADTHS, CellQuery, Cells, Pool, widening
from uncrowd.retrieval.search import Block, Query, Shard, Tile, pieces
from uncrowd.retrieval.sketches import similar_groups, trade_sketches
from uncrowd.scoring.scorer import Encoding

TILE_SEEKERS, RUN_SEEKERS = 512, 32
RUN_BREADTHS = 8
SETUP_SEEKERS, SETUP_PAIRS = 40, 300_000  # gathering a block's jobs takes as long as scoring this much more


@dataclass(frozen=True)
class CellTile(Tile):
    """Seekers of like trades in one area, the most alike side by side. Neighbours share their candidates."""

    cells: Cells

    @classmethod
    def search(cls, tiles: Sequence[Self], shard: Shard, wanted: Mask, query: Query) -> Iterator[Block]:
        groups = [tile.rows for tile in tiles]
        if not query.breadth:
            yield from shard.scored(np.concatenate(groups), np.flatnonzero(wanted))
            return
        cells = tiles[0].cells.holding(wanted)
        prices = query.prices[-1] if query.prices else np.zeros(len(wanted))
        wanted_rows = np.where(wanted, np.arange(len(wanted), dtype=np.int32), -1)
        search = _Search(shard, cells, wanted_rows, prices, cells.pool(prices), query.breadth, alone=query.share < 1)
        for rows in pieces(np.concatenate(groups), TILE_SEEKERS) if search.alone else groups:
            yield from search.blocks(rows, alike=not search.alone)


def trades_and_areas(cells: Cells, encoding: Encoding, rows: Ints) -> list[Tile]:
    trades, places = trade_sketches(cells.hints, encoding)[rows], encoding["centre"][rows]
    return [
        CellTile(rows[group[np.concatenate(similar_groups(trades[group], places[group], RUN_SEEKERS))]], cells)
        for group in similar_groups(trades, places, TILE_SEEKERS)
    ]


@dataclass(frozen=True)
class _Search:
    shard: Shard
    cells: Cells
    wanted_rows: Ints  # each job's own row, or -1
    prices: Floats
    pool: Pool
    breadth: int
    alone: bool  # a sample's seekers keep to their own candidates, or the unlike ones beside them would flatter it

    def blocks(self, rows: Ints, *, alike: bool) -> Iterator[Block]:
        assert self.shard.seeker_encoding is not None
        encoded, again = self.shard.seeker_encoding.take(rows), np.zeros(len(rows), bool)
        query, cells, pool = CellQuery.of(self.shard.market.seekers, rows, encoded), self.cells, self.pool
        cut_short = again.copy()
        if alike and len(rows) > RUN_SEEKERS:  # each run first asks as one, so that no seeker meets every cell
            chosen, unfinished = cells.best(query.pooled(cells.hints, RUN_SEEKERS), RUN_BREADTHS * self.breadth, pool)
            near, cut_short = np.flatnonzero(chosen.any(axis=0)), unfinished.repeat(RUN_SEEKERS)[: len(rows)]
            cells, pool = cells.take(near), Pool._make(column[near] for column in pool)
        among: Mask | bool = True
        if self.alone and (districts := cells.districts):
            best, cut_short = districts.best(query, DISTRICT_BREADTHS * self.breadth, districts.pool(self.prices))
            among = best[:, cells.district_of]
        chosen, unfinished = cells.best(query, self.breadth, pool, among)
        unfinished |= cut_short
        candidates, done = partial(self._candidates, cells, encoded, chosen), 0
        for count, jobs in _joined([candidates(start, RUN_SEEKERS) for start in range(0, len(rows), RUN_SEEKERS)]):
            for block in self.shard.scored(rows[done : done + count], jobs):
                here = np.arange(done, done := done + len(block.seekers))
                if self.alone:
                    block.allowed[:] &= np.array(
                        [np.isin(block.jobs, candidates(int(at), 1), kind="table") for at in here]
                    )
                again[here], wider = widening(self.breadth, unfinished[here], np.count_nonzero(block.allowed, axis=1))
                yield block.only(~again[here]) if again[here].any() else block
        if again.any():
            yield from replace(self, breadth=wider).blocks(rows[again], alike=False)

    def _candidates(self, cells: Cells, encoded: Encoding, chosen: Mask, start: int, count: int) -> Ints:
        """Those of a run of the seekers."""
        run = slice(start, min(start + count, len(chosen)))

        def columns(part: str) -> Ints:
            starts = encoded[part].indptr
            return plain(encoded[part].indices[starts[run.start] : starts[run.stop]], np.int32)

        return cells.candidates(np.flatnonzero(chosen[run].any(axis=0)).astype(np.int32), columns, self.wanted_rows)


def _joined(runs: list[Ints]) -> Iterable[tuple[int, Ints]]:
    """How many seekers to score together, and against which jobs. Neighbouring runs join where that is less work."""

    def work(seekers: int, jobs: Ints) -> int:
        return (seekers + SETUP_SEEKERS) * len(jobs) + SETUP_PAIRS

    count, jobs = RUN_SEEKERS, runs[0]
    for run in range(1, len(runs)):
        both = distinct(np.concatenate([jobs, runs[run]]))
        if work(count + RUN_SEEKERS, both) > work(count, jobs) + work(RUN_SEEKERS, runs[run]):
            yield count, jobs
            count, both = 0, runs[run]
        count, jobs = count + RUN_SEEKERS, both
    yield count, jobs
