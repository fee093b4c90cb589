"""An index of the jobs: cells of similar ads in one area. The solve and a request both search it.

A cell is scored as if it were one ad. A seeker's candidates are the jobs of their best cells, and their leads: the
jobs that one rare term or one link of the graph lifts above the rest of a cell.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, Self

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from uncrowd.arrays import NO_ROWS, Floats, Ints, Keys, Mask
from uncrowd.compiled import kernel, plain, step
from uncrowd.market.geography import EARTH_RADIUS_KM, distances_km
from uncrowd.market.jobs import Jobs
from uncrowd.market.ragged import Ragged
from uncrowd.market.seekers import Seekers
from uncrowd.ranking.compiled import gumbel_of, pair_draw
from uncrowd.ranking.top_k import bar_for
from uncrowd.retrieval.sketches import similar_groups, trade_sketches
from uncrowd.scoring.scorer import Encoding, IndexHints
from uncrowd.scoring.sparse import Sparse, from_rows, prune
from uncrowd.scoring.text.distance import assume_unknown

INDEXED_JOBS = 10_000  # with fewer, scoring them all is as quick
FIRST_BREADTH = 256
PRICE_STRENGTHS = 0.0, 0.5, 1.0  # the floor weakens prices, so a list lies between the best jobs with and without
WIDENING = 4
CELL_JOBS, DISTRICT_JOBS = 32, 512
DISTRICTED_JOBS = 50_000
DISTRICT_BREADTHS = 8  # a seeker's best districts hold so many times the jobs that their best cells do
CELL_TERMS = 128
UNRELATED = -1000.0  # below any estimate less any price


@dataclass(frozen=True)
class CellQuery:
    """Seekers as the index sees them. One row may stand for several who are alike."""

    encoding: Encoding
    keys: Keys
    homes: Floats
    limits_km: Floats
    spreads_km: Floats  # how far from that home the farthest of them lives

    @classmethod
    def of(cls, seekers: Seekers, rows: Ints, encoding: Encoding) -> Self:
        """`encoding` is of these rows alone."""
        limits_km = np.where(np.isnan(seekers.places[rows, 0]), np.nan, seekers.max_distance_km[rows])
        return cls(encoding, seekers.keys[rows], encoding["centre"], limits_km, np.zeros(len(rows), np.float32))

    def pooled(self, hints: IndexHints, together: int) -> Self:
        """One row for each run of so many."""
        runs = Ragged(np.r_[: len(self.keys) : together, len(self.keys)], np.arange(len(self.keys)))
        centres, km = _centres(self.homes, runs)
        limits_km, spreads_km = (np.maximum.reduceat(each, runs.starts[:-1]) for each in (self.limits_km, km))
        return type(self)(_pooled(hints, self.encoding, runs), self.keys[::together], centres, limits_km, spreads_km)


@dataclass(frozen=True)
class Cells:
    hints: IndexHints
    members: Ragged  # each cell's job rows. A job with several places is in a cell for each
    # One row for each cell. Its "place" is its centre, NaN where the jobs are remote or have no known place, and its
    # "spread km" is their mean distance from there.
    pooled: Encoding
    radii_km: Floats  # their greatest distance
    openings: Ints
    keys: Keys
    district_of: Ints
    districts: "Cells | None" = None  # in a large index: groups of cells, among which a seeker alone chooses first

    @classmethod
    def of(cls, hints: IndexHints, jobs: Jobs, encoding: Encoding) -> Self:
        """Of the jobs that have openings. There must be one."""
        rows = np.concatenate([np.arange(len(jobs)), jobs.further_places.owners])
        points = np.concatenate([jobs.places, jobs.further_places.values])
        points[jobs.remote[rows]] = np.nan
        order = np.argsort(jobs.keys[rows], kind="stable")  # so that the order of the records has no effect
        order = order[jobs.openings[rows[order]] > 0]
        trades = trade_sketches(hints, encoding)

        def split(group: Ints, size: int) -> list[Ints]:
            return [group[part] for part in similar_groups(trades[rows[group]], points[group], size)]

        groups, districts = [order[jobs.remote[rows[order]] == remote] for remote in (True, False)], None
        if len(order) >= DISTRICTED_JOBS:
            groups = [district for kind in groups for district in split(kind, DISTRICT_JOBS)]
            districts = cls._of_groups(hints, jobs, encoding, groups, rows, points)
        by_group = [split(group, CELL_JOBS) for group in groups]
        cells = cls._of_groups(hints, jobs, encoding, list(chain(*by_group)), rows, points)
        return replace(cells, districts=districts, district_of=np.arange(len(groups)).repeat(list(map(len, by_group))))

    @classmethod
    def _of_groups(
        cls, hints: IndexHints, jobs: Jobs, encoding: Encoding, groups: list[Ints], rows: Ints, points: Floats
    ) -> Self:
        """The groups hold positions among the `rows` of the jobs and their `points`."""
        order = np.concatenate(groups)
        members, points = Ragged.of_lengths(np.array([len(group) for group in groups]), rows[order]), points[order]
        firsts = members.starts[:-1]
        centres, km = _centres(points, members)
        own = {"place": centres, "spread km": (np.add.reduceat(km, firsts) / members.lengths).astype(np.float32)}
        return cls(
            hints,
            members,
            Encoding({**_pooled(hints, encoding, members).parts, **own}),
            radii_km=np.maximum.reduceat(km, firsts),
            openings=np.add.reduceat(jobs.openings[members.values], firsts, dtype=np.int64),
            keys=jobs.keys[members.values[firsts]],
            district_of=NO_ROWS,
        )

    def __len__(self) -> int:
        return len(self.members)

    def take(self, cells: Ints) -> Self:
        if len(cells) == len(self):
            return self
        arrays = {name: getattr(self, name)[cells] for name in ("radii_km", "openings", "keys", "district_of")}
        return replace(self, members=self.members.take(cells), pooled=self.pooled.take(cells), **arrays)

    def holding(self, jobs: Mask) -> Self:
        """With no other jobs as members."""
        members = self.members.where(jobs[self.members.values])
        return replace(self, members=members).take(np.flatnonzero(members.lengths))

    def pool(self, prices: Floats) -> "Pool":
        """With the lowest price in each cell."""
        cheapest = np.minimum.reduceat(prices[self.members.values], self.members.starts[:-1])
        return Pool(cheapest.astype(np.float32), self.keys, self.openings)

    def best(self, query: CellQuery, breadth: int, pool: "Pool", among: Mask | bool = True) -> tuple[Mask, Mask]:
        """(seekers, cells): each seeker's best, enough to hold about `breadth` jobs at each strength of prices.

        Also tells who has further cells within reach.
        """
        estimates = plain(self.estimates(query, among), np.float32)
        return _best_of_each(estimates, self.count_for(breadth), query.keys, pool)

    def count_for(self, breadth: int) -> int:
        """How many cells hold about so many jobs."""
        return -(-breadth * len(self) // max(len(self.members.values), 1))

    def estimates(self, query: CellQuery, among: Mask | bool = True) -> Floats:
        """(seekers, cells): NaN where unrelated, -inf out of reach."""

        def km_from(points: Floats) -> Floats:
            km = self._least_km(points, query.spreads_km)
            km -= self.pooled["spread km"]
            return assume_unknown(np.maximum(km, 0, out=km), points, self.pooled)

        near = self.within_reach(query.homes, query.limits_km + query.spreads_km) & among
        return np.where(near, self.hints.estimate(query.encoding, self.pooled, km_from), np.float32(-np.inf))

    def within_reach(self, homes: Floats, limits_km: Floats) -> Mask:
        """(homes, cells): whether a job of the cell may be that near. Any may be, if one of the two is NaN."""
        return _within_reach(plain(homes), plain(limits_km, np.float64), self.pooled["place"], self.radii_km)

    def _least_km(self, points: Floats, spreads_km: Floats) -> Floats:
        """(points, cells), to the cells' centres. It is the chord, which is never longer than the way."""
        km, scale = np.empty((len(points), len(self)), np.float32), 2 * EARTH_RADIUS_KM**2
        np.subtract(
            scale, scale * points / np.linalg.norm(points, axis=1, keepdims=True) @ self.pooled["place"].T, out=km
        )
        np.sqrt(np.abs(km, out=km), out=km)
        km -= spreads_km[:, None]
        return km

    def candidates(self, cells: Ints, columns: Callable[[str], Ints], rows: Ints, others: Ints = NO_ROWS) -> Ints:
        """The jobs of these cells, and the leads of the `columns` that some seekers have in each part.

        They are given as their `rows` in a table, rising, and together with some `others` of that table.
        """
        taken = cells, *map(columns, self.hints.leads)
        return _jobs_listed(taken, self._lists, rows, others)

    @cached_property
    def _lists(self) -> tuple[tuple[Ints, Ints], ...]:
        leads = ((each.indptr, each.indices) for each in self.hints.leads.values())
        lists = (self.members.starts, self.members.values), *leads
        return tuple((plain(starts, np.int32), plain(jobs, np.int32)) for starts, jobs in lists)


