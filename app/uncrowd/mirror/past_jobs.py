"""Jobs that have left the table. They are read when a seeker's events name them, and little is kept of each."""

import asyncio
import weakref
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from uncrowd.arrays import Floats, Ints, Keys
from uncrowd.market.jobs import Jobs
from uncrowd.market.ragged import Ragged
from uncrowd.market.seekers import Seekers, of_type
from uncrowd.mirror.patched import EncodedJobs
from uncrowd.scoring.events.history import EVENT_WEIGHTS
from uncrowd.scoring.scorer import Encoding, Scorer
from uncrowd.store.connection import batched

PAGE = 1000
KEPT_ENCODINGS = 20_000
# A checksum of 0 stands for a job that is yet to be read.
_KNOWN = np.dtype([("ad", "u8"), ("pay", "f4", 2), ("checksum", "u4")])


@dataclass(frozen=True, eq=False)
class JobRows:
    jobs: Jobs
    numbers: Ints
    checksums: Ints  # of the whole row; never 0


@dataclass(frozen=True)
class _Encoded:
    """Of two rows with one number, the later holds."""

    numbers: Ints
    checksums: Ints
    encoding: Encoding

    @classmethod
    def of(cls, table: JobRows, scorer: Scorer) -> Self:
        return cls(table.numbers, table.checksums, scorer.encode_jobs(table.jobs))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        numbers, checksums = np.concatenate([p.numbers for p in parts]), np.concatenate([p.checksums for p in parts])
        return cls(numbers, checksums, parts[0].encoding.extend(*(part.encoding for part in parts[1:])))

    def rows(self, numbers: Ints) -> Ints:
        """Any row, for a number that has none."""
        return self._order[np.searchsorted(self.numbers, numbers, "right", self._order) - 1]

    def take(self, rows: Ints) -> Self:
        return type(self)(self.numbers[rows], self.checksums[rows], self.encoding.take(rows))

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.numbers, kind="stable")


class PastJobs:
    def __init__(self, read: Callable[[Sequence[int]], Awaitable[JobRows]]) -> None:
        """`read` gives a row for each number."""
        self._read_table = read
        self._known = np.zeros(1, _KNOWN)  # by number
        self._changes = np.zeros(1, np.uint8)  # likewise, so that a read can tell that it was overtaken
        self._encoded: list[tuple[weakref.ref[Scorer], _Encoded]] = []  # it keeps no old plan's scorer alive

    def forget(self, numbers: Ints) -> None:
        """These jobs are new, or have changed."""
        if (needed := numbers.max(initial=0) + 1) > len(self._known):
            self._known, self._changes = (_grown(each, needed + needed // 8) for each in (self._known, self._changes))
        self._known[numbers] = 0
        self._changes[numbers] += 1

    async def ads(self, numbers: Ints) -> tuple[Keys, Floats]:
        """What each job has in common with its copies, and its range of pay."""
        numbers = np.where(numbers < len(self._known), numbers, 0)  # a cursor can hold any number
        known = self._known[numbers]
        if (unread := (known["checksum"] == 0) & (numbers > 0)).any():
            wanted, places = np.unique(numbers[unread], return_inverse=True)
            ads, pay = [], []
            for page in batched(wanted.tolist(), PAGE):
                jobs = (await self._read(page)).jobs
                ads.append(jobs.ads)
                pay.append(jobs.pay_ranges)
            known["ad"][unread], known["pay"][unread] = np.concatenate(ads)[places], np.concatenate(pay)[places]
        return known["ad"], known["pay"]

    async def histories(self, seekers: Seekers, scorer: Scorer, jobs: EncodedJobs) -> tuple[Seekers, Encoding]:
        """What `encode_seekers` needs, for seekers whose events and scores name past jobs by negative rows."""
        events, scores = seekers.events, seekers.scores
        event_rows, score_rows = events.values["job"], scores.values["job"]
        if not (_has_negative(event_rows) or _has_negative(score_rows)):
            if isinstance(jobs, Encoding):
                return seekers, jobs
            if jobs.are_in_place(event_rows) and jobs.are_in_place(score_rows):
                return seekers, jobs.old
        wanted = event_rows[of_type(events, EVENT_WEIGHTS) & ("events" in scorer.reads)]
        # One score is enough to tell a seeker whose jobs have all closed from one who has no scores.
        scores = scores.where(((score_rows >= 0) | (scores.places == 0)) & ("scores" in scorer.reads))
        named = np.union1d(wanted, scores.values["job"])
        encoded = jobs.take(named[named >= 0] if len(named) else np.arange(min(len(jobs), 1)))
        if (named < 0).any():
            encoded = (await self._encode(scorer, -named[named < 0])).extend(encoded)

        def among_named(pairs: Ragged) -> Ragged:
            pairs = pairs.where(np.isin(pairs.values["job"], named))
            pairs.values["job"] = np.searchsorted(named, pairs.values["job"])
            return pairs

        return seekers.but(events=among_named(events), scores=among_named(scores)), encoded

    async def _encode(self, scorer: Scorer, numbers: Ints) -> Encoding:
        parts, lacking = [encoded for owner, encoded in self._encoded if owner() is scorer], numbers
        for kept in parts:
            rows = kept.rows(numbers)
            current = (kept.numbers[rows] == numbers) & (kept.checksums[rows] == self._known["checksum"][numbers])
            if current.all():
                return kept.encoding.take(rows)
            lacking = numbers[~current]
        for page in batched(lacking.tolist(), PAGE):
            parts.append(await asyncio.to_thread(_Encoded.of, await self._read(page), scorer))
        whole = kept = await asyncio.to_thread(_Encoded.joined, parts)
        if len(whole.numbers) > KEPT_ENCODINGS:
            kept = whole.take(np.arange(-KEPT_ENCODINGS // 2, 0))
        others = [(owner, encoded) for owner, encoded in self._encoded if owner() is not None and owner() is not scorer]
        self._encoded = [*others, (weakref.ref(scorer), kept)]
        return whole.encoding.take(whole.rows(numbers))

    async def _read(self, numbers: Sequence[int]) -> JobRows:
        before = self._changes[numbers]
        table = await self._read_table(numbers)
        still = before == self._changes[numbers]
        self._known["ad"][table.numbers[still]] = table.jobs.ads[still]
        self._known["pay"][table.numbers[still]] = table.jobs.pay_ranges[still]
        self._known["checksum"][table.numbers[still]] = table.checksums[still]
        return table


def _has_negative(rows: Ints) -> bool:
    return len(rows) > 0 and rows[rows.argmin()] < 0


def _grown(array: np.ndarray, length: int) -> np.ndarray:
    grown = np.zeros(length, array.dtype)
    grown[: len(array)] = array
    return grown
