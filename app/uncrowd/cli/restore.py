"""`uncrowd restore`."""

from pathlib import Path
from typing import Annotated

import typer

from uncrowd.cli.console import output
from uncrowd.cli.service_options import Url, connect


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A file written by `uncrowd backup`.")],
    replace: Annotated[bool, typer.Option("--replace", help="Drop the records that the service holds.")] = False,
    url: Url = None,
) -> None:
    """Load a backup into an empty service. A damaged file is refused, and changes nothing."""
    with connect(url, admin=True) as client, file.open("rb") as source:
        done = client.restore(source, replace=replace)
    output.print(
        f"Restored {done.jobs:,} jobs, {done.seekers:,} seekers, {done.events:,} events and {done.scores:,} scores."
    )
    if done.erased:
        output.print(f"Left out {done.erased:,} seekers who were erased after the backup.")
