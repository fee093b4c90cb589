"""Ids, text, lists of words, and words from a fixed set."""

import ast
import csv
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import orjson
import polars as pl

from uncrowd.files.rows import as_cell
from uncrowd.market import limits
from uncrowd.market.schema import WORDS
from uncrowd.market.values import EXACT_INTEGERS

_NO_ID = r"^(\d[.,]\d+[eE]\+?\d+|(Grand |GRAND )?(Totals?|TOTALS?):?)$"  # a rounded long id, or a line of sums
_MISSING_MARKS = ["NULL", "null", "\\N", "NA", "N/A", "n/a", "#N/A", "None", "NaT", "0000-00-00", "0000-00-00 00:00:00"]


def tidy(cells: pl.Series, *, is_text: bool) -> pl.Series:
    """Trim the cells, and make the empty ones null. NULL and its kin are empty too, where they cannot be text."""
    if cells.dtype in (pl.Categorical, pl.Enum, pl.Null):
        cells = cells.cast(pl.String)
    if cells.dtype != pl.String:
        return cells
    cells = cells.str.strip_chars()
    return only(cells, cells != "" if is_text else ~cells.is_in(["", *_MISSING_MARKS]))


def only(values: pl.Series, valid: pl.Series) -> pl.Series:
    """The values, with null wherever `valid` is not true."""
    valid = valid.fill_null(False)
    return values if valid.all() else pl.select(pl.when(valid).then(values)).to_series()


def as_text(cells: pl.Series) -> pl.Series:
    """A whole number is written without decimals: pandas makes floats of ids when one is missing."""
    if cells.dtype.is_float():
        whole = only(cells, (cells == cells.floor()) & (cells.abs() < EXACT_INTEGERS)).cast(pl.Int64)
        return whole.cast(pl.String).fill_null(cells.fill_nan(None).cast(pl.String))
    if cells.dtype.is_nested() or cells.dtype == pl.Duration:
        return pl.Series([as_cell(cell) for cell in cells.to_list()], dtype=pl.String)
    return cells.cast(pl.String)


def read_text(cells: pl.Series, longest: int) -> pl.Series:
    text = as_text(cells)
    return text if (text.str.len_bytes() <= longest).all() else only(text, text.str.len_chars() <= longest)


def read_ids(cells: pl.Series) -> pl.Series:
    ids = read_text(cells, limits.ID_CHARACTERS)
    return only(ids, ~ids.str.contains(_NO_ID))


def read_choice(cells: pl.Series, choices: Mapping[str, str]) -> pl.Series:
    """`choices` gives each value's other spellings, separated by commas."""
    text = as_text(cells)
    if text.is_in(list(choices)).all():
        return text
    spellings = {word: value for value, others in choices.items() for word in (value, *others.split(", "))}
    distinct = text.drop_nulls().unique()
    words = distinct.str.to_lowercase().str.replace_all(r"\b[\s-]+|_", " ")
    values = pl.Series([spellings.get(word) for word in words], dtype=pl.String)
    return text.replace_strict(distinct, values, default=None, return_dtype=pl.String)


def read_words(cells: pl.Series) -> pl.Series:
    if isinstance(cells.dtype, pl.List | pl.Array) and not cells.dtype.inner.is_nested():
        lists = cells.cast(WORDS)
    else:
        text = as_text(cells)
        if text.str.contains(r"^[\[{]").any():
            lists = pl.Series([cell and _items(cell) for cell in text], dtype=WORDS)
        else:
            lists = text.str.split(";")
    item = pl.element().str.strip_chars()
    lists = lists.list.eval(item.filter(item != ""))
    longest = lists.list.eval(pl.element().str.len_chars()).list.max().fill_null(0)
    return only(lists, (lists.list.len() <= limits.LIST_ITEMS) & (longest <= limits.TEXT_CHARACTERS))


def _items(cell: str) -> list[str | None] | None:
    """A list as JSON, pandas or PostgreSQL writes it, or else with semicolons."""
    if cell[0] == "{" and cell[-1] == "}":
        with suppress(csv.Error):
            return None if '":' in cell else list(next(csv.reader([cell[1:-1]], escapechar="\\"), []))
    items = _literal(cell) if cell[0] == "[" and cell[-1] == "]" else None
    if not isinstance(items, list):
        return list(cell.split(";"))
    return None if any(isinstance(item, list | dict) for item in items) else [as_cell(item) for item in items]


def _literal(cell: str) -> Any:
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(cell)
    with suppress(ValueError, TypeError, SyntaxError, MemoryError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # NumPy prints no commas, and Python would join its strings into one.
        return orjson.loads(orjson.dumps(ast.literal_eval(cell.replace("' '", "', '").replace("'\n '", "', '"))))
    return None
