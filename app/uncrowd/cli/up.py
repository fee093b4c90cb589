"""`uncrowd up`."""

from pathlib import Path
from typing import Annotated

import typer

from uncrowd.cli.console import output
from uncrowd.cli.service_options import Host, Port, Workers
from uncrowd.launcher.listener import Address
from uncrowd.launcher.service import launch
from uncrowd.logs import configure_logging
from uncrowd.settings import load_settings

DataDir = Annotated[
    Path | None,
    typer.Option(help="Where Redis keeps its data.", show_default=".uncrowd/data, or .uncrowd/demo with --demo"),
]


def up(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None, workers: Workers = 1) -> None:
    """Run Redis, the API and the worker until Ctrl-C. With UNCROWD_REDIS_URL set, use that Redis."""
    configure_logging("launcher")
    with launch(load_settings(), Address(host, port), data_dir or Path(".uncrowd/data")) as service:
        service.start_worker()
        service.start_api(workers)
        output.print(f"Uncrowd is serving at {service.url}")
        service.supervisor.run()
