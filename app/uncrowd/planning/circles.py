"""Circles: seekers of one trade within a tile, who need only be scored against the jobs of that trade."""

from collections.abc import Iterable

import numpy as np

from uncrowd.scoring.scorer import Circle

WIDEST = 0.6  # of the tile's jobs; a wider circle saves too little
SETUP_SEEKERS, SETUP_PAIRS = 16, 150_000  # gathering a circle's jobs takes as long as scoring this much more


def joined(circles: Iterable[Circle]) -> list[Circle]:
    """The circles worth scoring apart. Two become one where that is less work."""
    kept: list[Circle] = []
    for circle in circles:
        if circle.jobs.mean() > WIDEST:
            continue
        for place, other in enumerate(kept):
            both = Circle(np.r_[other.seekers, circle.seekers], other.jobs | circle.jobs, max(other.bar, circle.bar))
            if _work(both) <= _work(other) + _work(circle):
                kept[place] = both
                break
        else:
            kept.append(circle)
    return kept


def _work(circle: Circle) -> int:
    return (len(circle.seekers) + SETUP_SEEKERS) * int(np.count_nonzero(circle.jobs)) + SETUP_PAIRS
