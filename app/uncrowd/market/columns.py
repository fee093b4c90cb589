"""Turning record columns into arrays."""

import numpy as np
import polars as pl

from uncrowd.arrays import Floats, Ints
from uncrowd.errors import BadInput
from uncrowd.market.keys import UNNAMED, name_keys
from uncrowd.market.ragged import Ragged


def epoch_seconds(times: pl.Series) -> Floats:
    """NaN where there is no time."""
    return times.to_physical().to_numpy() / 1e6


def rows_of(ids: pl.Series, table_ids: pl.Series) -> Ints:
    """Where each id stands in a table that holds them all."""
    rows = table_ids.to_frame("id").with_row_index("row")
    return ids.to_frame("id").join(rows, on="id", how="left", maintain_order="left")["row"].to_numpy().astype(np.int32)


def name_lists(lists: pl.Series) -> Ragged:
    """Lists of employers or contract types, as keys."""
    if lists.null_count() == len(lists):
        return Ragged.empty(len(lists), np.uint64)
    given = lists.drop_nulls().to_list()
    names = Ragged.of_lengths(
        lists.list.len().fill_null(0).to_numpy(), name_keys(name for names in given for name in names)
    )
    return names.where(names.values != UNNAMED)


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
