"""The search by place: jobs that are too far for a whole neighbourhood are never scored."""

from dataclasses import dataclass

import numpy as np

from uncrowd.arrays import Ints, Mask
from uncrowd.market.eligibility import cosine_at
from uncrowd.market.geography import EARTH_RADIUS_KM, distances_km
from uncrowd.market.jobs import Jobs
from uncrowd.market.seekers import Seekers
from uncrowd.retrieval.exact import ExactTile
from uncrowd.retrieval.search import TILE_SEEKERS, Tile, grouped

SMALLEST_SQUARE_KM = 16
FEWEST_NEIGHBOURS = 64


@dataclass(frozen=True)
class LocalTile(ExactTile):
    """Seekers who live near each other and travel about as far."""

    def within_reach(self, seekers: Seekers, jobs: Jobs) -> Mask:
        homes = seekers.places[self.rows]
        centre = homes.mean(axis=0, keepdims=True)
        centre /= np.linalg.norm(centre)
        radius_km = (distances_km(centre, homes)[0] + seekers.max_distance_km[self.rows]).max() + 0.01
        return ~(jobs.cosines_from(centre, np.arange(len(jobs)))[0] < cosine_at(radius_km)) | jobs.remote


def stays_local(seekers: Seekers) -> Mask:
    return (seekers.max_distance_km < EARTH_RADIUS_KM / 4) & ~np.isnan(seekers.places[:, 0])


def neighbourhoods(seekers: Seekers, rows: Ints) -> list[Tile]:
    """Group by a grid whose squares are about as wide as the seekers travel, or wider where seekers are few."""
    tiles: list[Tile] = []
    side_km = 2 ** np.floor(np.log2(np.maximum(seekers.max_distance_km[rows], SMALLEST_SQUARE_KM)))
    while len(rows):
        squares = np.floor(seekers.places[rows] * EARTH_RADIUS_KM / side_km[:, None]).astype(np.int64)
        labels = side_km.astype(np.int64) + squares @ [2**16, 2**28, 2**40]
        _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        settled = (sizes[groups] >= FEWEST_NEIGHBOURS) | (side_km > EARTH_RADIUS_KM / 4)
        tiles += [LocalTile(piece) for _, piece in grouped(rows[settled], groups[settled], 4 * TILE_SEEKERS)]
        rows, side_km = rows[~settled], 2 * side_km[~settled]
    return tiles
