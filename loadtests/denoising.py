"""What ProRec does to each host's accuracy, what its ablations do, and how well it finds planted noise.

--market is a folder with jobs.csv, events.csv to fit on, validation.csv to stop training on, and test.csv to report on.
A job that a seeker has any event on is left out of their list.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import mannwhitneyu
from threadpoolctl import threadpool_limits

from uncrowd.arrays import Floats
from uncrowd.files.reading import read_table
from uncrowd.market.accuracy import Hits, Ratio, paired_difference
from uncrowd.market.holdout import hold_out
from uncrowd.market.market import Market
from uncrowd.training.examples import Examples, Fit
from uncrowd.training.plausibility import plausibility
from uncrowd.training.prorec import Denoised, denoise
from uncrowd.training.recipe import Denoising, Recipe
from uncrowd.training.trainer import trainer
from uncrowd.training.validation import Validation, top_jobs

DEPTH = 5
HOSTS = ("nce", "svd", "als", "two-tower")
VARIANTS = {
    "prorec": Denoising(),
    "global": Denoising(threshold="global"),
    "sinkhorn": Denoising(transport="sinkhorn"),
    "exact": Denoising(transport="exact"),
}
NOISE_SHARES = (0.05, 0.1, 0.15, 0.2)


@dataclass(frozen=True)
class Host:
    """A scorer fitted without denoising, and what it takes to denoise it and to measure either."""

    examples: Examples
    fit_to: Callable[[Examples], Fit]
    plain: Fit
    test: Validation

    @classmethod
    def fit(cls, folder: Path, recipe: Recipe, events: pl.DataFrame) -> "Host":
        market = Market.from_tables(read_table("jobs", folder / "jobs.csv"), events=events, exclude_seen=True)
        validation, test = (
            Validation.of(hold_out(market, read_table("events", folder / name)))
            for name in ("validation.csv", "test.csv")
        )
        examples, fit_to = Examples.of(test.market, recipe), trainer(recipe, validation, lambda stage, fraction: None)
        return cls(examples, fit_to, fit_to(examples), test)

    def denoised(self, settings: Denoising) -> Denoised:
        return denoise(self.examples, self.plain, self.fit_to, settings)

    def accuracy(self, fit: Fit) -> list[Ratio]:
        hits = Hits.find(top_jobs(fit.scorer, self.test.market, self.test.rows, DEPTH), self.test.holdout)
        return [measure(DEPTH).among(self.test.rows) for measure in (hits.ndcg, hits.average_precision, hits.recall)]


def compare_hosts(folder: Path, hosts: Sequence[str], variants: Sequence[str]) -> None:
    print(f"| host | denoising | NDCG@{DEPTH} | MAP@{DEPTH} | recall@{DEPTH} |\n| --- | --- | --- | --- | --- |")
    for name in hosts:
        host = Host.fit(folder, Recipe(scorer=name), read_table("events", folder / "events.csv"))
        before = host.accuracy(host.plain)
        _row(name, "none", *(f"{ratio.value:.4f}" for ratio in before))
        for variant in variants:
            _row(name, variant, *map(_change, host.accuracy(host.denoised(VARIANTS[variant]).fit), before))


def find_planted_noise(folder: Path) -> None:
    print(f"| planted | hit ratio | share flagged | AUC, confidence | AUC, plausibility | recall@{DEPTH} | denoised |")
    print("| --- " * 7 + "|")
    events = read_table("events", folder / "events.csv")
    known = pl.concat([events, *(read_table("events", folder / name) for name in ("validation.csv", "test.csv"))])
    recipe = Recipe(scorer="nce")
    for share in NOISE_SHARES:
        noise = stray_events(events, known, share)
        host = Host.fit(folder, recipe, pl.concat([events, noise]))
        denoised = host.denoised(Denoising())
        marked = host.examples.pairs().join(noise, ["seeker_id", "job_id"], "left", maintain_order="left")
        planted = marked["type"].is_not_null().to_numpy()
        signs = denoised.confidence, plausibility(denoised.examples, recipe)
        before, after = (host.accuracy(fit)[-1] for fit in (host.plain, denoised.fit))
        _row(
            f"{share:.0%}",
            f"{denoised.flagged[planted].mean():.1%}",
            f"{denoised.flagged.mean():.1%}",
            *(f"{_auc(sign[~planted], sign[planted]):.3f}" for sign in signs),
            f"{before.value:.4f}",
            _change(after, before),
        )


def stray_events(events: pl.DataFrame, known: pl.DataFrame, share: float) -> pl.DataFrame:
    """That share of the events again, each moved to a job drawn at random that its seeker has no known event on."""
    jobs = events["job_id"].unique().sort()
    moved = events.with_columns(job_id=jobs.gather(np.random.default_rng(0).integers(len(jobs), size=len(events))))
    fresh = moved.join(known, ["seeker_id", "job_id"], "anti", maintain_order="left")
    return fresh.unique(["seeker_id", "job_id"], keep="first", maintain_order=True).sample(
        int(share * len(events)), seed=0
    )


def _auc(real: Floats, stray: Floats) -> float:
    return mannwhitneyu(real, stray).statistic / len(real) / len(stray)


def _change(after: Ratio, before: Ratio) -> str:
    """With the 95% interval of the difference, as a share of the figure before."""
    gap, base = paired_difference(after, before), before.value
    return f"{after.value:.4f}, {gap.value / base:+.1%} ({gap.low / base:+.1%} to {gap.high / base:+.1%})"


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--market", type=Path, required=True)
    parser.add_argument("--hosts", nargs="*", choices=HOSTS, default=HOSTS)
    parser.add_argument("--variants", nargs="*", choices=VARIANTS, default=["prorec"], help="exact takes minutes")
    parser.add_argument("--noise", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args(arguments)
    with threadpool_limits(1):  # as in training
        if options.hosts:
            compare_hosts(options.market, options.hosts, options.variants)
            print()
        if options.noise:
            find_planted_noise(options.market)


if __name__ == "__main__":
    main()
