"""Scoring a shard of the seekers in blocks, so that no array of seekers × jobs is ever built."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from uncrowd.arrays import Floats, Ints, Keys, Mask
from uncrowd.market.eligibility import eligible
from uncrowd.market.jobs import Jobs
from uncrowd.market.market import Market
from uncrowd.market.seekers import Seekers
from uncrowd.planning.circles import joined
from uncrowd.planning.clustering import promising_jobs
from uncrowd.planning.tiles import Cluster, Tile, pieces
from uncrowd.scoring.scorer import Circle, Encoding

BLOCK_PAIRS = 4_000_000  # fewer would suit the cache, but each block costs a millisecond of Python
BLOCK_SEEKERS = 32  # at least, however many jobs there are
CIRCLED_PAIRS = 8_000_000  # a smaller tile is scored whole


class BlockScorer(Protocol):
    """The part of a scorer that planning uses."""

    @property
    def name(self) -> str: ...
    @property
    def inner_product(self) -> bool: ...
    @property
    def max_related(self) -> int | None: ...
    def encode_jobs(self, jobs: Jobs) -> Encoding: ...
    def encode_seekers(self, seekers: Seekers, jobs: Encoding) -> Encoding: ...
    def score(self, seekers: Encoding, jobs: Encoding, eligible: Mask) -> Floats: ...
    def circles(self, seekers: Encoding, jobs: Encoding) -> Iterable[Circle]: ...


@dataclass(frozen=True)
class Search:
    """Which pairs a pass looks at."""

    share: float = 1.0  # of the seekers; a smaller sample is part of every larger one
    jobs: Mask | None = None
    breadth: int | None = None  # how many jobs a cluster looks at for each set of prices; None for all
    prices: tuple[Floats, ...] = ()
    depth: int | None = None  # given this many good jobs, a seeker's weak ones may be left out

    def includes(self, seeker_keys: Keys) -> Mask:
        return seeker_keys >> np.uint64(11) < self.share * 2**53


@dataclass(frozen=True)
class Block:
    seekers: Ints  # rows of the whole market
    seeker_keys: Keys
    jobs: Ints
    scores: Floats  # (seekers, jobs)
    allowed: Mask  # (seekers, jobs); the reader may write to it

    @classmethod
    def empty(cls) -> Self:
        rows, pairs = np.empty(0, int), np.empty((0, 0), np.float32)
        return cls(rows, rows.astype(np.uint64), rows, pairs, pairs.astype(bool))

    def only(self, seekers: Mask | Ints | slice = slice(None), jobs: Mask | slice = slice(None)) -> Self:
        return type(self)(
            self.seekers[seekers],
            self.seeker_keys[seekers],
            self.jobs[jobs],
            self.scores[seekers][:, jobs],
            self.allowed[seekers][:, jobs],
        )


class Source(Protocol):
    @property
    def jobs(self) -> Jobs: ...
    def blocks(self, search: Search) -> Iterator[Block]:
        """Every seeker that the search includes is in exactly one block."""


@dataclass(frozen=True)
class Shard:
    rows: Ints  # where its seekers stand in the whole market
    market: Market  # these seekers, and all jobs
    tiles: list[Tile]
    scorer: BlockScorer
    job_encoding: Encoding
    seeker_encoding: Encoding | None = None

    @property
    def jobs(self) -> Jobs:
        return self.market.jobs

    @property
    def seeker_keys(self) -> Keys:
        return self.market.seekers.keys

    def encoded(self) -> Self:
        seekers = self.market.seekers
        return replace(
            self,
            market=replace(self.market, seekers=replace(seekers, records=seekers.records.clear())),
            seeker_encoding=self.scorer.encode_seekers(seekers, self.job_encoding),
        )

    def blocks(self, search: Search) -> Iterator[Block]:
        wanted = self.jobs.available(self.market.now) & (True if search.jobs is None else search.jobs)
        clusters = []
        for tile in self.tiles:
            if not len(rows := tile.rows[search.includes(self.seeker_keys[tile.rows])]):
                continue
            if isinstance(tile, Cluster):
                clusters.append(replace(tile, rows=rows))
                continue
            jobs = np.flatnonzero(wanted & tile.within_reach(self.market.seekers, self.jobs))
            if search.depth is None or len(rows) * len(jobs) < CIRCLED_PAIRS:
                yield from self._scored(rows, jobs)
            else:
                yield from self._circled(rows, jobs, search.depth, search.prices[-1])
        if clusters:
            yield from self._clustered(clusters, wanted, search)

    def _circled(self, rows: Ints, jobs: Ints, depth: int, prices: Floats) -> Iterator[Block]:
        """A seeker in no circle, or with too few jobs in theirs that beat all outside it, is scored against all."""
        assert self.seeker_encoding is not None
        done, cheapest = [np.empty(0, int)], prices[jobs].min()
        for circle in joined(self.scorer.circles(self.seeker_encoding.take(rows), self._encoded(jobs))):
            for block in self._scored(rows[circle.seekers], jobs[circle.jobs]):
                better = block.allowed & (block.scores > circle.bar + prices[block.jobs] - cheapest)
                if (served := np.count_nonzero(better, axis=1) >= depth).any():
                    done.append(block.seekers[served])
                    yield block if served.all() else block.only(served)
        yield from self._scored(rows[~np.isin(self.rows[rows], np.concatenate(done))], jobs)

    def _clustered(self, clusters: list[Cluster], wanted: Mask, search: Search) -> Iterator[Block]:
        jobs = np.flatnonzero(wanted)
        if not search.breadth or search.breadth >= len(jobs):
            yield from self._scored(np.concatenate([cluster.rows for cluster in clusters]), jobs)
            return
        vectors = self.job_encoding["vector"]
        found = promising_jobs(clusters, vectors, self.jobs.keys, wanted, search.breadth, search.prices)
        for cluster, promising in zip(clusters, found, strict=True):
            yield from self._pruned(cluster.rows, jobs, promising)

    def _pruned(self, rows: Ints, jobs: Ints, promising: Ints) -> Iterator[Block]:
        """A seeker whose own limits rule out most of the promising jobs is scored against all."""
        seekers = self.market.seekers
        choosy = seekers.contract_types.lengths[rows] + seekers.blocked_employers.lengths[rows] > 0
        choosy[choosy] = eligible(self.market, rows[choosy], promising).mean(axis=1) < 0.25
        yield from self._scored(rows[~choosy], promising)
        yield from self._scored(rows[choosy], jobs)

    def _scored(self, rows: Ints, jobs: Ints) -> Iterator[Block]:
        assert self.seeker_encoding is not None
        if not len(rows):
            return
        encoded_jobs = self._encoded(jobs)
        for piece in pieces(rows, max(BLOCK_PAIRS // max(len(jobs), 1), BLOCK_SEEKERS)):
            allowed = eligible(self.market, piece, jobs)
            scores = np.empty(allowed.shape, np.float32)
            if len(jobs):
                scores = self.scorer.score(self.seeker_encoding.take(piece), encoded_jobs, allowed)
            yield Block(self.rows[piece], self.seeker_keys[piece], jobs, scores, allowed)

    def _encoded(self, jobs: Ints) -> Encoding:
        return self.job_encoding if len(jobs) == len(self.jobs) else self.job_encoding.take(jobs)
