"""Turning record columns into arrays."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from uncrowd.arrays import Floats, Ints
from uncrowd.errors import BadInput
from uncrowd.market.keys import UNNAMED, name_key
from uncrowd.market.ragged import Ragged
from uncrowd_client.values import Period

PERIODS_IN_A_YEAR: dict[Period, int] = {"hour": 2080, "day": 260, "week": 52, "month": 12, "year": 1}  # at full time
SLICED_ROWS = 100
_PAIRS = ("location", "locations"), ("contract_type", "contract_types")
SAME_FIELD = {name: pair for pair in _PAIRS for name in pair}
"""A job may give its places and its contracts under either name, or both."""


def records_at(records: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    """`records[rows]`, for which Polars would copy every list of a table that is in pieces, as one is after an edit."""
    if records.n_chunks() == 1 or not 0 < len(rows) <= SLICED_ROWS:
        return records[rows]
    return pl.concat([records.slice(row, 1) for row in rows.tolist()], rechunk=True)


def epoch_seconds(times: pl.Series) -> Floats:
    """NaN where there is no time."""
    return times.to_physical().to_numpy() / 1e6


def filled(column: pl.Series, default: float) -> NDArray[Any]:
    """With the default for nulls. Filling them starts Polars's query engine, which one record can do without."""
    if not column.count():
        return np.full(len(column), default)
    return (column.fill_null(default) if column.has_nulls() else column).to_numpy()


def rows_of(ids: pl.Series, table_ids: pl.Series) -> Ints:
    """Where each id stands in a table that holds them all."""
    rows = table_ids.to_frame("id").with_row_index("row")
    return ids.to_frame("id").join(rows, on="id", how="left", maintain_order="left")["row"].to_numpy().astype(np.int32)


def listed(records: pl.DataFrame, field: str) -> pl.Series:
    """Each record's values of a field, as a list. `location` and `locations` give the same one, as do the contracts."""
    names = [name for name in SAME_FIELD.get(field, (field,)) if name in records.columns]
    lists = (pl.col(name).fill_null([]) if records[name].dtype == pl.List else name for name in names)
    return records.select(pl.concat_list(lists).list.drop_nulls().alias(field)).to_series()


def text_lists(lists: pl.Series) -> Ragged:
    if lists.null_count() == len(lists):
        return Ragged.empty(len(lists), object)
    lengths = lists.list.len().fill_null(0)
    return Ragged.of_lengths(lengths.to_numpy(), lists.filter(lengths > 0).explode().fill_null("").to_numpy())


def name_lists(lists: pl.Series, keys_of: Callable[[str], Iterable[int]] = lambda name: [name_key(name)]) -> Ragged:
    """Lists of names, such as employers or licences, as keys. One name may have several."""
    names = text_lists(lists)
    if not len(names.values):
        return Ragged.empty(len(lists), np.uint64)
    numbers: dict[str, int] = {}
    used = np.array([numbers.setdefault(name, len(numbers)) for name in names.values])
    keys = [[key for key in keys_of(name) if key != UNNAMED] for name in numbers]
    found = Ragged.of_lengths(np.array(list(map(len, keys))), np.fromiter(chain(*keys), np.uint64)).take(used)
    return Ragged(found.starts[names.starts], found.values)


def yearly_pay(records: pl.DataFrame, amount: str, usual_period: Period | None = None) -> Floats:
    """NaN where the amount or its period is unknown."""
    if not records.get_column(amount).count():
        return np.full(len(records), np.nan)
    periods = pl.coalesce("salary_period", pl.lit(usual_period, pl.String))
    return records.select(pl.col(amount) * periods.replace_strict(PERIODS_IN_A_YEAR, default=None))[amount].to_numpy()


def vector_matrix(vectors: pl.Series) -> Floats:
    """(records, width) float32, with NaN in the rows that have no vector; the width is 0 if none has."""
    lengths = vectors.list.len().fill_null(0)
    widths = sorted(set(lengths.unique()) - {0})
    if len(widths) > 1:
        raise BadInput(f"vectors must all have one length, but there are lengths {widths[0]} and {widths[1]}")
    matrix = np.full((len(vectors), max(widths, default=0)), np.nan, np.float32)
    if widths:
        matrix[(lengths > 0).to_numpy()] = vectors.filter(lengths > 0).list.to_array(widths[0]).to_numpy()
    return matrix
