"""Scores as float32 gains. Each seeker's count from an origin of their own, or scores near 1e6 would all be equal."""

import numpy as np
from numpy.typing import DTypeLike

from uncrowd.arrays import Floats
from uncrowd.compiled import kernel
from uncrowd.ranking.rule import reference_depth

LARGEST_GAIN = 1e30  # leaves float32 room to add prices


def anchors(scores: Floats, k: int) -> tuple[Floats, Floats]:
    """Each row's origin and its `reference_score`, leaving out NaN and -inf; 0 for a row with nothing else.

    The origin is the one of the k best scores that is nearest 0, so that an outlier, high or low, blurs no other.
    """
    return anchors_of(np.sort(scores), k, reference_depth(k))


@kernel
def anchors_of(rising: Floats, k: int, depth: int) -> tuple[Floats, Floats]:
    """`anchors`, from sorted rows."""
    origins, references = np.zeros(len(rising)), np.zeros(len(rising))
    for seeker, row in enumerate(rising):
        counted = 0
        for score in row[::-1]:
            if score > -np.inf:
                if not counted or (counted < k and abs(score) <= abs(origins[seeker])):
                    origins[seeker] = score
                references[seeker], counted = score, counted + 1
                if counted == depth:
                    break
    return origins, references


def gains(scores: Floats, origins: Floats, dtype: DTypeLike = np.float32) -> Floats:
    """-inf where there is no score."""
    with np.errstate(over="ignore"):
        gained = scores - origins[:, None].astype(scores.dtype)
    gained = np.minimum(np.maximum(gained, -LARGEST_GAIN, out=gained), LARGEST_GAIN, out=gained).astype(
        dtype, copy=False
    )
    gained[~(scores > -np.inf)] = -np.inf
    return gained
