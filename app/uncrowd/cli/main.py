"""Finds the command that was asked for, runs it, and turns failures into exit statuses."""

import atexit
import gc
import io
import keyword
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from typing import Annotated

import typer

from uncrowd.cli.console import console, show_logs
from uncrowd.errors import BadInput, UncrowdError

COMMANDS = ("up", "serve", "worker", "import", "solve", "plan", "evaluate", "train", "backup", "restore")


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # the terminal may lack a character of an id
    show_logs()
    # Collecting garbage among the libraries' objects, as they load and at exit, costs a short command half a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        # Only the command that runs is imported: `plan` should not wait for the web framework.
        _build_app([name for name in COMMANDS if name in arguments[:1]] or COMMANDS)(arguments, prog_name="uncrowd")
    except (UncrowdError, OSError) as error:
        console.print(f"Error: {error}", style="red")
        sys.exit(2 if isinstance(error, BadInput) else 1)


def _build_app(commands: Sequence[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_root)
    for name in commands:
        identifier = f"{name}_" if keyword.iskeyword(name) else name
        app.command(name)(getattr(import_module(f"uncrowd.cli.{identifier}"), identifier))
    return app


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(version("uncrowd"))
        raise typer.Exit


def _root(
    _: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    """Job recommendations that spread applications over the openings."""
