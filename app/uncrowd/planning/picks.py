"""Gathering, from one block of scores, the jobs that could reach each seeker's list."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uncrowd.arrays import Floats, Ints, Keys, Mask
from uncrowd.market.jobs import Jobs
from uncrowd.planning.blocks import Block
from uncrowd.transport.listing import Rule, reference_depth
from uncrowd.transport.picking import best_columns

_LARGEST_GAIN = 1e30  # leaves float32 room to add prices


class Picks:
    """Columns of a block, in one pick after another. No job is picked twice for a seeker."""

    def __init__(self, block: Block, jobs: Jobs, rule: Rule) -> None:
        self.block, self._rule = block, rule
        self.job_keys, self._employers = jobs.keys[block.jobs], jobs.employers[block.jobs]
        self.scores = _in_float32(block, rule.k)
        self._picked = [np.empty((len(block.seekers), 0), np.int32)]
        self.unfinished = np.ones(len(block.seekers), bool)
        """The seekers who may have related jobs left."""

    @property
    def columns(self) -> Ints:
        """(seekers, width), padded at the end with -1."""
        return np.sort(np.hstack(self._picked), axis=1)[:, ::-1]

    def add(
        self,
        count: int,
        prices: Floats | None = None,
        weights: Floats | None = None,
        seekers: Mask | bool = True,
        scores: Floats | None = None,
    ) -> None:
        """The best `count` that are left; and more where so few employers share them that a list would be short."""
        scores = self.scores if scores is None else scores
        prices = None if prices is None else prices[self.block.jobs]

        def pick(rows: Mask, count: int, open_to: Mask | bool = True) -> Ints:
            some = slice(None) if rows.all() else rows
            columns = best_columns(
                scores[some],
                self.block.allowed[some] if open_to is True else self.block.allowed[some] & open_to,
                self.block.seeker_keys[some],
                self.job_keys,
                count,
                prices,
                0.0 if prices is None else self._rule.tie_scale,
                None if weights is None else weights[some],
            )
            picked = np.full((len(rows), columns.shape[1]), -1, np.int32)
            picked[some] = columns
            self._picked.append(picked)
            owners, places = np.nonzero(picked >= 0)
            self.block.allowed[owners, picked[owners, places]] = False
            return picked

        if not (rows := self.unfinished & seekers).any():
            return
        latest = picked = pick(rows, count)
        self.unfinished &= ~rows | ((picked >= 0).sum(axis=1) == count)
        rows &= self.unfinished
        while (
            self._rule.employer_limit
            and self._employers.any()
            and (rows := rows & self._too_few_employers(picked)).any()
        ):
            latest = pick(rows, self._rule.k, self._has_room(picked[rows]))
            picked, rows = np.hstack([picked, latest]), rows & (latest[:, -1] >= 0)

    def _too_few_employers(self, picked: Ints) -> Mask:
        limit, employers = self._rule.employer_limit, np.sort(self._employers_of(picked), axis=1)
        surplus = (employers[:, limit:] == employers[:, :-limit]) & (employers[:, limit:] != 0)
        return (picked >= 0).sum(axis=1) - surplus.sum(axis=1) < self._rule.k

    def _has_room(self, picked: Ints) -> Mask:
        """(seekers, jobs): whether the job's employer is still under the limit among those picked."""
        names, codes = np.unique(self._employers, return_inverse=True)
        counts = np.zeros((len(picked), len(names)), np.int32)
        np.add.at(counts, (np.arange(len(picked))[:, None], codes[picked]), self._employers_of(picked) != 0)
        return (counts < self._rule.employer_limit)[:, codes]

    def _employers_of(self, columns: Ints) -> Keys:
        return np.where(columns >= 0, self._employers[columns], np.uint64(0))


def take(table: NDArray[Any], columns: Ints, missing: float) -> NDArray[Any]:
    """Each row's own columns, with `missing` at a -1."""
    if not table.size:
        return np.full(columns.shape, missing, table.dtype)
    taken = np.take(table, columns + np.arange(len(columns))[:, None] * table.shape[1], mode="wrap")
    taken[columns < 0] = missing
    return taken


def padded(table: NDArray[Any], width: int, missing: float) -> NDArray[Any]:
    """With at least `width` columns."""
    if table.shape[1] >= width:
        return table
    return np.hstack([table, np.full((len(table), width - table.shape[1]), missing, table.dtype)])


def references(scores: Floats, k: int) -> Floats:
    """`listing.reference_score` of each row, leaving out what is not finite; 0 for a row with nothing else."""
    best = np.where(np.isfinite(scores), scores, -np.inf)
    if best.shape[1] > reference_depth(k):
        best = np.partition(best, -reference_depth(k), axis=1)[:, -reference_depth(k) :]
    return np.nan_to_num(np.where(best > -np.inf, best, np.inf).min(axis=1, initial=np.inf), posinf=0).astype(float)


def gains(scores: Floats, references: Floats) -> Floats:
    """Scores less their row's reference, in float32; -inf where there is no score."""
    with np.errstate(over="ignore"):
        gained = np.clip(scores - references[:, None].astype(scores.dtype), -_LARGEST_GAIN, _LARGEST_GAIN)
    return np.where(np.isfinite(scores), gained.astype(np.float32, copy=False), np.float32(-np.inf))


def _in_float32(block: Block, k: int) -> Floats:
    """Wider scores lose their reference first: near 1e6, float32 could not tell them apart."""
    if block.scores.dtype == np.float32:
        return block.scores
    return gains(block.scores, references(np.where(block.allowed, block.scores, np.nan), k))
