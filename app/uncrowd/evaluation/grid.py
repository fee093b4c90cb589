"""The settings that an evaluation tries."""

from dataclasses import replace
from typing import Literal, get_args

from uncrowd.transport.policy import Cost, Employers, Policy, PolicyName

Grid = Literal["quick", "full"]

BUDGETS: dict[Grid, tuple[float, ...]] = {
    "quick": (0.01, 0.02, 0.03, 0.05, 0.1, 0.2),
    "full": (0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3),
}
EPSILONS: dict[Grid, tuple[float, ...]] = {
    "quick": (0.1, 0.01),
    "full": (100, 10, 3, 1, 0.3, 0.1, 0.03, 0.01),
}
WIDE_EPSILONS = (100, 1)  # these move lists so little that the quick grid tries them with one cost only
VARIED: dict[PolicyName, tuple[str, ...]] = {
    "greedy": (),
    "balanced": ("relevance_budget",),
    "carot": ("cost", "epsilon"),
    "hires": ("employers",),
}


def grid_policies(base: Policy, grid: Grid, with_hires: bool) -> list[Policy]:
    """Greedy first. What the grid does not vary is as in `base`, whose own budget is always tried."""
    budgets = sorted({*BUDGETS[grid], base.relevance_budget})
    return [
        replace(base, name="greedy"),
        *(replace(base, name="balanced", relevance_budget=budget) for budget in budgets),
        *(replace(base, name="hires", employers=model) for model in get_args(Employers) if with_hires),
        *(
            replace(base, name="carot", cost=cost, epsilon=epsilon)
            for cost in get_args(Cost)
            for epsilon in sorted({*EPSILONS[grid], *(WIDE_EPSILONS if cost == "id" else ())}, reverse=True)
        ),
    ]


def varied_options(policy: Policy) -> dict[str, str | float]:
    return {option: getattr(policy, option) for option in VARIED[policy.name]}


def label_of(policy: Policy) -> str:
    return {
        "greedy": "greedy",
        "balanced": f"balanced, budget {policy.relevance_budget}",
        "carot": f"carot {policy.cost}, ε {policy.epsilon:g}",
        "hires": f"hires, {policy.employers}",
    }[policy.name]
