"""A record's attributes: its own `attributes` cell, and the columns that are not fields."""

from typing import Any

import orjson
import polars as pl

from uncrowd.files.rows import Rows
from uncrowd.market import limits
from uncrowd.market.values import storable_attributes


def read_attributes(
    own: pl.Series | None, rows: Rows, columns: list[str], *, clearing: bool
) -> tuple[pl.Series, pl.Series]:
    """Each row's attributes as a JSON object, and what is wrong with them. `clearing` keeps the empty keys."""
    nothing = [None] * len(rows.numbers)
    packed: list[str | None] = []
    faults: list[str | None] = []
    for cell, others in zip(nothing if own is None else own, rows.values(columns) or nothing, strict=True):
        try:
            packed.append(_pack(cell, others or {}, clearing))
            faults.append(None)
        except ValueError as error:
            packed.append(None)
            faults.append(str(error))
    return pl.Series(packed, dtype=pl.String), pl.Series(faults, dtype=pl.String)


def _pack(cell: str | None, others: dict[str, Any], clearing: bool) -> str | None:
    try:
        attributes = orjson.loads(cell or "{}") | others
    except (orjson.JSONDecodeError, TypeError):
        raise ValueError('should be a JSON object, such as {"salary": 42000}') from None
    if not clearing:
        attributes = {name: value for name, value in attributes.items() if value is not None}
    if not attributes:
        return None
    packed = orjson.dumps(attributes, default=str)
    if cell or len(packed) > limits.ATTRIBUTES_BYTES:
        storable_attributes(orjson.loads(packed))
    return packed.decode()
