"""Places as points on the unit sphere, where a distance is one dot product."""

import numpy as np
import polars as pl

from uncrowd.arrays import Floats, Mask
from uncrowd.market.columns import listed
from uncrowd.market.ragged import Ragged

EARTH_RADIUS_KM = 6371.0088


def places(records: pl.DataFrame) -> Floats:
    """(records, 3), NaN where a coordinate is missing."""
    return on_sphere(records["latitude"].to_numpy(), records["longitude"].to_numpy())


def further_places(jobs: pl.DataFrame) -> Ragged:
    """The points of each job beyond its first."""
    degrees = jobs["further_degrees"]
    if not degrees.count():
        return Ragged(np.zeros(len(jobs) + 1, np.int64), np.empty((0, 3)))
    flat = degrees.drop_nulls().explode().to_numpy()
    return Ragged.of_lengths(degrees.list.len().fill_null(0).to_numpy() // 2, on_sphere(flat[::2], flat[1::2]))


def unplaced(records: pl.DataFrame) -> Mask:
    """Which records name a place, and yet have no coordinates."""
    return (
        (listed(records, "location").list.len() > 0) & (records["latitude"] + records["longitude"]).is_null()
    ).to_numpy()


def on_sphere(latitudes: Floats, longitudes: Floats) -> Floats:
    latitude, longitude = np.radians(latitudes), np.radians(longitudes)
    across, height = np.cos(latitude), np.sin(latitude) + 0 * longitude  # NaN if either is
    return np.array([across * np.cos(longitude), across * np.sin(longitude), height]).T.copy()


def cosines(origins: Floats, destinations: Floats, further: Ragged | None = None) -> Floats:
    """(n, w) from n origins to w shared destinations (w, 3), or to w of their own each (n, w, 3).

    `further` holds more points for each destination, and the nearest of all counts.
    """
    shared = destinations.ndim == 2
    found = origins @ destinations.T if shared else np.einsum("nd,nwd->nw", origins, destinations)
    if further is None or not len(further.values):
        return found
    several = np.flatnonzero(further.lengths)
    if shared:
        others = origins @ further.values.T
    else:
        others = np.einsum("pd,pd->p", origins[further.owners // found.shape[1]], further.values)
    flat = found if shared else found.reshape(-1)
    flat[..., several] = np.maximum(flat[..., several], np.maximum.reduceat(others, further.starts[several], axis=-1))
    return flat.reshape(found.shape)


def arc_km(cosine: Floats) -> Floats:
    return EARTH_RADIUS_KM * np.arccos(np.clip(cosine, -1, 1))


def distances_km(origins: Floats, destinations: Floats) -> Floats:
    """Great-circle distances, shaped as `cosines`; NaN where either place is unknown."""
    return arc_km(cosines(origins, destinations))
