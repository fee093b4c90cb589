"""What commands show on a terminal. Users' text is never read as markup."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

output = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
"""Results, on standard output."""

console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
"""Progress, warnings and errors, on standard error."""


def warn(message: str) -> None:
    console.print(f"Warning: {message}", style="yellow")


class _ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        show = warn if record.levelno >= logging.WARNING else console.print
        show(self.format(record))


def show_logs() -> None:
    """Show the package's log as plain sentences, above any progress bar."""
    logger = logging.getLogger("uncrowd")
    logger.handlers = [_ConsoleHandler()]
    logger.setLevel(logging.INFO)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yield `report(stage, fraction)`. It draws a bar on a terminal, and elsewhere names each stage once."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1)
        stages: set[str] = set()

        def report(stage: str, fraction: float) -> None:
            if stage not in stages and bar.disable:
                console.print(stage)
            stages.add(stage)
            bar.update(task, description=stage, completed=fraction)

        yield report
