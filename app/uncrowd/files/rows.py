"""What every format gives: named columns, and batches of rows whose cells are not yet checked."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Self

import orjson
import polars as pl

from uncrowd.market.values import EXACT_INTEGERS

_ABSENT = object()


@dataclass(frozen=True)
class Rejection:
    """A row that cannot be used. Rows are numbered from 1, as a spreadsheet or an editor shows them."""

    row: int
    field: str | None
    message: str
    identity: tuple[str, ...] | None = None  # the record's id, or the scored pair, where that could be read
    column: str | None = None

    def __str__(self) -> str:
        place = f"column {self.column!r}" if self.column else self.field
        return f"row {self.row}, {place}: {self.message}" if place else f"row {self.row}: {self.message}"


@dataclass(frozen=True)
class FrameRows:
    """Rows that all have the same columns."""

    frame: pl.DataFrame
    numbers: pl.Series

    def cells(self, column: str) -> pl.Series:
        return self.frame[column]

    def supplied(self, column: str) -> pl.Series:
        return pl.repeat(True, len(self.numbers), eager=True)

    def nested(self, column: str) -> pl.Series:
        cells = self.frame[column]
        return cells.is_not_null() & cells.dtype.is_nested()

    def values(self, columns: Sequence[str]) -> list[dict[str, Any]]:
        chosen = pl.DataFrame([self.frame[column] for column in columns])
        return chosen.with_columns(pl.col(pl.String).str.strip_chars().replace("", None)).to_dicts()

    def filter(self, keep: pl.Series) -> Self:
        return replace(self, frame=self.frame.filter(keep), numbers=self.numbers.filter(keep))


@dataclass(frozen=True)
class ObjectRows:
    """JSON objects, each with keys of its own. The column `a.b` is the key `b` of the object under `a`."""

    objects: list[dict[str, Any]]
    numbers: pl.Series

    def cells(self, column: str) -> pl.Series:
        return pl.Series(column, [as_cell(value) for value in self._column(column)], pl.String)

    def supplied(self, column: str) -> pl.Series:
        return pl.Series([value is not _ABSENT for value in self._column(column)], dtype=pl.Boolean)

    def nested(self, column: str) -> pl.Series:
        return pl.Series([type(value) in (dict, list) for value in self._column(column)], dtype=pl.Boolean)

    def values(self, columns: Sequence[str]) -> list[dict[str, Any]]:
        return [
            {name: value for name, value in zip(columns, row, strict=True) if value is not _ABSENT}
            for row in zip(*map(self._column, columns), strict=True)
        ]

    def filter(self, keep: pl.Series) -> Self:
        return replace(self, objects=list(compress(self.objects, keep)), numbers=self.numbers.filter(keep))

    def _column(self, column: str) -> list[Any]:
        outer, dot, inner = column.partition(".")
        if not dot:
            return [row.get(column, _ABSENT) for row in self.objects]
        return [
            row[outer].get(inner, _ABSENT) if type(row.get(outer)) is dict else row.get(column, _ABSENT)
            for row in self.objects
        ]


Rows = FrameRows | ObjectRows


@dataclass(frozen=True)
class RawBatch:
    rows: Rows
    fraction_read: float
    broken: list[tuple[Rejection, str]] = field(default_factory=list)  # rows that have no cells, with their text


@dataclass(frozen=True)
class RawTable:
    format: str
    columns: list[str]
    batches: Callable[[], Iterator[RawBatch]]  # each call starts again from the first row
    inner_columns: frozenset[str] = frozenset()  # the `a.b` among the columns
    object_columns: frozenset[str] = frozenset()  # those that only ever hold objects
    all_text: bool = False  # numbers were written for people, so a point may group thousands


def as_cell(value: Any) -> str | None:
    """A JSON value as a flat file would hold it."""
    if type(value) is str:
        return value
    if value is None or value is _ABSENT:
        return None
    if type(value) is float and value.is_integer() and abs(value) < EXACT_INTEGERS:
        value = int(value)
    return orjson.dumps(value, default=str).decode()