class Pool(NamedTuple):
    """Cells or jobs, to be chosen from."""

    prices: Floats  # float32
    keys: Keys
    openings: Ints


@kernel
def best_of(estimates: Floats, among: Ints, count: int, seeker_key: np.uint64, pool: Pool) -> tuple[Ints, bool]:
    """Of these rows of the pool, about the `count` best at each strength of prices; and whether more are in reach."""
    reachable = related = 0
    for estimate in estimates:
        reachable, related = reachable + (estimate != -np.inf), related + (estimate > -np.inf)
    rows, values, found = np.empty(len(among), np.int32), np.empty(len(among), np.float32), 0
    for place, estimate in enumerate(estimates):
        rows[found], values[found] = among[place], estimate
        if related < count and np.isnan(estimate):  # unrelated ones only fill a list, so they come last, by lot
            lot = np.log(pool.openings[among[place]]) + gumbel_of(pair_draw(seeker_key, pool.keys[among[place]]))
            values[found] = UNRELATED + lot
        found += values[found] > -np.inf
    priced, chosen = np.empty(found, np.float32), np.zeros(found, np.bool_)
    for strength in PRICE_STRENGTHS:
        for place in range(found):
            priced[place] = values[place] - np.float32(strength) * pool.prices[rows[place]]
        least = bar_for(priced, count) if found > count else -np.inf
        for place in range(found):
            chosen[place] |= priced[place] >= least
    return rows[:found][chosen], reachable > count


