"""Places as points on the unit sphere, where a distance is one dot product."""

import numpy as np
import polars as pl

from uncrowd.arrays import Floats

EARTH_RADIUS_KM = 6371.0088


def places(records: pl.DataFrame) -> Floats:
    """(records, 3), NaN where a coordinate is missing."""
    latitude, longitude = (np.radians(records[name].to_numpy()) for name in ("latitude", "longitude"))
    points = np.stack([np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)], 1)
    points[np.isnan(longitude)] = np.nan
    return points


def cosines(origins: Floats, destinations: Floats) -> Floats:
    """(n, w) from n origins to w shared destinations (w, 3), or to w of their own each (n, w, 3)."""
    return origins @ destinations.T if destinations.ndim == 2 else np.einsum("nd,nwd->nw", origins, destinations)


def distances_km(origins: Floats, destinations: Floats) -> Floats:
    """Great-circle distances, shaped as `cosines`; NaN where either place is unknown."""
    return EARTH_RADIUS_KM * np.arccos(np.clip(cosines(origins, destinations), -1, 1))


def cosine_at(distance_km: Floats) -> Floats:
    """The cosine below which two places are farther apart than this, rounding allowed for."""
    return np.cos(np.minimum(distance_km / EARTH_RADIUS_KM, np.pi)) - 1e-15
