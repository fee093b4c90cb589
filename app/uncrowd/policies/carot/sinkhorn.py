"""CAROT's transport, by Sinkhorn's method.

Minimise Σ γ_ij (C_ij + ε log γ_ij), with equal mass per seeker and job mass in proportion to openings. Then
γ_ij = α_i · exp(−C_ij / ε) · β_j, and a job's price is −ε log β_j. All but a seeker's best 1,000 jobs share one tail
cost, so the kernel is sparse plus rank one, and a Sinkhorn sweep is exact in O(seekers × 1,000).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from uncrowd.arrays import Floats, Ints
from uncrowd.compiled import kernel
from uncrowd.policies.carot.acceleration import Anderson, Momentum
from uncrowd.policies.problem import Pricing
from uncrowd.ranking.costs import CAP, Costs
from uncrowd.retrieval.executor import Shards

TOLERANCE = 1e-4
"""Converged means that the job marginal's L1 error is at most this."""
MAX_SWEEPS = 2000
DIRECT_EPSILON = 0.01  # as a share of the top cost; a smaller ε is approached in stages

_ROWS = 64  # at a time, so that temporaries stay in the cache
_HEADROOM = 80.0  # a row's largest entry is e^80, which leaves float32 room for entries e^160 times smaller
_MAX_DRIFT = 120.0  # of log β, before it must be absorbed into the kernel
_NEAR, _MOMENTUM_SWEEPS = 0.01, 60  # momentum is quicker far from the answer, but only Anderson is sure to arrive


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
class _Kernel:
    """exp(−C_ij / ε) · β_j for the β absorbed, each row scaled, as  excess_ij + tails_i · β_j / max β."""

    jobs: Ints
    excess: Floats
    lengths: Ints
    tails: Floats  # float64, since it may be far smaller than the excess and still be all that a job gets


def price_transport(
    rows: Shards[CostRows], mass: Floats, epsilon: float, top_cost: float, tolerance: float = TOLERANCE
) -> Pricing:
    """`mass` is the job marginal up to a factor. A job without any leaves the problem, at a price of 0."""
    prices: Floats = np.zeros(len(mass))
    sweeps, error = 0, 0.0
    if mass.any():
        stages = int(np.ceil(np.log(max(DIRECT_EPSILON * top_cost / epsilon, 1)) / np.log(3)))
        for stage in range(stages, -1, -1):
            aim = 10 * TOLERANCE if stage else tolerance
            prices, error, taken = _sinkhorn(rows, mass / mass.sum(), epsilon * 3**stage, prices, aim)
            sweeps += taken
    return Pricing(prices, 0.0, error <= TOLERANCE, sweeps)


def _sinkhorn(
    rows: Shards[CostRows], marginal: Floats, epsilon: float, prices: Floats, tolerance: float
) -> tuple[Floats, float, int]:
    """The prices, their marginal error, and the sweeps taken."""
    live = marginal > 0
    target, log_beta = marginal[live], -prices[live] / epsilon

    def spread(values: Floats, fill: float = 0.0) -> Floats:
        full = np.full(len(live), fill)
        full[live] = values
        return full

    best, least_error, sweeps = log_beta, np.inf, 0
    while least_error > tolerance and sweeps < MAX_SWEEPS:
        absorbed, momentum, anderson = log_beta - log_beta.max(), Momentum(), Anderson(np.sqrt(target))
        shards, log_beta = rows.derive(_absorb, spread(absorbed, -np.inf), epsilon), absorbed
        while least_error > tolerance and sweeps < MAX_SWEEPS and np.ptp(drift := log_beta - absorbed) <= _MAX_DRIFT:
            scaling, tail_scaling = np.exp(drift - drift.max()), np.exp(log_beta - drift.max())
            parts = shards.collect(_sweep, spread(scaling), float(tail_scaling.sum()))
            sums, tail_sum, log_row_sums, seekers = (sum(column[1:], column[0]) for column in zip(*parts, strict=True))
            loads, sweeps = (sums[live] * scaling + tail_sum * tail_scaling) / seekers, sweeps + 1
            if (error := float(np.abs(loads - target).sum())) < least_error:
                best, least_error = log_beta, error
            dual = target @ (drift - drift.max()) - log_row_sums / seekers
            residual = np.log(target / np.maximum(loads, 1e-30 * target))
            far = least_error > _NEAR and sweeps <= _MOMENTUM_SWEEPS
            log_beta = momentum.next(log_beta, residual) if far else anderson.next(log_beta, residual, dual)
    return spread(-epsilon * (best - target @ best)), least_error, sweeps


def _absorb(rows: CostRows, log_beta: Floats, epsilon: float) -> _Kernel:
    """The largest of `log_beta` is 0."""
    excess, tails, level = np.empty(rows.costs.shape, np.float32), np.empty(len(rows.tails)), np.nanmin(log_beta) == 0
    for start in range(0, len(tails), _ROWS):
        some = slice(start, start + _ROWS)
        savings = (rows.tails[some, None] - rows.costs[some]) / np.float32(epsilon)
        exponents = savings if level else savings + log_beta[rows.jobs[some]]
        shifts = exponents.max(axis=1, initial=0) - _HEADROOM
        exponents = np.maximum(exponents - shifts[:, None], -_HEADROOM, dtype=np.float32)
        excess[some] = np.exp(exponents) * -np.expm1(-savings) * (exponents > -_HEADROOM)
        tails[some] = np.exp(-shifts.astype(np.float64))
    return _Kernel(rows.jobs, excess, rows.lengths, tails)


def _sweep(rows: _Kernel, scaling: Floats, tail_scaling: float) -> tuple[Floats, float, float, int]:
    sums, row_sums = np.zeros(len(scaling)), rows.tails * tail_scaling
    _spread_rows(rows.jobs, rows.excess, rows.lengths, scaling, row_sums, sums)
    return sums, float((rows.tails / row_sums).sum()), float(np.log(row_sums).sum()), len(row_sums)


@kernel
def _spread_rows(jobs: Ints, excess: Floats, lengths: Ints, scaling: Floats, row_sums: Floats, sums: Floats) -> None:
    """Complete each row's sum and add the normalised row to the jobs' sums, while the row is still in the cache."""
    for seeker, length in enumerate(lengths):
        row, values = jobs[seeker, :length], excess[seeker, :length]
        # Two running sums wait less than one. Vectorised, this is slower: gather instructions are.
        half = length // 2
        upper_row, upper_values = row[length - half :], values[length - half :]
        lower, upper = row_sums[seeker], values[half] * scaling[row[half]] if length % 2 else 0.0
        for place in range(half):
            lower += values[place] * scaling[row[place]]
            upper += upper_values[place] * scaling[upper_row[place]]
        row_sums[seeker], share = lower + upper, 1 / (lower + upper)
        for place in range(len(row)):
            sums[row[place]] += share * values[place]
