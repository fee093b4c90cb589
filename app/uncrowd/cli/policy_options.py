"""The options that choose a policy. What is left out comes from the UNCROWD_* settings."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

import typer

from uncrowd.settings import Settings
from uncrowd.transport.policy import Cost, Employers, Policy, PolicyName


def _option(help_text: str, default: object) -> Any:
    return typer.Option(help=help_text, show_default=str(default), rich_help_panel="Policy")


@dataclass(frozen=True, kw_only=True)
class PolicyOptions:
    policy: Annotated[PolicyName | None, _option("How jobs are priced.", Policy.name)] = None
    k: Annotated[int | None, _option("Jobs in a list.", Policy.k)] = None
    employer_limit: Annotated[
        int | None, _option("Jobs of one employer in a list; 0 for no limit.", Policy.employer_limit)
    ] = None
    relevance_budget: Annotated[
        float | None, _option("balanced: the mean share of relevance to give up.", Policy.relevance_budget)
    ] = None
    max_loss: Annotated[float | None, _option("balanced: the most that one seeker gives up.", Policy.max_loss)] = None
    max_load: Annotated[
        float | None, _option("balanced: the ceiling, as a multiple of a job's share.", Policy.max_load)
    ] = None
    min_load: Annotated[
        float | None, _option("balanced: the part of its share that each job is owed; 0 for none.", "one slot")
    ] = None
    cost: Annotated[Cost | None, _option("carot: how scores become costs.", Policy.cost)] = None
    epsilon: Annotated[float | None, _option("carot: the entropic regularisation.", Policy.epsilon)] = None
    employers: Annotated[Employers | None, _option("hires: what limits an employer.", Policy.employers)] = None

    def make(self, settings: Settings) -> Policy:
        options = asdict(self)
        return settings.make_policy(name=options.pop("policy"), **options)
