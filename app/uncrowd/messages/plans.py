"""Solves, plans and their figures."""

from datetime import datetime

from pydantic import Field

from uncrowd.messages.base import Reply, Strict
from uncrowd.transport.policy import Cost, PolicyName


class SolveRequest(Strict):
    """Options for this solve alone. What is left out comes from the settings."""

    policy: PolicyName | None = None
    k: int | None = None
    employer_limit: int | None = None
    relevance_budget: float | None = None
    max_loss: float | None = None
    max_load: float | None = None
    min_load: float | None = None
    cost: Cost | None = None
    epsilon: float | None = None
    activate: bool = Field(True, description="False makes the plan without serving it.")

    def overrides(self) -> dict[str, object]:
        """As `Settings.make_policy` takes them."""
        return self.model_dump(exclude={"policy", "activate"}) | {"name": self.policy}


class Solve(Reply):
    id: str
    status: str
    """`queued`, `running`, `succeeded` or `failed`."""
    stage: str | None = None
    progress: float = 0.0
    plan_id: str | None = None
    error: str | None = None


class Spread(Reply):
    congestion: float
    coverage: float
    capacity_divergence: float
    peak_load: float
    gini: float
    reach: float


class Comparison(Reply):
    plan: Spread
    greedy: Spread


class Figures(Reply):
    """A plan's report."""

    plan_id: str
    created_at: datetime
    policy: str
    scorer: str
    k: int
    seekers: int
    jobs: int
    served_seekers: int
    fallback_seekers: int
    unscored_jobs: int
    converged: bool
    relevance_loss: float
    worst_loss: float
    plan: Spread
    greedy: Spread
    depths: dict[str, Comparison]
    warnings: list[str]


class PlanSummary(Reply):
    id: str
    status: str
    """`active`, `held` or `inactive`."""
    pinned: bool = False
    reason: str | None = None
    """Why the plan was held."""
    figures: Figures


class Plans(Reply):
    items: list[PlanSummary]
    """Newest first."""


class RestoreReply(Reply):
    jobs: int
    seekers: int
    events: int
    scores: int
    erased: int = 0
    """Seekers in the backup who have been erased since, and were left out."""
