"""A policy and its options."""

import math
from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

from uncrowd.errors import BadInput

PolicyName = Literal["balanced", "greedy", "carot", "hires"]
Cost = Literal["id", "exp", "ndcg", "rank"]
Employers = Literal["openings", "attention"]

MAX_K = 10_000


@dataclass(frozen=True)
class Policy:
    name: PolicyName = "balanced"
    k: int = 10
    employer_limit: int = 3  # 0 for none

    # balanced
    relevance_budget: float = 0.05
    max_loss: float = 0.5  # the floor: no seeker gives up more than this share of their relevance
    max_load: float = 20.0  # the ceiling, as a multiple of a job's share
    min_load: float | None = None  # None shows every job once; 0 reserves nothing

    # carot
    cost: Cost = "id"
    epsilon: float = 0.01
    normalize: bool = True

    # hires
    employers: Employers = "openings"

    def __post_init__(self) -> None:
        def one_of(value: str, choices: object) -> tuple[bool, str]:
            return value in get_args(choices), f"one of {', '.join(get_args(choices))}"

        requirements = {
            "name": one_of(self.name, PolicyName),
            "k": (isinstance(self.k, Integral) and 1 <= self.k <= MAX_K, f"a whole number from 1 to {MAX_K}"),
            "employer_limit": (self.employer_limit >= 0, "0 or more"),
            "relevance_budget": (0 <= self.relevance_budget <= 1, "from 0 to 1"),
            "max_loss": (0 <= self.max_loss <= 1, "from 0 to 1"),
            "max_load": (self.max_load >= 1, "1 or more"),
            "min_load": (self.min_load is None or 0 <= self.min_load <= 1, "from 0 to 1"),
            "cost": one_of(self.cost, Cost),
            "epsilon": (0 < self.epsilon < math.inf, "a finite number above 0"),
            "employers": one_of(self.employers, Employers),
        }
        for option, (met, requirement) in requirements.items():
            if not met:
                label = "policy" if option == "name" else option
                raise BadInput(f"{label} must be {requirement}, not {getattr(self, option)!r}")
