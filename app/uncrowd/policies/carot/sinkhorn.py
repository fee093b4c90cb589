"""CAROT's transport, by Sinkhorn's method.

Minimise Σ γ_ij (C_ij + ε log γ_ij), with equal mass per seeker and job mass in proportion to openings. Then
γ_ij = α_i · exp(−C_ij / ε) · β_j, and a job's price is −ε log β_j. All but a seeker's best 1,000 jobs share one tail
cost, so the kernel is sparse plus rank one, and a Sinkhorn sweep is exact in O(seekers × 1,000).
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from uncrowd.arrays import Floats, Mask
from uncrowd.policies.carot.acceleration import Anderson, Momentum
from uncrowd.policies.carot.kernels import CostRows, Kernel
from uncrowd.policies.problem import Pricing
from uncrowd.retrieval.executor import Shards

TOLERANCE = 1e-4
"""Converged means that the job marginal's L1 error is at most this."""
MAX_SWEEPS = 2000
DIRECT_EPSILON = 0.01  # as a share of the top cost; a smaller ε is approached in stages

_MAX_DRIFT = 120.0  # of log β, before it must be absorbed into the kernel
_NEAR, _MOMENTUM_SWEEPS = 0.01, 60  # momentum is quicker far from the answer, but only Anderson is sure to arrive
_THIN_ERROR = 0.25  # with more, prices move too far for a thin kernel to follow
_QUICK_SWEEPS = 6  # a solve that needs no more would not gain by one
_THIN_GAIN, _THIN_SWEEPS = 20, 40  # it is swept until its own error has fallen so many times, or at most so often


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
    """The prices, their marginal error, and how many sweeps of the whole kernel they took."""
    live = marginal > 0
    target, log_beta = marginal[live], -prices[live] / epsilon
    best, least_error, sweeps, may_thin = log_beta, np.inf, 0, True
    while least_error > tolerance and sweeps < MAX_SWEEPS:
        log_beta, momentum, anderson = log_beta - log_beta.max(), Momentum(), Anderson(np.sqrt(target))
        whole, was_thin = _Sweeper.of(rows, live, log_beta, epsilon), False
        while least_error > tolerance and sweeps < MAX_SWEEPS and whole.holds(log_beta):
            found, sweeps = whole.sweep(log_beta, target), sweeps + 1
            may_thin &= not was_thin or found.error < 0.7 * least_error
            if found.error < least_error:
                best, least_error = log_beta, found.error
            if was_thin and not may_thin:
                log_beta, momentum, was_thin = best, Momentum(), False
            elif was_thin := may_thin and sweeps >= _QUICK_SWEEPS and tolerance < found.error < _THIN_ERROR:
                log_beta = _solve_thin(whole, log_beta, found, momentum, max(found.error / _THIN_GAIN, tolerance / 2))
            elif least_error > _NEAR and sweeps <= _MOMENTUM_SWEEPS:
                log_beta = momentum.next(log_beta, found.residual)
            else:
                log_beta = anderson.next(log_beta, found.residual, found.dual)
    return _spread(-epsilon * (best - target @ best), live), least_error, sweeps


class _Sweep(NamedTuple):
    loads: Floats
    error: float
    residual: Floats  # the plain step
    dual: float


@dataclass(frozen=True)
class _Sweeper:
    shards: Shards[Kernel]
    live: Mask  # the jobs with any mass. The other arrays are of these alone
    absorbed: Floats  # the log β that is in the kernel

    @classmethod
    def of(cls, rows: Shards[CostRows], live: Mask, log_beta: Floats, epsilon: float) -> Self:
        return cls(rows.derive(Kernel.of, _spread(log_beta, live, -np.inf), epsilon), live, log_beta)

    def holds(self, log_beta: Floats) -> bool:
        return bool(np.ptp(log_beta - self.absorbed) <= _MAX_DRIFT)

    def thinned(self, log_beta: Floats) -> Self:
        scaling, tail_scaling, _ = self._scalings(log_beta)
        return replace(self, shards=self.shards.derive(Kernel.thinned, scaling, float(tail_scaling.sum())))

    def sweep(self, log_beta: Floats, target: Floats) -> _Sweep:
        scaling, tail_scaling, drift = self._scalings(log_beta)
        parts = self.shards.collect(Kernel.sweep, scaling, float(tail_scaling.sum()))
        sums, tail_sum, log_row_sums, seekers = (sum(column[1:], column[0]) for column in zip(*parts, strict=True))
        loads = np.maximum(((sums * scaling)[self.live] + tail_sum * tail_scaling) / seekers, 1e-30 * target)
        error, dual = float(np.abs(loads - target).sum()), target @ drift - log_row_sums / seekers
        return _Sweep(loads, error, np.log(target / loads), dual)

    def _scalings(self, log_beta: Floats) -> tuple[Floats, Floats, Floats]:
        """Of every job's entries and of the tails, and the logarithm of the first."""
        highest = (drift := log_beta - self.absorbed).max()
        return _spread(np.exp(drift - highest), self.live), np.exp(log_beta - highest), drift - highest


def _solve_thin(whole: _Sweeper, log_beta: Floats, found: _Sweep, momentum: Momentum, aim: float) -> Floats:
    """Many cheap steps. Each job's target is off by as much as the sample is at the start, which cancels its noise."""
    thin = whole.thinned(log_beta)
    target = thin.sweep(log_beta, found.loads).loads * np.exp(found.residual)
    target /= target.sum()
    anderson, found = Anderson(np.sqrt(target)), found._replace(dual=-np.inf)
    for _ in range(_THIN_SWEEPS):
        is_far = found.error > _NEAR
        moved = momentum.next(log_beta, found.residual) if is_far else anderson.next(log_beta, *found[2:])
        if found.error < aim or not thin.holds(moved):
            break
        log_beta, found = moved, thin.sweep(moved, target)
    return log_beta


def _spread(values: Floats, live: Mask, fill: float = 0.0) -> Floats:
    full = np.full(len(live), fill)
    full[live] = values
    return full
