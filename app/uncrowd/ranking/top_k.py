"""Picking each seeker's best few out of a whole row of scores, without sorting the row."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from uncrowd.arrays import Floats, Ints, Keys, Mask
from uncrowd.compiled import kernel, plain, step
from uncrowd.ranking.compiled import LOWEST_KEY, gumbel_of, pair_draw, sort_key
from uncrowd.ranking.ties import GUMBEL

_GUMBEL_RANGE = GUMBEL[-1] - GUMBEL[0]
_LOWEST = np.finfo(np.float32).min


class Valuation(NamedTuple):
    """A pair's value is  score − origin + weight · (tie_scale · gumbel − price)."""

    prices: Floats  # (jobs,)
    tie_scale: float = 0.0
    weights: Floats | float = 1.0  # (seekers,) that the floor leaves to prices
    origins: Floats | float = 0.0  # (seekers,) near their scores, so that float32 does not round a small price away


def pick_best(
    scores: Floats,
    allowed: Mask,
    keys: tuple[Keys, Keys],
    count: int,
    valuation: Valuation,
    picking: Mask | bool = True,
) -> Ints:
    """(seekers, count): the columns of highest value, unordered and padded with -1.

    scores: (seekers, jobs). One that is NaN or -inf is never picked.
    allowed: (seekers, jobs), the pairs that may be picked. Those that are picked are struck from it.
    keys: of the seekers and of the jobs, which draw each pair's tie term.
    picking: (seekers,), the rows that pick at all.
    """
    columns = np.full((len(scores), min(count, scores.shape[1])), -1, np.int32)
    if columns.size:
        origins, weights = (np.full(len(scores), each, np.float32) for each in (valuation.origins, valuation.weights))
        terms = origins, plain(valuation.prices, np.float32), weights, np.float32(valuation.tie_scale)
        _pick(plain(scores, np.float32), *terms, allowed, np.full(len(scores), picking), *keys, columns)
    return columns


def take(table: NDArray[Any], columns: Ints, missing: float, rows: Ints | None = None) -> NDArray[Any]:
    """The own columns of each row, or of each of those given, with `missing` at a -1."""
    rows = np.arange(len(table)) if rows is None else rows
    taken, bits = np.full(columns.shape, missing, table.dtype), f"u{table.itemsize}"
    _take(plain(table).view(bits), plain(rows, np.int64), plain(columns, np.int32), taken.view(bits))
    return taken


def identify(columns: Ints, seeker_keys: Keys, jobs: Ints, job_keys: Keys) -> tuple[Ints, Ints]:
    """The job and the draw of each picked column; -1 and 0 at a -1."""
    found, draws = np.full(columns.shape, -1, np.int32), np.zeros(columns.shape, np.uint32)
    _identify(plain(columns, np.int32), seeker_keys, jobs, job_keys, found, draws)
    return found, draws


@kernel
def _take(table: Ints, rows: Ints, columns: Ints, taken: Ints) -> None:
    for row in range(len(columns)):
        for place in range(columns.shape[1]):
            if columns[row, place] >= 0:
                taken[row, place] = table[rows[row], columns[row, place]]


@kernel
def _identify(columns: Ints, seeker_keys: Keys, jobs: Ints, job_keys: Keys, found: Ints, draws: Ints) -> None:
    for seeker in range(len(columns)):
        for place in range(columns.shape[1]):
            column = columns[seeker, place]
            if column >= 0:
                found[seeker, place] = jobs[column]
                draws[seeker, place] = pair_draw(seeker_keys[seeker], job_keys[column])


@kernel
def _pick(
    scores: Floats,
    origins: Floats,
    prices: Floats,
    weights: Floats,
    tie_scale: np.float32,
    allowed: Mask,
    seekers: Mask,
    seeker_keys: Keys,
    job_keys: Keys,
    picked: Ints,
) -> None:
    """Deal the row into groups and take each group's maximum, in one vectorised pass. The count-th best maximum is a
    bar that all the best pass, so only the few groups that reach it are looked at again.
    """
    jobs, count = scores.shape[1], picked.shape[1]
    maxima = np.empty(min(jobs, 64 * int(np.sqrt(jobs * count) / 64 + 1)), np.float32)
    groups, columns, keys = np.empty(len(maxima), np.uint32), np.empty(jobs + 1, np.uint32), np.empty(jobs, np.int64)
    values = np.full(jobs + len(maxima), -np.inf, np.float32)
    for seeker in range(len(scores)):
        if not seekers[seeker]:
            continue
        row, open_to, origin, weight = scores[seeker], allowed[seeker], origins[seeker], weights[seeker]
        _group_maxima(row, open_to, origin, prices, weight, values, maxima)
        bar = max(bar_for(maxima, count) - weight * tie_scale * _GUMBEL_RANGE, _LOWEST)

        hopeful = 0
        for group in range(len(maxima)):
            groups[np.uint64(hopeful)] = group
            hopeful += maxima[group] >= bar
        found = 0
        for start in range(0, jobs, len(maxima)):
            for place in range(hopeful):
                column = np.uint32(start + groups[place])
                columns[np.uint64(found)] = column
                found += values[column] >= bar

        for place in range(found):
            column = columns[place]
            draw = pair_draw(seeker_keys[seeker], job_keys[column])
            bonus = tie_scale * gumbel_of(draw) - prices[column]
            keys[place] = sort_key(row[column] - origin + weight * bonus, draw)
        _keep_best(keys, found, columns, picked[seeker], open_to)


@step
def _group_maxima(
    row: Floats, allowed: Mask, origin: np.float32, prices: Floats, weight: np.float32, values: Floats, maxima: Floats
) -> None:
    maxima[:] = -np.inf
    for start in range(0, len(row), len(maxima)):
        end = start + len(maxima)
        scores, open_to, charged, kept = row[start:end], allowed[start:end], prices[start:end], values[start:end]
        for group in range(len(scores)):
            value = scores[group] - origin - weight * charged[group]
            kept[group] = value = value if open_to[group] else np.float32(-np.inf)
            maxima[group] = value if value > maxima[group] else maxima[group]


@step
def bar_for(values: Floats, count: int) -> np.float32:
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


@step
def _from_ordinal(ordinal: int) -> np.float32:
    return np.int32(ordinal ^ ((ordinal >> 31) & 0x7FFFFFFF)).view(np.float32)


@step
def _keep_best(keys: Ints, found: int, columns: Ints, picked: Ints, allowed: Mask) -> None:
    low, high, reached = ~LOWEST_KEY, LOWEST_KEY, found
    for place in range(found):
        low, high = min(low, keys[place]), max(high, keys[place] + 1)
    while reached > len(picked) and low + 1 < high:
        middle, above = (low >> 1) + (high >> 1) + (low & high & 1), 0
        for place in range(found):
            above += keys[place] >= middle
        low, high, reached = (middle, high, above) if above >= len(picked) else (low, middle, reached)
    kept = 0
    for place in range(found):
        if keys[place] >= low and kept < len(picked):
            picked[kept], allowed[columns[place]] = columns[place], False
            kept += 1
