"""Files to lists with `boosted`, beside the bare score product of the same size.

--market is a folder with jobs, seekers and events. Without one, a simulated portal of 110,000 x 14,200 is used.
"""

import argparse
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from loadtests.markets import given_or_simulated
from loadtests.measure import UNCROWD, bare_product_seconds, market_arguments, print_table, run_measured, run_plan


def measure(market: Path, model: Path | None, scratch: Path) -> Iterator[list[str]]:
    runs = {}
    if not model:
        model = scratch / "model"
        command = [*UNCROWD, "train", *market_arguments(market), "--scorer", "boosted", "--out", model]
        runs["train"] = run_measured(command)
    runs["plan"], figures = run_plan(market, "--model", model)
    product = bare_product_seconds(figures["seekers"], figures["jobs"])
    for name, run in runs.items():
        yield [name, f"{run.seconds:.1f}", f"{product:.2f}", f"{run.seconds / product:.0f}", f"{run.gigabytes:.2f}"]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--market", type=Path)
    parser.add_argument("--model", type=Path, help="by default one is trained, and that is timed too")
    options = parser.parse_args(arguments)
    with (
        given_or_simulated(options.market, "portal", 110_000, 14_200) as market,
        tempfile.TemporaryDirectory() as scratch,
    ):
        rows = measure(market, options.model, Path(scratch))
        print_table(("command", "seconds", "bare product, s", "ratio", "peak GB"), rows)


if __name__ == "__main__":
    main()
