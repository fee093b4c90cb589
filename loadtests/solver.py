"""`carot`'s solve beside POT's and OTT-JAX's on the same capped costs, and the paper's Appendix B.

Every solver stops at the same error in the job marginal, and starts from costs that are already in memory.
OTT-JAX is measured if it is installed: `uv pip install ott-jax`.
"""

import argparse
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import ot

import uncrowd
from loadtests.markets import given_or_simulated, read_market
from loadtests.measure import print_table
from uncrowd.arrays import Floats
from uncrowd.planning.thread_executor import ThreadExecutor, serial_blas
from uncrowd.policies.carot.kernels import CostRows
from uncrowd.policies.carot.sinkhorn import TOLERANCE, price_transport
from uncrowd.policies.carot.solver import cost_rows
from uncrowd.policies.registry import make_policy
from uncrowd.retrieval.retriever import Retriever
from uncrowd.scoring.registry import choose_scorer

POLICY = make_policy("carot", epsilon=0.01)
RUNS = 5
TRIAL_SWEEPS = 2, 6
APPENDIX_DRAWS = 1000

Solver = Callable[[int], Floats]
"""The job marginal after that many sweeps."""


@dataclass(frozen=True)
class Problem:
    costs: Floats  # (seekers, jobs)
    seekers: Floats
    jobs: Floats

    def error(self, marginal: Floats) -> float:
        return float(np.abs(marginal - self.jobs).sum())

    def plain_sweeps(self) -> int:
        """POT stops on another norm, and looks every tenth sweep. Telling it when to stop spares it both."""
        kernel, scaling, sweeps = np.exp(self.costs / -POLICY.epsilon), np.ones(len(self.jobs)), 0
        while self.error(marginal := self.seekers / (kernel @ scaling) @ kernel * scaling) > TOLERANCE:
            scaling, sweeps = scaling * self.jobs / marginal, sweeps + 1
        return sweeps + 1


def dense_costs(rows: CostRows, job_count: int) -> Floats:
    costs = np.repeat(rows.tails[:, None].astype(float), job_count, axis=1)
    np.put_along_axis(costs, rows.jobs, rows.costs, axis=1)
    return costs


def pot(problem: Problem, method: str, dtype: type) -> Solver:
    arrays = [array.astype(dtype, copy=False) for array in (problem.seekers, problem.jobs, problem.costs)]
    return lambda sweeps: ot.sinkhorn(*arrays, POLICY.epsilon, method, sweeps, stopThr=0).sum(axis=0, dtype=float)


def ott(problem: Problem, in_logs: bool, dtype: type) -> Solver:
    import jax
    from ott.geometry.geometry import Geometry
    from ott.solvers import linear

    jax.config.update("jax_enable_x64", dtype is np.float64)
    costs, seekers, jobs = (jax.numpy.asarray(array, dtype) for array in vars(problem).values())

    @partial(jax.jit, static_argnums=1)
    def solve(costs: Floats, sweeps: int) -> Floats:
        limits = {"min_iterations": sweeps, "max_iterations": sweeps, "inner_iterations": 1, "threshold": -1}
        return linear.solve(
            Geometry(costs, epsilon=POLICY.epsilon), seekers, jobs, lse_mode=in_logs, **limits
        ).marginal(0)

    return lambda sweeps: np.asarray(solve(costs, sweeps), float)


def peers(problem: Problem) -> Iterator[tuple[str, Solver]]:
    yield "POT sinkhorn, float64", pot(problem, "sinkhorn", np.float64)
    yield "POT sinkhorn, float32", pot(problem, "sinkhorn", np.float32)
    yield "POT sinkhorn_log, float32", pot(problem, "sinkhorn_log", np.float32)
    if find_spec("ott"):
        yield "OTT-JAX, kernel, float64", ott(problem, False, np.float64)
        yield "OTT-JAX, logarithms, float32", ott(problem, True, np.float32)


def timed(solver: Solver, sweeps: int) -> tuple[float, Floats]:
    start = time.perf_counter()
    marginal = solver(sweeps)
    return time.perf_counter() - start, marginal


def race(folder: Path, patience: float) -> Iterator[list[object]]:
    market = read_market(folder)
    with serial_blas():
        rows, costs, mass = cost_rows(Retriever(market, choose_scorer(market), ThreadExecutor()), POLICY)
        seconds = []
        for _ in range(RUNS):
            start = time.perf_counter()
            pricing = price_transport(rows, mass, POLICY.epsilon, costs.top)
            seconds.append(time.perf_counter() - start)
    ours = float(np.median(seconds))

    dense = np.concatenate(rows.collect(dense_costs, len(mass)))[:, mass > 0]
    problem = Problem(dense, np.full(len(dense), 1 / len(dense)), mass[mass > 0] / mass.sum())
    kernel = np.exp((dense + pricing.prices[mass > 0]) / -POLICY.epsilon)
    error = problem.error(problem.seekers / kernel.sum(axis=1) @ kernel)
    del kernel
    yield ["Uncrowd", pricing.sweeps, f"{error:.1e}", f"{ours:.2f}", 1]

    sweeps = problem.plain_sweeps()
    for name, solver in peers(problem):
        (few, _), (more, _) = (timed(solver, count) for count in TRIAL_SWEEPS)
        seconds = few + (more - few) / np.ptp(TRIAL_SWEEPS) * (sweeps - TRIAL_SWEEPS[0])
        if seconds > patience:
            yield [name, sweeps, f"scaled up from {TRIAL_SWEEPS[1]} sweeps", f"{seconds:.0f}", f"{seconds / ours:,.0f}"]
        else:
            seconds, marginal = timed(solver, sweeps)
            yield [name, sweeps, f"{problem.error(marginal):.1e}", f"{seconds:.1f}", f"{seconds / ours:,.0f}"]


def appendix_b() -> Iterator[list[object]]:
    for epsilon, published in (100, -0.9405), (0.01, -0.9961):
        costs = np.random.default_rng(0).random((APPENDIX_DRAWS, 30, 10)) + np.arange(10) / 10
        results = (uncrowd.allocate(-draw, k=1, policy="carot", epsilon=epsilon, normalize=False) for draw in costs)
        yield [epsilon, published, f"{np.mean([result.metrics.congestion for result in results]):.4f}"]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--market", type=Path, help="jobs and seekers with vectors; else 12,000 x 14,200, simulated")
    parser.add_argument("--patience", type=float, default=90, help="a solver that needs more seconds is not run out")
    options = parser.parse_args(arguments)
    warnings.simplefilter("ignore")  # POT warns whenever it stops at the sweep that it was told to
    with given_or_simulated(options.market, "vectors", 12_000, 14_200) as folder:
        print_table(["solver", "sweeps", "marginal error", "seconds", "ratio"], race(folder, options.patience))
    print()
    print_table(["ε", "published congestion@1", "measured"], appendix_b())


if __name__ == "__main__":
    main()
