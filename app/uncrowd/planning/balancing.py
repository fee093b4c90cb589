"""The passes of the `balanced` policy: search on a sample, settle on everyone, and reserve slots."""

from dataclasses import asdict, replace

import numpy as np

from uncrowd.planning.engine import SMALL_MARKET, Engine, Progress
from uncrowd.planning.plan import WarmStart
from uncrowd.planning.reserving import reserve
from uncrowd.planning.solution import Solution
from uncrowd.transport.balanced import BUDGET_AIM, ROUGH_SWEEPS, Balance, Dials, rule_of, search, tune
from uncrowd.transport.policy import Policy

SAMPLE_SEEKERS, LEAST_SAMPLE_SHARE = 12_000, 1 / 16
WIDE, NARROW = 128, 64  # shortlists, for k = 10
MAX_PASSES = 4
WANTED_EXACT_SHARE = 0.995
MAX_WARM_STARTS, MAX_CHANGE = 24, 0.2  # in a row, and as a share of the market, before ρ is searched afresh


def solve_balanced(engine: Engine, policy: Policy, depth: int, warm: WarmStart | None, progress: Progress) -> Solution:
    resumed = _resume(engine, policy, warm)
    balance = resumed or _search(engine, policy, progress)
    spend = balance.dials.spend
    for _ in range(3):
        solution, balance = _settle_and_reserve(engine, policy, depth, balance, progress)
        # Reserved slots outrank the budget, but where it can pay for them too, it does.
        left = BUDGET_AIM * policy.relevance_budget - solution.reach_loss
        if solution.draft.mean_loss() <= policy.relevance_budget or balance.ceiling_binds or left <= 0:
            break
        balance = replace(balance, dials=replace(balance.dials, spend=0.9 * min(left, balance.dials.spend)))
    warm_starts = warm.state["warm_starts"] + 1 if warm and resumed else 0
    return replace(
        solution,
        ceiling_loss=max(balance.loss - spend, 0.0) * balance.ceiling_binds,
        state=asdict(balance.dials) | {"warm_starts": warm_starts},
    )


def _search(engine: Engine, policy: Policy, progress: Progress) -> Balance:
    progress("Searching the budget", 0.1)
    share = (
        1.0 if engine.seeker_count <= SMALL_MARKET else max(SAMPLE_SEEKERS / engine.seeker_count, LEAST_SAMPLE_SHARE)
    )
    sample = engine.shortlists(rule_of(policy, 0.0), None, _width(WIDE, policy), share)
    return tune(sample, policy, engine.openings, search(sample, policy, engine.openings), ROUGH_SWEEPS)


def _settle_and_reserve(
    engine: Engine, policy: Policy, depth: int, balance: Balance, progress: Progress
) -> tuple[Solution, Balance]:
    """Prices move the jobs that belong on a shortlist, so shortlist again until a sample shows that they have not."""
    width = max(_width(WIDE if engine.seeker_count <= SMALL_MARKET else NARROW, policy), depth + policy.k)
    for passes in range(1, MAX_PASSES + 1):
        progress("Shortlisting", 0.3)
        shortlists = engine.shortlists(rule_of(policy, balance.tie_scale), balance.prices, width)
        if passes < MAX_PASSES:
            progress("Settling prices", 0.6)
            balance = tune(shortlists, policy, engine.openings, balance)
        rule = rule_of(policy, balance.tie_scale)
        drafted = engine.draft(shortlists, rule, balance.prices, depth)
        del shortlists
        exact_share = engine.exact_share(drafted, rule, balance.prices)
        if exact_share >= WANTED_EXACT_SHARE - 0.015 * bool(engine.breadth):
            break

    progress("Reserving slots", 0.8)
    loss = drafted.mean_loss()
    reserved, unreached = reserve(engine, drafted, rule, policy.min_load)
    reach_loss = max(drafted.mean_loss() - loss, 0.0)
    return Solution(rule, balance, drafted, exact_share, reserved, unreached, reach_loss=reach_loss), balance


def _width(base: int, policy: Policy) -> int:
    return base + 3 * max(policy.k - 10, 0)


def _resume(engine: Engine, policy: Policy, warm: WarmStart | None) -> Balance | None:
    """Where the last solve ended, if the market is large and has not changed much since."""
    if (
        warm is None
        or (warm.policy, warm.scorer) != (policy, engine.scorer.name)
        or engine.seeker_count <= SMALL_MARKET
    ):
        return None
    state = dict(warm.state)
    _, now, before = np.intersect1d(engine.market.jobs.keys, warm.job_keys, return_indices=True)
    change = max(
        1 - engine.openings[now].sum() / max(engine.openings.sum(), 1),
        abs(engine.seeker_count / max(warm.seekers, 1) - 1),
    )
    if state.pop("warm_starts", MAX_WARM_STARTS) >= MAX_WARM_STARTS or change > MAX_CHANGE:
        return None
    prices = np.zeros(len(engine.openings))
    prices[now] = warm.prices[before]
    return Balance(prices, state["tie_scale"], converged=False, sweeps=0, dials=Dials(**state))
