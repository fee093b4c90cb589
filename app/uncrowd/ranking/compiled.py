"""The draws of `ties`, and the order that they settle, as steps of kernels."""

import numpy as np

from uncrowd.compiled import step
from uncrowd.ranking.ties import GUMBEL, MULTIPLIERS, QUANTILE_BITS

LOWEST_KEY = np.iinfo(np.int64).min


@step
def pair_draw(seeker_key: np.uint64, job_key: np.uint64) -> np.uint32:
    """The upper half of `ties.pair_hash`."""
    mixed = (seeker_key + job_key * MULTIPLIERS[1]) * MULTIPLIERS[0]
    return np.uint32((mixed ^ (mixed >> np.uint64(32))) * MULTIPLIERS[1] >> np.uint64(32))


@step
def gumbel_of(draw: np.uint32) -> np.float32:
    return GUMBEL[draw >> np.uint32(32 - QUANTILE_BITS)]


@step
def sort_key(value: np.float32, draw: np.uint32) -> np.int64:
    """One integer that orders by value and then by draw, so that a comparison is one instruction."""
    bits = np.int64(np.float32(value + np.float32(0)).view(np.int32))  # adding 0 makes -0 equal to 0
    return ((bits ^ ((bits >> 31) & 0x7FFFFFFF)) << 32) | np.int64(draw)
