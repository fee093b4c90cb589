"""Picking each seeker's best few out of a whole row of scores, without sorting the row."""

import numpy as np

from uncrowd.arrays import Floats, Ints, Keys, Mask
from uncrowd.transport.compiled import gumbel_of, kernel, pair_draw, sort_key
from uncrowd.transport.ties import GUMBEL

_GUMBEL_RANGE = GUMBEL[-1] - GUMBEL[0]
_LOWEST = np.finfo(np.float32).min


def best_columns(
    scores: Floats,
    allowed: Mask,
    seeker_keys: Keys,
    job_keys: Keys,
    count: int,
    prices: Floats | None = None,
    tie_scale: float = 0.0,
    weights: Floats | None = None,
) -> Ints:
    """(seekers, count) columns with the highest score + weight · (tie term − price), unordered and padded with -1.

    Scores that are NaN or -inf are never picked.
    """
    seekers, jobs = scores.shape
    columns = np.full((seekers, min(count, jobs)), -1, np.int32)
    if columns.size:
        _pick(
            np.require(scores, np.float32, "CW"),
            np.require(allowed, bool, "CW"),
            seeker_keys,
            job_keys,
            np.zeros(jobs, np.float32) if prices is None else prices.astype(np.float32),
            np.float32(tie_scale),
            np.ones(seekers, np.float32) if weights is None else weights.astype(np.float32),
            columns,
        )
    return columns


@kernel
def _pick(
    scores: Floats,
    allowed: Mask,
    seeker_keys: Keys,
    job_keys: Keys,
    prices: Floats,
    tie_scale: np.float32,
    weights: Floats,
    picked: Ints,
) -> None:
    """Deal the row into groups and take each group's maximum, in one vectorised pass. The count-th best maximum is a
    bar that all the best pass, so only the few groups that reach it are looked at again.
    """
    jobs, count = scores.shape[1], picked.shape[1]
    maxima = np.empty(min(jobs, 64 * int(np.sqrt(jobs * count) / 64 + 1)), np.float32)
    groups, columns, keys = np.empty(len(maxima), np.uint32), np.empty(jobs + 1, np.uint32), np.empty(jobs, np.int64)
    for seeker in range(len(scores)):
        row, open_to, weight = scores[seeker], allowed[seeker], weights[seeker]
        _group_maxima(row, open_to, prices, weight, maxima)
        bar = max(_bar(maxima, count) - weight * tie_scale * _GUMBEL_RANGE, _LOWEST)

        hopeful = 0
        for group in range(len(maxima)):
            groups[hopeful] = group
            hopeful += maxima[group] >= bar
        found = 0
        for start in range(0, jobs, len(maxima)):
            for place in range(hopeful):
                column = np.uint32(start + groups[place])
                if column >= jobs:
                    break
                columns[found] = column
                found += open_to[column] & (row[column] - weight * prices[column] >= bar)

        for place in range(found):
            column = columns[place]
            draw = pair_draw(seeker_keys[seeker], job_keys[column])
            keys[place] = sort_key(row[column] + weight * (tie_scale * gumbel_of(draw) - prices[column]), draw)
        _keep_best(keys[:found], columns, picked[seeker])


@kernel
def _group_maxima(row: Floats, allowed: Mask, prices: Floats, weight: np.float32, maxima: Floats) -> None:
    maxima[:] = -np.inf
    for start in range(0, len(row), len(maxima)):
        end = start + len(maxima)
        scores, open_to, charged = row[start:end], allowed[start:end], prices[start:end]
        for group in range(len(scores)):
            value = scores[group] - weight * charged[group]
            value = value if open_to[group] else np.float32(-np.inf)
            maxima[group] = value if value > maxima[group] else maxima[group]


@kernel
def _bar(values: Floats, count: int) -> np.float32:
    """A value that at least `count` reach, and few more. Bisects the bit patterns, so an outlier does not slow it."""
    low, high = -0x7F800001, 0x7F800000
    while high - low > 1:
        middle = (low + high) >> 1
        bar, reached = _from_ordinal(middle), np.int32(0)
        for place in range(len(values)):
            reached = np.int32(reached + np.int32(values[place] >= bar))
        if count <= reached <= count + count // 16:
            return bar
        low, high = (middle, high) if reached >= count else (low, middle)
    return _from_ordinal(low)


@kernel
def _from_ordinal(ordinal: int) -> np.float32:
    return np.int32(ordinal ^ ((ordinal >> 31) & 0x7FFFFFFF)).view(np.float32)


@kernel
def _keep_best(keys: Ints, columns: Ints, picked: Ints) -> None:
    if len(keys) == 0:
        return
    low, high = keys.min(), keys.max() + 1
    reached = len(keys)
    while reached > len(picked) and low + 1 < high:
        middle, above = (low >> 1) + (high >> 1) + (low & high & 1), 0
        for place in range(len(keys)):
            above += keys[place] >= middle
        low, high, reached = (middle, high, above) if above >= len(picked) else (low, middle, reached)
    kept = 0
    for place in range(len(keys)):
        if keys[place] >= low and kept < len(picked):
            picked[kept] = columns[place]
            kept += 1
