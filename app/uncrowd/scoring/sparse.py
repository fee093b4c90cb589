"""Sparse-matrix operations that the scorers share."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sparse_dot_topn import sp_matmul_topn

from uncrowd.arrays import Floats, Ints, Keys, Mask
from uncrowd.market.ragged import Ragged
from uncrowd.scoring.column_sums import Rows, merged
from uncrowd.scoring.csr import assembled
from uncrowd.scoring.scorer import Encoding, State

Sparse: TypeAlias = sparse.csr_array
DENSE_GAIN = 30  # so many dense multiplications cost as much as one sparse: alike seekers share most columns


def from_rows(rows: Ragged, values: NDArray[Any], width: int) -> Sparse:
    """A matrix with these values in the columns that each row lists."""
    return assembled(values, rows.values.astype(np.int32), rows.starts.astype(np.int32), width)


def as_sparse(rows: Rows, width: int) -> Sparse:
    return assembled(rows.values, rows.columns, rows.starts, width)


def with_values(matrix: Sparse, values: NDArray[Any]) -> Sparse:
    return assembled(values.astype(np.float32, copy=False), matrix.indices, matrix.indptr, matrix.shape[1])


def row_lengths(matrix: Sparse) -> Ints:
    return matrix.indptr[1:] - matrix.indptr[:-1]


def owners(matrix: Sparse) -> Ints:
    """The row of each stored value."""
    return np.arange(len(matrix.indptr) - 1).repeat(row_lengths(matrix))


def added(left: Sparse, right: Sparse) -> Sparse:
    """Their sum, if each row's columns are rising."""
    return as_sparse(merged(Rows.of(left), Rows.of(right)), left.shape[1])


def scale_rows(matrix: Sparse, factors: Floats) -> Sparse:
    if not len(matrix.data):
        return matrix
    return with_values(matrix, matrix.data * (factors if len(factors) == 1 else factors.repeat(row_lengths(matrix))))


def scale_columns(matrix: Sparse, factors: Floats) -> Sparse:
    return with_values(matrix, matrix.data * factors[matrix.indices])


def only_rows(matrix: Sparse, kept: Mask) -> Sparse:
    """The same shape, with the other rows emptied."""
    return only_values(matrix, kept.repeat(row_lengths(matrix)))


def only_values(matrix: Sparse, kept: Mask) -> Sparse:
    return from_rows(Ragged(matrix.indptr, matrix.indices).where(kept), matrix.data[kept], matrix.shape[1])


def inverse(values: Floats, power: float = 1.0) -> Floats:
    """1 / values ** power, and 0 where the value is 0."""
    return np.power(values, -power, out=np.zeros(values.shape, values.dtype), where=values > 0)


def row_sums(matrix: Sparse) -> Floats:
    return np.bincount(owners(matrix), matrix.data, matrix.shape[0]).astype(np.float32)


def row_norms(matrix: Sparse) -> Floats:
    return np.sqrt(np.bincount(owners(matrix), matrix.data**2, matrix.shape[0]), dtype=np.float32)


def row_maxima(matrix: Sparse) -> Floats:
    """Of the stored values; 0 for an empty row."""
    maxima, filled = np.zeros(matrix.shape[0], np.float32), row_lengths(matrix) > 0
    maxima[filled] = np.maximum.reduceat(matrix.data, matrix.indptr[:-1][filled])
    return maxima


def unit_rows(matrix: Sparse) -> Sparse:
    return scale_rows(matrix, inverse(row_norms(matrix)))


def pruned_product(left: Sparse, right: Sparse, count: int) -> Sparse:
    """left @ right with only each row's largest values, never holding the others."""
    if not (left.nnz and right.nnz):
        return Sparse((left.shape[0], right.shape[1]), dtype=np.float32)
    return Sparse(sp_matmul_topn(sparse.csr_matrix(left), sparse.csr_matrix(right), min(count, right.shape[1])))


def prune(matrix: Sparse, count: int) -> Sparse:
    if len(matrix.data) <= count or row_lengths(matrix).max() <= count:
        return matrix
    return pruned_product(matrix, identity(matrix.shape[1]), count)


def identity(size: int) -> Sparse:
    return sparse.eye_array(size, dtype=np.float32, format="csr")


def inner_products(seekers: Sparse, jobs: Encoding, part: str) -> Floats:
    """Dense (seekers, jobs)."""
    if not (seekers.nnz and jobs[part].nnz):
        return np.zeros((seekers.shape[0], jobs[part].shape[0]), np.float32)
    if seekers.shape[0] == 1:  # at request time, transposing the jobs would cost more than the product
        return (jobs[part] @ seekers.toarray()[0])[None]
    holders = jobs.derived(_transposed, part)
    lengths, (used, places) = np.diff(holders.indptr), np.unique(seekers.indices, return_inverse=True)
    if lengths[used].sum() * seekers.shape[0] >= DENSE_GAIN * lengths[seekers.indices].sum():
        return (seekers @ holders).toarray()
    dense = Sparse((seekers.data, places, seekers.indptr), (seekers.shape[0], len(used))).toarray(order="F")
    return np.ascontiguousarray((holders[used].T @ dense.T).T)


def _transposed(jobs: Encoding, part: str) -> Sparse:
    return jobs[part].T.tocsr()


def places_among(known: Keys, keys: Keys) -> Ints:
    """Where each key stands among the sorted `known`; one past the end if it is not there."""
    places = known.searchsorted(keys).astype(np.int32)
    if len(known):
        places[known.take(places, mode="clip") != keys] = len(known)
    return places


def sparse_state(matrix: Sparse) -> State:
    return {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr, "shape": np.array(matrix.shape)}


def sparse_from_state(state: State) -> Sparse:
    matrix = Sparse((state["data"], state["indices"], state["indptr"]), tuple(state["shape"]))
    matrix.check_format()
    return matrix


def only_related(scores: Floats, relation: Floats) -> Floats:
    """Turn the scores to NaN where the relation is 0, in place. Both arrays are overwritten."""
    with np.errstate(invalid="ignore"):
        scores *= np.divide(relation, relation, out=relation)  # 0/0: several times as fast as assigning by a mask
    return scores


def values_at(matrix: Sparse, rows: Ints, columns: Ints) -> Floats:
    return matrix[rows, columns] if len(rows) else np.zeros(0, matrix.dtype)


def pair_products(seekers: Sparse, jobs: Sparse, rows: Ints, places: Ints) -> Floats:
    """The dot product of each pair (seekers[rows], jobs[places])."""
    if not (seekers.nnz and jobs.nnz):
        return np.zeros(len(rows), np.float32)
    return (seekers.sorted_indices()[rows] * jobs.sorted_indices()[places]).sum(axis=1)
