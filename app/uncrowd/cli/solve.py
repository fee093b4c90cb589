"""`uncrowd solve`."""

from typing import Annotated

import typer

from uncrowd.cli.console import output, progress_bar
from uncrowd.cli.service_options import Url, connect


def solve(
    url: Url = None,
    wait: Annotated[bool, typer.Option("--wait", help="Wait for the plan, and show its figures.")] = False,
) -> None:
    """Ask the service for a new plan now."""
    with connect(url, admin=True) as client:
        if not wait:
            requested = client.start_solve()
            output.print(f"Solve {requested.id} is {requested.status}.")
            return
        with progress_bar() as report:
            plan = client.solve(timeout=float("inf"), progress=report)
    output.print(f"Plan {plan.id} is {plan.status}.")
