"""Files to lists for the CAROT paper's whole market, 1,650,000 x 477,000, and for a tenth of it."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from loadtests.markets import given_or_simulated
from loadtests.measure import PLAN_HEADER, plan_row, print_table

MARKETS = {
    "tenth": ("vectors", 165_000, 47_700),
    "whole": ("vectors", 1_650_000, 477_000),
    "portal": ("portal", 1_650_000, 477_000),
}


def plans(folders: dict[str, Path | None]) -> Iterator[list[object]]:
    for name, (kind, seekers, jobs) in MARKETS.items():
        with given_or_simulated(folders[name], kind, seekers, jobs) as folder:
            yield plan_row(f"{kind}, {seekers:,} × {jobs:,}", folder)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in MARKETS:
        parser.add_argument(f"--{name}", type=Path, help="that market's folder; else it is simulated")
    print_table(PLAN_HEADER, plans(vars(parser.parse_args(arguments))))


if __name__ == "__main__":
    main()
