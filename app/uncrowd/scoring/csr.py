"""Small sparse matrices without SciPy's checks, which cost far more than the arithmetic of a request's few rows."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from uncrowd.arrays import Ints
from uncrowd.market.ragged import Ragged

FEW_ROWS = 64


def assembled(data: NDArray[Any], indices: Ints, indptr: Ints, width: int) -> sparse.csr_array:
    if len(indptr) > FEW_ROWS:
        return sparse.csr_array((data, indices, indptr), (len(indptr) - 1, width))
    matrix = sparse.csr_array.__new__(sparse.csr_array)
    vars(matrix).update(vars(_empty(len(indptr) - 1, width)), data=data, indices=indices, indptr=indptr)
    return matrix


@lru_cache(1024)
def _empty(rows: int, width: int) -> sparse.csr_array:
    return sparse.csr_array((rows, width))


def rows_of(part: Any, rows: Ints | slice) -> Any:
    """Of a dense or a sparse array."""
    if isinstance(part, np.ndarray) or isinstance(rows, slice) or len(rows) > FEW_ROWS or rows.dtype == bool:
        return part[rows]
    starts, entries = Ragged(part.indptr, part.indices).spans(rows % max(part.shape[0], 1))
    return assembled(part.data[entries], part.indices[entries], starts.astype(part.indices.dtype), part.shape[1])


def stacked(parts: Sequence[Any]) -> Any:
    """Dense or sparse arrays, one below the other."""
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    data, indices = np.concatenate([part.data for part in parts]), np.concatenate([part.indices for part in parts])
    rows = Ragged.of_lengths(np.concatenate([part.indptr[1:] - part.indptr[:-1] for part in parts]), indices)
    return assembled(data, indices, rows.starts.astype(indices.dtype), parts[0].shape[1])
