"""Rows of different lengths in one flat array."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from uncrowd.arrays import Ints, Mask


@dataclass(frozen=True)
class Ragged:
    """Row i is values[starts[i]:starts[i + 1]]."""

    starts: Ints
    values: NDArray[Any]

    @classmethod
    def of_lengths(cls, lengths: Ints, values: NDArray[Any]) -> Self:
        starts = np.zeros(len(lengths) + 1, np.int64)
        np.add.accumulate(lengths, dtype=np.int64, out=starts[1:])
        return cls(starts, values)

    @classmethod
    def group(cls, owners: Ints, values: NDArray[Any], rows: int) -> Self:
        """Put each value in its owner's row, keeping their order."""
        return cls.of_lengths(np.bincount(owners, minlength=rows), values[np.argsort(owners, kind="stable")])

    @classmethod
    def single(cls, values: NDArray[Any]) -> Self:
        return cls(np.array([0, len(values)]), values)

    @classmethod
    def empty(cls, rows: int, dtype: DTypeLike) -> Self:
        return cls(np.zeros(rows + 1, np.int64), np.empty(0, dtype))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> NDArray[Any]:
        return self.values[self.starts[row] : self.starts[row + 1]]

    @property
    def lengths(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> Ints:
        """The row of each value."""
        return np.arange(len(self.starts) - 1).repeat(self.lengths)

    @property
    def places(self) -> Ints:
        """Each value's place in its row."""
        return np.arange(len(self.values)) - self.starts[:-1].repeat(self.lengths)

    def filled(self, rows: Ints) -> Mask:
        return self.starts[rows + 1] > self.starts[rows]

    def take(self, rows: Ints) -> Self:
        starts, places = self.spans(rows)
        return type(self)(starts, self.values[places])

    def spans(self, rows: Ints) -> tuple[Ints, Ints]:
        """The starts that these rows would have by themselves, and the places of their values."""
        ends = self.starts[rows + 1]
        lengths = ends - self.starts[rows]
        starts = self.of_lengths(lengths, self.values).starts
        return starts, (ends - starts[1:]).repeat(lengths) + np.arange(starts[-1])

    def extend(self, other: Self) -> Self:
        """These rows, then the other's."""
        starts = np.concatenate([self.starts[:-1], other.starts + len(self.values)])
        return type(self)(starts, np.concatenate([self.values, other.values]))

    def holds(self, items: NDArray[Any]) -> Mask:
        """(rows, w): whether each row has each of w items, shared (w,) or its own (rows, w)."""
        lengths = self.lengths
        items = np.broadcast_to(items, (len(self), items.shape[-1]))
        found = np.zeros(items.shape, bool)
        for place in range(lengths.max(initial=0)):
            rows = np.flatnonzero(lengths > place)
            found[rows] |= items[rows] == self.values[self.starts[rows] + place, None]
        return found

    def where(self, keep: Mask) -> Self:
        """The same rows, with only the values marked."""
        return type(self)(keep.nonzero()[0].searchsorted(self.starts), self.values[keep])
