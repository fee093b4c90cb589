"""Grouping jobs, or seekers, by trade and area."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from uncrowd.arrays import Floats, Ints
from uncrowd.market.geography import EARTH_RADIUS_KM
from uncrowd.market.ragged import Ragged
from uncrowd.scoring.scorer import Encoding, IndexHints
from uncrowd.scoring.sparse import from_rows

SKETCH_KM = 60  # so much distance costs a job about as many points as being of a neighbouring trade
BRANCHES = 16
_PROJECTION = np.random.default_rng(0).standard_normal((4096, 61), np.float32)


def trade_sketches(hints: IndexHints, encoding: Encoding) -> Floats:
    """A short random projection of what work each record means: of length 1, or 0 if it does not say."""

    def projected(part: Floats | sparse.csr_array) -> Floats:
        if isinstance(part, np.ndarray):
            return part @ _PROJECTION[-part.shape[1] :]
        return (
            from_rows(Ragged(part.indptr, part.indices % len(_PROJECTION)), part.data, len(_PROJECTION)) @ _PROJECTION
        )

    trades = np.sum([projected(encoding[name]) for name in hints.trade if name in encoding.parts], axis=0)
    return trades / np.maximum(np.linalg.norm(trades, axis=1, keepdims=True), 1e-9)


def similar_groups(trades: Floats, places: Floats, size: int) -> list[Ints]:
    """Positions, in groups of about `size` that are close in trade and place. The unplaced have groups of their own."""
    sketches = np.hstack([trades, np.nan_to_num(places) * (EARTH_RADIUS_KM / SKETCH_KM)], dtype=np.float32)
    unplaced = np.isnan(places[:, 0])
    return [group for kind in (unplaced, ~unplaced) for group in _split(sketches, np.flatnonzero(kind), size)]


def _split(sketches: Floats, rows: Ints, size: int) -> Iterator[Ints]:
    """By k-means within k-means, whose cost per row barely grows with their number."""
    count = min(round(len(rows) / size), BRANCHES)
    if count < 2:
        yield from [rows] if len(rows) else []
        return
    import faiss  # slow to load, and only large markets need it

    points = sketches[rows] - sketches[rows[0]]
    means = faiss.Kmeans(points.shape[1], count, niter=8, min_points_per_centroid=1, max_points_per_centroid=128)
    means.train(points)
    _, labels = means.assign(points)
    if labels.min() == labels.max():  # they are all the same
        labels = np.arange(len(rows)) % count
    for label in range(count):
        yield from _split(sketches, rows[labels == label], size)
