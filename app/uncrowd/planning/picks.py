"""Gathering, from one block of scores, the jobs that could reach each seeker's list."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from uncrowd.arrays import Floats, Ints, Keys, Mask
from uncrowd.market.jobs import Jobs
from uncrowd.planning.blocks import Block
from uncrowd.transport.listing import Rule, reference_depth
from uncrowd.transport.picking import pick_best, take

_LARGEST_GAIN = 1e30  # leaves float32 room to add prices


class Picks:
    """Columns of a block, in one pick after another. No job is picked twice for a seeker."""

    def __init__(self, block: Block, jobs: Jobs, rule: Rule) -> None:
        self.block, self._rule = block, rule
        self.job_keys, self._employers = jobs.keys[block.jobs], jobs.employers[block.jobs]
        self.scores = _in_float32(block, rule.k)
        self.left = np.require(block.allowed, requirements="CW")
        self.unfinished = np.ones(len(block.seekers), bool)  # the seekers who may have related jobs left
        self._picked = np.empty((len(block.seekers), 0), np.int32)
        self._ragged = False

    @property
    def columns(self) -> Ints:
        """(seekers, width), padded at the end with -1."""
        return -np.sort(-self._picked, axis=1) if self._ragged else self._picked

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
        # The least score picked so far is taken off first, or float32 could round a small price away.
        anchors = take(scores, self._picked, np.inf).min(axis=1, initial=np.inf)
        anchors[anchors == np.inf] = 0

        def pick(seekers: Mask, count: int, allowed: Mask) -> Ints:
            picked = pick_best(
                *(scores, allowed, seekers, self.block.seeker_keys, self.job_keys, count),
                references=anchors,
                prices=np.zeros(len(self.job_keys)) if prices is None else prices[self.block.jobs],
                weights=np.ones(len(scores)) if weights is None else weights,
                tie_scale=0.0 if prices is None else self._rule.tie_scale,
            )
            self._ragged |= bool((self._picked[:, -1:] < 0)[(picked[:, :1] >= 0).any(axis=1)].any())
            self._picked = np.hstack([self._picked, picked])
            return picked

        if not (rows := self.unfinished & seekers).any():
            return
        picked = pick(rows, count, self.left)
        self.unfinished &= ~rows | (picked[:, count - 1 :] >= 0).any(axis=1)
        rows &= self.unfinished & bool(self._rule.employer_limit and self._employers.any())
        while rows.any() and (rows := rows & self._too_few_employers(picked)).any():
            more = pick(rows, self._rule.k, self.left & self._has_room(picked))
            self.left[np.nonzero(more >= 0)[0], more[more >= 0]] = False
            picked, rows = np.hstack([picked, more]), rows & (more[:, -1] >= 0)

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


def padded(table: NDArray[Any], width: int, missing: float) -> NDArray[Any]:
    """With at least `width` columns."""
    if table.shape[1] >= width:
        return table
    return np.hstack([table, np.full((len(table), width - table.shape[1]), missing, table.dtype)])


def references(scores: Floats, k: int) -> Floats:
    """`listing.reference_score` of each row, leaving out NaN and -inf; 0 for a row with nothing else."""
    if not scores.size:
        return np.zeros(len(scores))
    rising = np.sort(np.fmax(scores, -np.inf), axis=1)
    counted = (rising[:, -reference_depth(k) :] > -np.inf).sum(axis=1)
    return np.where(counted > 0, rising[np.arange(len(rising)), -counted], 0).astype(float)


def gains(scores: Floats, references: Floats) -> Floats:
    """Scores less their row's reference, in float32; -inf where there is no score."""
    with np.errstate(over="ignore"):
        gained = np.clip(scores - references[:, None].astype(scores.dtype), -_LARGEST_GAIN, _LARGEST_GAIN)
    return np.where(scores > -np.inf, gained.astype(np.float32, copy=False), np.float32(-np.inf))


def _in_float32(block: Block, k: int) -> Floats:
    """Wider scores lose their reference first: near 1e6, float32 could not tell them apart."""
    if block.scores.dtype == np.float32:
        return block.scores
    return gains(block.scores, references(np.where(block.allowed, block.scores, np.nan), k))
