import numpy as np
import polars as pl

from uncrowd.market.columns import records_at


def test_rows_of_a_table_in_pieces_are_those_of_the_whole():
    whole = pl.DataFrame({"id": list("abcd"), "skills": [["x"], None, [], ["y", "z"]]})
    pieces = pl.concat([whole[:1], whole[1:]], rechunk=False)
    for rows in [], [3, 0, 3, 1], [-1], [2, 0] * 100:
        assert records_at(pieces, np.array(rows, int)).equals(whole[np.array(rows, int)])
