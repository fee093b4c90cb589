import numpy as np
import pytest
from scipy import sparse

from uncrowd.scoring.csr import rows_of, stacked
from uncrowd.scoring.sparse import added


def matrix(rows, seed=0):
    return sparse.random_array((rows, 30), density=0.1, format="csr", dtype=np.float32, rng=seed)


@pytest.mark.parametrize("rows", [[], [3], [7, 0, 7, -1], list(range(100)), [True, False] * 50])
def test_rows_are_taken_and_stacked_as_scipy_would(rows):
    whole, rows = matrix(100), np.array(rows, None if rows else int)
    found = stacked([rows_of(whole, rows), matrix(2, seed=1)])
    found.check_format()
    assert (found.toarray() == sparse.vstack([whole[rows], matrix(2, seed=1)]).toarray()).all()


def test_matrices_are_added_as_scipy_would():
    assert (added(matrix(40), matrix(40, seed=1)).toarray() == (matrix(40) + matrix(40, seed=1)).toarray()).all()
