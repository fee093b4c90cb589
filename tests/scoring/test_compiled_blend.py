"""The kernel of a live list against the plain terms."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from loadtests.markets import write_portal
from uncrowd.market.market import Market
from uncrowd.retrieval.cells import CellQuery, Cells
from uncrowd.scoring.blend import Blend

TITLES = ["Nurse", "Senior nurse", "Care assistant", "Cook", "Head chef", "Truck driver", "Python developer", "Zzq"]
DESCRIPTIONS = ["Python and cooking", "No driving."]
TOWNS = ["Paris", "Versailles", "Lyon", "Nowhere at all"]


@pytest.fixture(scope="module")
def market(tmp_path_factory):
    """Every field that a term reads is sometimes there, and sometimes not."""
    write_portal(folder := tmp_path_factory.mktemp("portal"), 80, 150)
    jobs, seekers, events = (pl.read_parquet(folder / f"{kind}.parquet") for kind in ("jobs", "seekers", "events"))
    random = np.random.default_rng(0)

    def varied(records, **choices):
        texts = {"title": TITLES, "skills": [["cooking"], ["python", "sql"]], "description": DESCRIPTIONS}
        return records.select("id").with_columns(
            pl.Series(name, [[*values, None][place] for place in random.integers(len(values) + 1, size=len(records))])
            for name, values in (texts | {"location": TOWNS} | choices).items()
        )

    pay = {"salary_max": [2e4, 5e4], "salary_period": ["year"] * 4}
    ads = varied(jobs, employer=["A", "B"], remote=[True, False, False], locations=[["Lille", "Nice"], [], []], **pay)
    recent = ads["id"].sample(20, seed=0).sample(len(events), with_replacement=True, seed=0)
    return Market.from_tables(ads, varied(seekers, max_distance_km=[30.0]), events.with_columns(job_id=recent))


@pytest.mark.parametrize("habits", [{}, {"range_km": 100.0, "bound_by_trade": (False, False)}, None])
def test_ads_and_cells_get_the_plain_scores(market, habits):
    blend, random = Blend.from_priors(market), np.random.default_rng(0)
    weights = {name: random.uniform(0.5, 2, len(each)).astype(np.float32) for name, each in blend.weights.items()}
    blend = blend.matching_only() if habits is None else replace(blend, weights=weights, **habits)
    jobs, rows = blend.encode_jobs(market.jobs), np.arange(len(market.jobs))
    seekers, everyone = blend.encode_seekers(market.seekers, jobs), np.arange(len(market.seekers))
    cells = Cells.of(blend.index_hints(jobs), market.jobs, jobs)
    scores = blend.score(seekers, jobs, np.ones((len(everyone), len(rows)), bool))
    estimates = cells.estimates(CellQuery.of(market.seekers, everyone, seekers))
    assert 0.05 < np.isnan(scores).mean() < 0.95

    for row in everyone:
        seeker = market.seekers.take(everyone[[row]])
        bound, (near,) = blend.bind(seeker, jobs), np.nonzero(estimates[row] != -np.inf)
        np.testing.assert_allclose(bound.scores(jobs, rows), scores[row], atol=2e-3)
        np.testing.assert_allclose(bound.estimates(cells.pooled, near), estimates[row, near], atol=2e-3)