@kernel
def _best_of_each(estimates: Floats, count: int, seeker_keys: Keys, pool: Pool) -> tuple[Mask, Mask]:
    chosen, unfinished = np.zeros(estimates.shape, np.bool_), np.zeros(len(estimates), np.bool_)
    every = np.arange(estimates.shape[1])
    for seeker in range(len(estimates)):
        best, unfinished[seeker] = best_of(estimates[seeker], every, count, seeker_keys[seeker], pool)
        for cell in best:
            chosen[seeker, cell] = True
    return chosen, unfinished


def widening(breadth: int, unfinished: Any, eligible_counts: Any) -> tuple[Any, int]:
    """Who must search again, and at what breadth: those whose own limits ruled out most of their candidates.

    It takes arrays, or one seeker's values.
    """
    return unfinished & (eligible_counts < breadth // WIDENING), WIDENING * breadth


@kernel
def _within_reach(homes: Floats, limits_km: Floats, places: Floats, radii_km: Floats) -> Mask:
    """By the chord, which is never longer than the way."""
    near = np.empty((len(homes), len(places)), np.bool_)
    for seeker in range(len(homes)):
        (x, y, z), limit_km = homes[seeker], limits_km[seeker]
        for cell in range(len(places)):
            cosine = x * places[cell, 0] + y * places[cell, 1] + z * places[cell, 2]
            near[seeker, cell] = not 2 * EARTH_RADIUS_KM**2 * (1 - cosine) > (limit_km + radii_km[cell]) ** 2
    return near


@kernel
def _jobs_listed(taken: tuple[Ints, ...], lists: tuple[tuple[Ints, Ints], ...], rows: Ints, others: Ints) -> Ints:
    """Each row is marked by a bit, which both sorts them and drops repeats."""
    listed, count = np.empty(len(others) + _entries(taken, lists), np.int64), len(others)
    for place, row in enumerate(others):
        listed[place] = row
    for source, (starts, jobs) in enumerate(lists):
        for own in taken[source]:
            for job in jobs[starts[own] : starts[own + 1]]:
                listed[count] = rows[job]
                count += rows[job] >= 0
    marks, found = np.zeros(listed[:count].max() // 64 + 1 if count else 0, np.int64), 0
    for row in listed[:count]:
        marks[row >> 6] |= 1 << (row & 63)
    for word, bits in enumerate(marks):
        while bits:
            listed[found], found, bits = 64 * word + trailing_zeros(bits), found + 1, bits & (bits - 1)
    return listed[:found]


@step
def _entries(taken: tuple[Ints, ...], lists: tuple[tuple[Ints, Ints], ...]) -> int:
    entries = 0
    for source, (starts, _) in enumerate(lists):
        for own in taken[source]:
            entries += starts[own + 1] - starts[own]
    return entries


def _centres(points: Floats, groups: Ragged) -> tuple[Floats, Floats]:
    """The centre of each run of points, and each point's distance from its own, rounded up."""
    centres = np.add.reduceat(points, groups.starts[:-1])
    centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    return centres, (distances_km(points, centres[groups.owners, None])[:, 0] + 0.01).astype(np.float32)


def _pooled(hints: IndexHints, encoding: Encoding, groups: Ragged) -> Encoding:
    """Terms are pooled by the mean of their fourth powers, so that one that few of a group have still counts."""

    def pooled(part: Floats | Sparse) -> Floats | Sparse:
        mean = from_rows(groups, 1 / groups.lengths[groups.owners].astype(np.float32), part.shape[0])
        return mean @ part if isinstance(part, np.ndarray) else prune((mean @ part.power(4)).power(1 / 4), CELL_TERMS)

    means = {name: pooled(encoding[name]) for name in hints.trade + hints.averaged if name in encoding.parts}
    highest = [name for name in hints.highest if name in encoding.parts]
    return Encoding(
        means | {name: np.maximum.reduceat(encoding[name][groups.values], groups.starts[:-1]) for name in highest}
    )
