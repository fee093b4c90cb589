"""Cutting the seekers into submarkets that seldom apply to the same jobs, and drawing an arm for each.

A unit is one trade in one area. Units whose seekers compete are joined into a submarket. Those of like size are
paired, and numbered so that submarket 2p is pair p's treated one and 2p + 1 its control.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from uncrowd.arrays import Floats, Ints
from uncrowd.errors import Conflict
from uncrowd.market.eligibility import cosine_at
from uncrowd.market.geography import places
from uncrowd.market.occupations import occupation_groups
from uncrowd.market.schema import SEEKERS

FIELDS = pl.Schema(
    {name: SEEKERS[name] for name in ("title", "occupation", "location", "country", "latitude", "longitude", "status")}
)
AREA_KM = 30
MOST_AREAS = 2000
GROUP_DIGITS = 3  # of an ISCO code: its minor group
SMALLEST_TRADE = 5
"""Fewer seekers share the trade OTHER, which also keeps one person's own words out of the map."""
OTHER = ""
JOINING_SHARE = 0.05
"""Two submarkets are joined if this share of the smaller one's rivals are in the other..."""
LARGEST_SUBMARKET = 1 / 20
"""...unless they would then hold more than this share of the market."""


@dataclass(frozen=True)
class SubmarketMap:
    centres: list[list[float]]  # of the areas, as points on the unit sphere
    submarkets: list[dict[str, int]]  # by area and trade; one more area holds the seekers with no place
    seekers: list[int]  # the active ones in each submarket, when it was cut

    @classmethod
    def draw(cls, seekers: pl.DataFrame, rivals: Ints, random: np.random.Generator) -> Self:
        """`seekers` have FIELDS and are geocoded. `rivals` are pairs of their rows that applied to one job."""
        centres = _centres(_rough_places(seekers))
        labelled = pl.DataFrame({"area": _areas(seekers, centres), "trade": _trades(seekers)}).with_columns(
            trade=pl.when(pl.len().over("trade") >= SMALLEST_TRADE).then("trade").otherwise(pl.lit(OTHER))
        )
        units = labelled.unique().sort("area", "trade").with_row_index("unit")
        unit_of = labelled.join(units, ["area", "trade"], maintain_order="left")["unit"].to_numpy().astype(np.int64)
        active = np.bincount(unit_of, seekers["status"].ne_missing("inactive").to_numpy(), len(units))
        applied = np.bincount(unit_of[rivals[0]], minlength=len(units))
        sizes = (active + 1e-9) / (active.sum() + 1) + 3 * applied / max(applied.sum(), 1)
        submarket_of = _paired(_joined(unit_of[rivals], sizes), sizes, random)

        submarkets: list[dict[str, int]] = [{} for _ in range(len(centres) + 1)]
        for unit in np.argsort(-sizes, kind="stable").tolist():
            _, area, trade = units.row(unit)
            submarkets[area][trade] = int(submarket_of[unit])
            submarkets[area].setdefault(OTHER, submarkets[area][trade])  # a trade that is new here joins the largest
        filled = [each or {OTHER: int(submarket_of[sizes.argmax()])} for each in submarkets]
        return cls(centres.tolist(), filled, np.bincount(submarket_of, active).astype(int).tolist())

    def of(self, seekers: pl.DataFrame) -> Ints:
        """The submarket of each, from a table like the one that was cut."""
        areas = (self.submarkets[area] for area in _areas(seekers, np.array(self.centres)).tolist())
        return np.array(
            [area.get(trade, area[OTHER]) for area, trade in zip(areas, _trades(seekers), strict=True)], int
        )


def _trades(seekers: pl.DataFrame) -> pl.Series:
    """The occupation's group, in whatever words it is named. Words that name none, such as a portal's codes, stand."""
    named = seekers.select(pl.coalesce("occupation", "title", pl.lit(OTHER))).to_series()
    return occupation_groups(named).str.head(GROUP_DIGITS).fill_null(named.str.strip_chars().str.to_lowercase())


def _rough_places(seekers: pl.DataFrame) -> Floats:
    """To about 10 km, which says nothing of anyone's address."""
    return places(seekers.select(pl.col("latitude", "longitude").round(1)))


def _centres(points: Floats) -> Floats:
    """The most crowded place that no area covers yet starts the next one."""
    left, counts = np.unique(points[~np.isnan(points[:, 0])], axis=0, return_counts=True)
    left, centres = left[np.argsort(-counts, kind="stable")], list[Floats]()
    while len(left) and len(centres) < MOST_AREAS:
        centres.append(left[0].copy())
        left = left[left @ left[0] < cosine_at(np.array(AREA_KM))]
    return np.array(centres)


def _areas(seekers: pl.DataFrame, centres: Floats) -> Ints:
    points, areas = _rough_places(seekers), np.full(len(seekers), len(centres))
    placed = np.flatnonzero(~np.isnan(points[:, 0]))
    for rows in np.array_split(placed, len(placed) // 1000 + 1) if len(centres) else ():
        areas[rows] = (points[rows] @ centres.T).argmax(axis=1)
    return areas


def _joined(rivals: Ints, sizes: Floats) -> Ints:
    """The submarket of each unit. In a round, the closest rivals are joined first, and each moves at most once."""
    submarket_of, count = np.arange(len(sizes)), len(sizes)
    while True:
        links, weights = np.unique(np.sort(submarket_of[rivals], axis=0).T @ [count, 1], return_counts=True)
        ends = np.stack(np.divmod(links, count))
        volumes = np.bincount(ends.ravel(), np.tile(weights, 2), count)
        ends = np.take_along_axis(ends, np.argsort(volumes[ends], axis=0), axis=0)
        shares = weights / volumes[ends[0]] * (ends[0] != ends[1])
        held, moved_to, changed = np.bincount(submarket_of, sizes, count) / sizes.sum(), np.arange(count), set[int]()
        for small, large in ends.T[np.argsort(-shares, kind="stable")[: (shares >= JOINING_SHARE).sum()]].tolist():
            if small not in changed and moved_to[large] == large and held[small] + held[large] <= LARGEST_SUBMARKET:
                moved_to[small] = large
                held[large] += held[small]
                changed |= {small, large}
        if not changed:
            return np.unique(submarket_of, return_inverse=True)[1]
        submarket_of = moved_to[submarket_of]


def _paired(submarket_of: Ints, sizes: Floats, random: np.random.Generator) -> Ints:
    """Each unit's submarket, numbered by its pair and its arm. An odd one, the smallest, joins the next smallest."""
    totals = np.bincount(submarket_of, sizes)
    if not (pairs := len(totals) // 2):
        raise Conflict("A trial needs seekers in several places or occupations. Send their location and title.")
    ranks = np.minimum(np.argsort(np.argsort(-totals, kind="stable")), 2 * pairs - 1)
    return (ranks ^ random.integers(2, size=pairs)[ranks // 2])[submarket_of]
