"""Clustering seekers' vectors, for markets too large to score every pair."""

import numpy as np

from uncrowd.arrays import Floats, Ints
from uncrowd.planning.tiles import TILE_SEEKERS, Cluster, Tile, grouped


def clusters(vectors: Floats, rows: Ints) -> list[Tile]:
    """`vectors` has one row for each of `rows`."""
    import faiss  # slow to load, and only large markets need it

    count = max(min(int(np.sqrt(len(rows))), len(rows) // (TILE_SEEKERS // 2)), 1)
    means = faiss.Kmeans(vectors.shape[1], count, niter=10, min_points_per_centroid=1, max_points_per_centroid=64)
    means.train(vectors)
    (_, labels), centroids = means.assign(vectors), np.asarray(means.centroids)
    return [Cluster(piece, centroids[label]) for label, piece in grouped(rows, labels, 4 * TILE_SEEKERS)]
