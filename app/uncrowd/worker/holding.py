"""When a new plan is so much worse than the active one that an operator should look before it serves."""

from collections.abc import Mapping
from typing import Any

SERVED_SHARE = 0.5
DIVERGENCE_TOLERANCE = 0.01


def reason_to_hold(new: Mapping[str, Any], active: Mapping[str, Any]) -> str | None:
    """Compares two plans' figures. A fault that the active plan shares holds nothing, or no plan could follow it."""
    if new["served_seekers"] < SERVED_SHARE * active["served_seekers"]:
        return f"It serves {new['served_seekers']:,} seekers, and the active plan {active['served_seekers']:,}."
    if _matched(new) < SERVED_SHARE * _matched(active):
        return f"It has related jobs for {_matched(new):,} seekers, and the active plan for {_matched(active):,}."
    if active["converged"] and not new["converged"]:
        return "Its solve did not converge."
    if _crowds(new) and not _crowds(active):
        plan, greedy = (new[ranking]["capacity_divergence"] for ranking in ("plan", "greedy"))
        return f"Its capacity divergence, {plan:.3f}, is higher than greedy's, {greedy:.3f}."
    return None


def _matched(figures: Mapping[str, Any]) -> int:
    return figures["served_seekers"] - figures["fallback_seekers"]


def _crowds(figures: Mapping[str, Any]) -> bool:
    excess = figures["plan"]["capacity_divergence"] - figures["greedy"]["capacity_divergence"]
    return figures["policy"] == "balanced" and excess > DIVERGENCE_TOLERANCE
