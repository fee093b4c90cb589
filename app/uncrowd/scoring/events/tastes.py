"""A seeker's tastes: the employers, attributes and pay of the ads that they chose, against those of all ads."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from uncrowd.arrays import Floats, Ints, Keys
from uncrowd.compiled import kernel
from uncrowd.market.jobs import Jobs
from uncrowd.market.keys import UNNAMED
from uncrowd.market.market import Market
from uncrowd.market.occupations.titles import title_works
from uncrowd.market.ragged import Ragged
from uncrowd.ranking.ties import pair_hash
from uncrowd.scoring.attributes import as_numbers, attribute_texts, category_keys, is_numeric, useful_attributes
from uncrowd.scoring.column_sums import Rows, largest_of_product
from uncrowd.scoring.scorer import State
from uncrowd.scoring.sparse import from_rows, places_among

FIELDS = ("employer", "title", "contract type", "remote")
MOST_CODES = 12  # an attribute with no more numbers than this names categories
PRIOR_CHOICES = 3  # a seeker's taste is the market's until they have made about this many
RAREST_SHARE = 0.01  # so that one choice of a rare value does not outweigh everything else


@dataclass(frozen=True)
class Tastes:
    """Each value of each category that two ads or more have is a column. Numbers are standardised logarithms."""

    category_attributes: list[str]
    number_attributes: list[str]
    centres: Floats  # of the pay, then of each number attribute
    spreads: Floats
    keys: Keys  # of the columns, sorted
    categories: Ints  # each column's place among the FIELDS and then the category attributes
    shares: Floats  # of the ads, by column

    @classmethod
    def fit(cls, market: Market) -> Self:
        attributes = useful_attributes(market)
        numeric = [texts.name for texts in attributes if is_numeric(texts) and texts.n_unique() > MOST_CODES]
        named = [texts.name for texts in attributes if texts.name not in numeric]
        logs = pl.DataFrame(_logs(market.jobs, numeric), orient="row").fill_nan(None)
        centres, spreads = logs.mean().to_numpy()[0], logs.std().to_numpy()[0]
        return cls(named, numeric, centres, spreads, *_columns(market.jobs, named))

    def adapt(self, jobs: Jobs) -> Self:
        """The same categories and numbers, with the values that these ads have."""
        keys, categories, shares = _columns(jobs, self.category_attributes)
        return replace(self, keys=keys, categories=categories, shares=shares)

    def encode_jobs(self, jobs: Jobs) -> dict[str, Any]:
        columns = places_among(self.keys, _category_values(jobs, self.category_attributes))
        known = columns < len(self.keys)
        rows = Ragged.of_lengths(known.sum(axis=1), columns[known])
        numbers = (_logs(jobs, self.number_attributes) - self.centres) / np.maximum(self.spreads, 1e-3)
        return {
            "values": from_rows(rows, np.ones(len(rows.values), np.float32), len(self.keys) + 1),
            "amounts": np.nan_to_num(numbers.clip(-3, 3)).astype(np.float32),
        }

    def state(self) -> State:
        return {name: np.asarray(value, str if isinstance(value, list) else None) for name, value in vars(self).items()}

    @classmethod
    def from_state(cls, state: State) -> Self:
        parts: dict[str, Any] = {name: each.tolist() if "attributes" in name else each for name, each in state.items()}
        return (
            cls(**parts)
            if parts
            else cls([], [], np.zeros(1), np.ones(1), np.empty(0, np.uint64), np.empty(0, int), np.empty(0))
        )


@kernel
def chosen_tastes(recent: Rows, values: Rows, amounts: Floats, shares: Floats) -> tuple[Rows, Floats]:
    """The seekers' side of the jobs' `values` and `amounts`. A job counts as the root of its recency in choices."""
    chosen, numbers = Rows(recent.starts, recent.columns, np.sqrt(recent.values)), amounts.shape[1]
    tastes = largest_of_product(chosen, values, len(shares))
    for at, column in enumerate(tastes.columns):
        tastes.values[at] = np.log1p(tastes.values[at] / (PRIOR_CHOICES * max(shares[column], RAREST_SHARE)))
    # Times a job's amount and its square, these give minus half the squared gap to the seeker's mean amount.
    sums = np.zeros((len(chosen.starts) - 1, 2 * numbers), np.float32)
    for seeker in range(len(sums)):
        total = PRIOR_CHOICES + chosen.values[chosen.starts[seeker] : chosen.starts[seeker + 1]].sum()
        for at in range(chosen.starts[seeker], chosen.starts[seeker + 1]):
            for number in range(numbers):
                sums[seeker, number] += chosen.values[at] / total * amounts[chosen.columns[at], number]
                sums[seeker, numbers + number] -= chosen.values[at] / total / 2
    return tastes, sums


def _columns(jobs: Jobs, attributes: list[str]) -> tuple[Keys, Ints, Floats]:
    values = _category_values(jobs, attributes)
    keys, firsts, counts = np.unique(values, return_index=True, return_counts=True)
    kept = (keys != UNNAMED) & (counts > 1) & (counts < len(values))
    return keys[kept], firsts[kept] % values.shape[1], (counts[kept] / len(values)).astype(np.float32)


def _category_values(jobs: Jobs, attributes: list[str]) -> Keys:
    """(jobs, categories), UNNAMED where a job has none. The same text in two categories has two keys."""
    texts = title_works(jobs.records["title"]), jobs.records["contract_type"], pl.Series(jobs.remote).cast(pl.String)
    columns = map(category_keys, (*texts, *attribute_texts(jobs.records, attributes)))
    keys = np.column_stack([jobs.employers, *columns])
    return pair_hash(keys, np.arange(1, keys.shape[1] + 1, dtype=np.uint64)) * (keys != UNNAMED)


def _logs(jobs: Jobs, attributes: list[str]) -> Floats:
    """(jobs, numbers), NaN where a job has none."""
    given = (as_numbers(texts).to_numpy() for texts in attribute_texts(jobs.records, attributes))
    return np.arcsinh(np.column_stack([jobs.top_pay, *given]))
