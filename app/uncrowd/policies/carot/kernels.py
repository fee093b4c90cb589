"""One shard's part of a Sinkhorn sweep: its costs, their kernel, and a thin sample of that kernel."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from uncrowd.arrays import Floats, Ints
from uncrowd.compiled import kernel, step
from uncrowd.ranking.costs import CAP, Costs

THIN_SHARE = 1e-3  # of its row, from which an entry is sure to be in a thin kernel
_ROWS = 64  # at a time, so that temporaries stay in the cache
_HEADROOM = 80.0  # a row's largest entry is e^80, which leaves float32 room for entries e^160 times smaller


@dataclass(frozen=True)
class BestScores:
    """Of the seekers who have a related job."""

    jobs: Ints  # (seekers, width) padded at the end with job 0
    scores: Floats  # (seekers, width), padded with NaN


@dataclass(frozen=True)
class CostRows:
    jobs: Ints
    costs: Floats  # (seekers, width) float32, padded with the tail
    lengths: Ints  # (seekers,) without the padding
    tails: Floats  # (seekers,) the cost of every other job

    @classmethod
    def of(cls, best: BestScores, costs: Costs) -> Self:
        table, lengths = np.empty(best.scores.shape, np.float32), np.empty(len(best.scores), int)
        for start in range(0, len(table), _ROWS):
            some = slice(start, start + _ROWS)
            table[some], padding = costs.of_best(best.scores[some]), np.isnan(best.scores[some])
            table[some][padding], lengths[some] = costs.top, np.count_nonzero(~padding, axis=1)
        tails = table.max(axis=1) if best.scores.shape[1] == CAP else np.full(len(table), costs.top, np.float32)
        return cls(best.jobs, table, lengths, tails)


@dataclass(frozen=True)
class Kernel:
    """exp(−C_ij / ε) · β_j for the β absorbed, each row scaled, as  excess_ij + tails_i · β_j / max β."""

    entries: tuple[Ints, Ints, Ints, Floats]  # where each row starts, its length, and the flat jobs and excess
    tails: Floats  # float64, since it may be far smaller than the excess and still be all that a job gets

    @classmethod
    def of(cls, rows: CostRows, log_beta: Floats, epsilon: float) -> Self:
        """The largest of `log_beta` is 0."""
        excess, tails = np.empty(rows.costs.shape, np.float32), np.empty(len(rows.tails))
        is_level = np.nanmin(log_beta) == 0
        for start in range(0, len(tails), _ROWS):
            some = slice(start, start + _ROWS)
            savings = (rows.tails[some, None] - rows.costs[some]) / np.float32(epsilon)
            exponents = savings if is_level else savings + log_beta[rows.jobs[some]]
            shifts = exponents.max(axis=1, initial=0) - _HEADROOM
            exponents = np.maximum(exponents - shifts[:, None], -_HEADROOM, dtype=np.float32)
            excess[some] = np.exp(exponents) * -np.expm1(-savings) * (exponents > -_HEADROOM)
            tails[some] = np.exp(-shifts.astype(np.float64))
        return cls(
            (np.arange(len(tails)) * rows.costs.shape[1], rows.lengths, rows.jobs.ravel(), excess.ravel()), tails
        )

    def sweep(self, scaling: Floats, tail_scaling: float) -> tuple[Floats, float, float, int]:
        """With its rows normalised: the sum for each job, and of the tails. Then the rows' log sums, and how many."""
        sums, row_sums = np.zeros(len(scaling)), self.tails * tail_scaling
        _spread_rows(*self.entries, scaling, row_sums, sums)
        return sums, float((self.tails / row_sums).sum()), float(np.log(row_sums).sum()), len(row_sums)

    def thinned(self, scaling: Floats, tail_scaling: float) -> Self:
        """Near this scaling, it sweeps much as the whole does. Small entries are sampled, and stand for the others.

        Dropping them would not do, since they are all that links some groups of jobs.
        """
        starts, jobs, excess = _sample_rows(*self.entries, scaling, self.tails * tail_scaling)
        return type(self)((starts[:-1], np.diff(starts), jobs, excess), self.tails)


@step
def _row_sum(jobs: Ints, values: Floats, scaling: Floats) -> float:
    """Two running sums wait less than one. Vectorised, this is slower: gather instructions are."""
    half = len(jobs) // 2
    upper_jobs, upper_values = jobs[len(jobs) - half :], values[len(jobs) - half :]
    lower, upper = 0.0, values[half] * scaling[jobs[half]] if len(jobs) % 2 else 0.0
    for place in range(half):
        lower += values[place] * scaling[jobs[place]]
        upper += upper_values[place] * scaling[upper_jobs[place]]
    return lower + upper


@kernel
def _spread_rows(
    starts: Ints, lengths: Ints, jobs: Ints, excess: Floats, scaling: Floats, row_sums: Floats, sums: Floats
) -> None:
    """Complete each row's sum and add the normalised row to the jobs' sums, while the row is still in the cache."""
    for seeker, start in enumerate(starts):
        row, values = jobs[start : start + lengths[seeker]], excess[start : start + lengths[seeker]]
        row_sums[seeker] += _row_sum(row, values, scaling)
        share = 1 / row_sums[seeker]
        for place in range(len(row)):
            sums[row[place]] += share * values[place]


@kernel
def _sample_rows(
    starts: Ints, lengths: Ints, jobs: Ints, excess: Floats, scaling: Floats, tails: Floats
) -> tuple[Ints, Ints, Floats]:
    """An entry is taken each time that the mass passed over reaches THIN_SHARE of the row's."""
    kept_jobs, kept, ends = np.empty_like(jobs), np.empty_like(excess), np.zeros(len(starts) + 1, np.int64)
    for seeker, start in enumerate(starts):
        row, values, end = jobs[start : start + lengths[seeker]], excess[start : start + lengths[seeker]], ends[seeker]
        bar = THIN_SHARE * (tails[seeker] + _row_sum(row, values, scaling))
        passed = bar * (1000 * np.log(bar) % 1)  # a start by lot, whichever shard holds the row
        for place in range(len(row)):
            mass = values[place] * scaling[row[place]]
            passed += mass
            if passed >= bar and mass:
                kept_jobs[end], kept[end] = row[place], values[place] * max(bar / mass, 1)
                end, passed = end + 1, passed - max(mass, bar)
        ends[seeker + 1] = end
    return ends, kept_jobs[: ends[-1]], kept[: ends[-1]]
