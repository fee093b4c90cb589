"""Tiles: groups of seekers so alike that most jobs can be ruled out for all of them before any pair is scored."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from uncrowd.arrays import Floats, Ints, Mask
from uncrowd.market.geography import EARTH_RADIUS_KM, cosine_at, distances_km
from uncrowd.market.jobs import Jobs
from uncrowd.market.seekers import Seekers

TILE_SEEKERS = 1024
GIVEN_TILE_SEEKERS = 64  # a tile's jobs are all that its seekers have a score for, so it must stay small
SMALLEST_CELL_KM = 16


@dataclass(frozen=True)
class Tile:
    """Seekers who may be shown any job."""

    rows: Ints

    def within_reach(self, seekers: Seekers, jobs: Jobs) -> Mask | bool:
        """Marks at least every job that one of the tile's seekers may be shown."""
        return True


@dataclass(frozen=True)
class Neighbourhood(Tile):
    """Seekers who live near each other and travel about as far."""

    def within_reach(self, seekers: Seekers, jobs: Jobs) -> Mask:
        homes = seekers.places[self.rows]
        centre = homes.mean(axis=0, keepdims=True)
        centre /= np.linalg.norm(centre)
        radius_km = (distances_km(centre, homes)[0] + seekers.max_distance_km[self.rows]).max() + 0.01
        return ~(jobs.places @ centre[0] < cosine_at(radius_km)) | jobs.remote


@dataclass(frozen=True)
class Scored(Tile):
    """Seekers with given scores, which forbid every other job."""

    def within_reach(self, seekers: Seekers, jobs: Jobs) -> Mask:
        return np.bincount(seekers.scores.take(self.rows).values["job"], minlength=len(jobs)) > 0


@dataclass(frozen=True)
class Cluster(Tile):
    """Seekers with similar vectors. Their best jobs are nearly always among the best of their centroid."""

    centroid: Floats


def by_key(seekers: Seekers, chosen: Mask) -> Ints:
    """Rows in an order that the order of the input does not change."""
    rows = np.flatnonzero(chosen)
    return rows[np.argsort(seekers.keys[rows])]


def stays_local(seekers: Seekers) -> Mask:
    return (seekers.max_distance_km < EARTH_RADIUS_KM / 4) & ~np.isnan(seekers.places[:, 0])


def neighbourhoods(seekers: Seekers, rows: Ints) -> list[Tile]:
    """Group by a grid whose cells are about as wide as the seekers travel, or wider where seekers are few."""
    tiles: list[Tile] = []
    cell_km = 2 ** np.floor(np.log2(np.maximum(seekers.max_distance_km[rows], SMALLEST_CELL_KM)))
    while len(rows):
        cells = np.floor(seekers.places[rows] * EARTH_RADIUS_KM / cell_km[:, None]).astype(np.int64)
        labels = cell_km.astype(np.int64) + cells @ [2**16, 2**28, 2**40]
        _, groups, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        settled = (sizes[groups] >= GIVEN_TILE_SEEKERS) | (cell_km > EARTH_RADIUS_KM / 4)
        tiles += [Neighbourhood(piece) for _, piece in grouped(rows[settled], groups[settled], 4 * TILE_SEEKERS)]
        rows, cell_km = rows[~settled], 2 * cell_km[~settled]
    return tiles


def grouped(rows: Ints, labels: Ints, most: int) -> Iterator[tuple[int, Ints]]:
    """Each label with its rows, in pieces of at most `most`."""
    order = np.argsort(labels, kind="stable")
    distinct, starts = np.unique(labels[order], return_index=True)
    for label, group in zip(distinct, np.split(rows[order], starts)[1:], strict=True):
        yield from ((label, piece) for piece in pieces(group, most))


def pieces(rows: Ints, most: int) -> list[Ints]:
    return np.array_split(rows, -(-len(rows) // most)) if len(rows) else []
