"""Sparse rows inside kernels. Sums by column go in a hash table, whose size follows the entries and not the width."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from uncrowd.arrays import Floats, Ints
from uncrowd.compiled import AHEAD, kernel, plain, prefetch, rising_order, step

FREE, PAST_ALL = -1, 2**31


class Rows(NamedTuple):
    """A CSR matrix, in the one form that kernels take."""

    starts: Ints
    columns: Ints
    values: Floats

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> Self:
        return cls(plain(matrix.indptr, np.int32), plain(matrix.indices, np.int32), plain(matrix.data, np.float32))


@kernel
def new_table(entries: int) -> Ints:
    """The column in each slot. Most stay free, so that a search seldom tries a second."""
    size = 64
    while size < 4 * entries + min(16 * entries, 2048):
        size *= 2
    return np.full(size, FREE, np.int32)


@step
def slot_of(table: Ints, column: int) -> np.uint32:
    """The column's slot, or the free one that it would take."""
    last = np.uint32(len(table) - 1)
    slot = np.uint32((np.uint32(column) * np.uint32(40503) >> 4) & last)
    while table[slot] != FREE and table[slot] != column:
        slot = np.uint32((slot + 1) & last)
    return slot


@kernel
def new_rows(count: int, entries: int) -> Rows:
    """With room for so many entries. Fill it row by row, and give it to `filled`."""
    return Rows(np.zeros(count + 1, np.int32), np.empty(entries, np.int32), np.empty(entries, np.float32))


@kernel
def filled(rows: Rows) -> Rows:
    return Rows(rows.starts, rows.columns[: rows.starts[-1]], rows.values[: rows.starts[-1]])


@kernel
def merged(left: Rows, right: Rows) -> Rows:
    total, end = new_rows(len(left.starts) - 1, len(left.values) + len(right.values)), 0
    for row in range(1, len(left.starts)):
        one, other = left.starts[row - 1], right.starts[row - 1]
        while one < left.starts[row] or other < right.starts[row]:
            own = left.columns[one] if one < left.starts[row] else PAST_ALL
            theirs = right.columns[other] if other < right.starts[row] else PAST_ALL
            total.columns[end], total.values[end] = min(own, theirs), 0
            if own <= theirs:
                total.values[end], one = left.values[one], one + 1
            if theirs <= own:
                total.values[end], other = total.values[end] + right.values[other], other + 1
            end += 1
        total.starts[row] = end
    return filled(total)


@step
def entries_met(columns: Ints, right: Rows) -> int:
    entries = 0
    for taken in columns:
        entries += right.starts[taken + 1] - right.starts[taken]
    return entries


@kernel
def row_product(left: Rows, row: int, right: Rows) -> tuple[Ints, Floats]:
    """One row of left @ right, as a table and the sum in each slot."""
    table = new_table(entries_met(left.columns[left.starts[row] : left.starts[row + 1]], right))
    sums = np.zeros(len(table), np.float32)
    for at in range(left.starts[row], left.starts[row + 1]):
        for entry in range(right.starts[left.columns[at]], right.starts[left.columns[at] + 1]):
            slot = slot_of(table, right.columns[entry])
            table[slot] = right.columns[entry]
            sums[slot] += left.values[at] * right.values[entry]
    return table, sums


@kernel
def largest_of_product(left: Rows, right: Rows, count: int) -> Rows:
    """Each row's `count` largest values of left @ right. Of equal ones, the earlier columns are kept."""
    rows = len(left.starts) - 1
    product = new_rows(rows, min(entries_met(left.columns, right), count * rows))
    for row in range(rows):
        table, sums = row_product(left, row, right)
        slots = np.nonzero(sums)[0]
        slots = slots[rising_order(table[slots].astype(np.float64))]
        end = product.starts[row]
        for place in rising_order(-sums[slots].astype(np.float64))[:count]:
            product.columns[end], product.values[end] = table[slots[place]], sums[slots[place]]
            end += 1
        product.starts[row + 1] = end
    return filled(product)


class Lookup(NamedTuple):
    """Some sparse rows side by side, by column. No two columns share a slot."""

    slots: Ints  # by a column's last bits
    columns: Ints
    values: Floats  # (columns, rows). The first are zeros, for any column that the rows lack


@kernel
def new_lookup(rows: tuple[Rows, ...], weights: tuple[np.float32, ...]) -> Lookup:
    entries = 1
    for row in rows:
        entries += len(row.columns)
    size, clashes = 1024, True
    while clashes:
        size, clashes, used = 2 * size, False, 0
        slots, columns = np.zeros(size, np.uint32), np.full(entries, FREE, np.int32)
        values = np.zeros((entries, len(rows)), np.float32)
        for place, row in enumerate(rows):
            for at, column in enumerate(row.columns):
                if not slots[column & (size - 1)]:
                    used += 1
                    slots[column & (size - 1)], columns[used] = used, column
                slot = slots[column & (size - 1)]
                values[slot, place] = weights[place] * row.values[at]
                clashes |= columns[slot] != column
    return Lookup(slots, columns, values)


@kernel
def products(lookup: Lookup, matrix: Rows, rows: Ints) -> Floats:
    """(the lookup's rows, these rows). Few entries match, so those are first picked out without a branch."""
    sums, last = np.zeros((lookup.values.shape[1], len(rows)), np.float32), np.uint32(len(lookup.slots) - 1)
    longest = 0
    for row in rows:
        longest = max(longest, matrix.starts[row + 1] - matrix.starts[row])
    matches = np.empty(longest, np.uint32)
    for place in range(len(rows) if longest else 0):
        soon, count = rows[min(place + AHEAD, len(rows) - 1)], np.uint64(0)
        prefetch(matrix.columns, matrix.starts[soon], matrix.starts[soon + 1])
        prefetch(matrix.values, matrix.starts[soon], matrix.starts[soon] + 1)
        for at in range(np.uint64(matrix.starts[rows[place]]), np.uint64(matrix.starts[rows[place] + 1])):
            matches[count] = at
            count += np.uint64(lookup.slots[np.uint32(matrix.columns[at]) & last] != 0)
        for match in range(count):
            column = matrix.columns[matches[match]]
            slot = lookup.slots[np.uint32(column) & last]
            value = matrix.values[matches[match]] * (lookup.columns[slot] == column)
            for part in range(len(sums)):
                sums[part, place] += lookup.values[slot, part] * value
    return sums
