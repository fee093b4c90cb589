"""The array types that the packages hand to each other."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Keys: TypeAlias = NDArray[np.uint64]
"""Hashes of ids or names: the same in every process, file and release."""
NO_ROWS: Ints = np.empty(0, np.int64)
ALONE: Ints = np.arange(1)
"""The rows of a table that holds one seeker."""


def distinct(values: Ints) -> Ints:
    """Rising. Several times as fast as `np.unique`."""
    ordered, is_new = np.sort(values), np.ones(len(values), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    return ordered[is_new]


def padded(table: NDArray[Any], width: int, missing: float) -> NDArray[Any]:
    """With at least `width` columns."""
    if table.shape[1] >= width:
        return table
    return np.hstack([table, np.full((len(table), width - table.shape[1]), missing, table.dtype)])
