import numpy as np
import pytest

from uncrowd.api.lists.cursor import FIRST_PAGE, MAX_SHOWN, Cursor
from uncrowd.errors import BadInput


def test_the_deepest_cursor_of_a_national_market_fits_in_a_url():
    numbers = np.random.default_rng(0).choice(500_000, MAX_SHOWN - 1, replace=False).tolist()
    text = Cursor((), 70_000, (1, 65_535)).after(numbers)
    assert Cursor.read(text) == Cursor(tuple(sorted(numbers)), 70_000, (1, 65_535))
    assert len(text) < 32_000
    assert FIRST_PAGE.after([*numbers, 1]) is None


@pytest.mark.parametrize("count", [1, 10, 11, 12, 13])
def test_a_first_page_has_a_short_cursor(count):
    numbers = np.random.default_rng(0).choice(500_000, count, replace=False).tolist()
    text = Cursor((), 3, tuple(range(16))).after(numbers)
    assert Cursor.read(text) == Cursor(tuple(sorted(numbers)), 3, tuple(range(16)))
    assert len(text) < 120 or count > 10


def test_a_cursor_of_the_first_release_is_still_read():
    assert Cursor.read("1GJVjZGBgAAAACAAC") == Cursor((1,))


@pytest.mark.parametrize(
    "cursor", ["x", "p", "pAA", "1", "1é", "2GJVjZGBgAAAACAAC", "1GJVjZGBgAAAACAAC.AA", "1GJVjZGBg"]
)
def test_any_other_text_is_refused(cursor):
    with pytest.raises(BadInput):
        Cursor.read(cursor)
