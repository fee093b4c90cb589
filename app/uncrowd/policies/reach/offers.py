"""Reserving slots for the jobs that prices alone leave unseen, among the seekers who lose least by it.

A reserved job takes the last unreserved place of a list. Its cost is the share of that seeker's relevance given up.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from uncrowd.arrays import Floats, Ints, Keys, Mask
from uncrowd.compiled import kernel, plain, step
from uncrowd.ranking.compiled import pair_draw, sort_key

LEAST_SLOTS_PER_JOB = 2
"""With fewer slots than this for each job, showing them all would crowd out what the seekers came for."""

_NO_OFFER = np.iinfo(np.int64).max


def owed_slots(openings: Ints, slots: int, min_load: float | None) -> Ints:
    if min_load is None:
        return (openings > 0) * int(slots >= LEAST_SLOTS_PER_JOB * np.count_nonzero(openings))
    return np.ceil(min_load * openings * slots / max(openings.sum(), 1) * (1 + 1e-12)).astype(np.int64)


@dataclass(frozen=True)
class Terms:
    """On what terms each seeker would give up a place."""

    cutoffs: Floats  # the score of the job in that place
    relevance: Floats  # of their greedy list, and above 0
    room: Floats  # how much more they may lose; below 0 if they cannot give up a place


@dataclass(frozen=True)
class Offers:
    """The cheapest seekers for each job. Job j's are at starts[j]:starts[j + 1], the cheapest first."""

    starts: Ints
    keys: Ints
    seekers: Ints
    scores: Floats
    # (jobs,) the cost that a new offer must not exceed. Any shard's is a bound for all, so those on threads share it:
    # otherwise each would fill its offers from nothing, and the work would grow with shards times jobs.
    dearest: Floats

    @classmethod
    def wanted(cls, counts: Ints, dearest: Floats) -> Self:
        starts, total = np.concatenate(([0], np.cumsum(counts))), counts.sum()
        return cls(starts, np.full(total, _NO_OFFER), np.full(total, -1, np.int32), np.zeros(total), dearest)

    def merge(self, other: Self) -> Self:
        """In place."""
        _merge(
            self.starts,
            self.keys,
            self.seekers,
            self.scores,
            plain(self.dearest),
            other.keys,
            other.seekers,
            other.scores,
        )
        return self

    def consider(
        self, scores: Floats, allowed: Mask, seekers: Ints, seeker_keys: Keys, jobs: Ints, job_keys: Keys, terms: Terms
    ) -> None:
        """Take in one block of scores."""
        dearest = self.dearest[jobs]
        _consider(
            plain(scores),
            plain(allowed),
            terms.cutoffs[seekers].astype(scores.dtype),
            (1 / terms.relevance[seekers]).astype(scores.dtype),
            terms.room[seekers].astype(np.float32),
            seekers,
            seeker_keys,
            job_keys[jobs],
            self.starts[jobs],
            self.starts[jobs + 1],
            dearest,
            self.keys,
            self.seekers,
            self.scores,
        )
        self.dearest[jobs] = np.minimum(self.dearest[jobs], dearest)

    def hardest_first(self) -> Ints:
        """The jobs with an offer. Those whose best offer is dear go first, since they have the fewest choices."""
        jobs = np.flatnonzero(np.diff(self.starts))
        jobs = jobs[self.seekers[self.starts[jobs]] >= 0]
        return jobs[np.argsort(self.keys[self.starts[jobs]])[::-1]]

    def exhaustive(self) -> Mask:
        """The jobs that had fewer offers than were wanted, so that asking again would bring no other."""
        return (np.diff(self.starts) > 0) & (np.append(self.seekers, 0)[self.starts[1:] - 1] < 0)


@dataclass(frozen=True)
class Reservations:
    """Every seeker's list while slots are reserved in it. `accept` writes to the arrays."""

    jobs: Ints  # (seekers, depth)
    scores: Floats
    last_free: Ints  # (seekers,) the last place that is not reserved
    relevance: Floats
    room: Floats
    loads: Ints  # (jobs,)
    owed: Ints
    employers: Keys
    copies: Ints
    k: int
    employer_limit: int

    def terms(self) -> Terms:
        seekers = np.arange(len(self.jobs))
        leaving, cutoffs = self.jobs[seekers, self.last_free], self.scores[seekers, self.last_free]
        willing = (self.last_free >= 0) & ~np.isnan(cutoffs) & (self.loads[leaving] > self.owed[leaving])
        return Terms(cutoffs, self.relevance, np.where(willing, self.room, -1))

    def accept(self, offers: Offers) -> None:
        _accept(
            offers.hardest_first(),
            offers.starts,
            offers.seekers,
            offers.scores,
            self.jobs,
            self.scores,
            self.last_free,
            self.relevance,
            self.room,
            self.loads,
            self.owed,
            self.employers,
            self.copies,
            self.k,
            self.employer_limit,
        )


@kernel
def _consider(
    scores: Floats,
    allowed: Mask,
    cutoffs: Floats,
    rates: Floats,
    room: Floats,
    seekers: Ints,
    seeker_keys: Keys,
    job_keys: Keys,
    starts: Ints,
    ends: Ints,
    dearest: Floats,
    keys: Ints,
    offering: Ints,
    offered: Floats,
) -> None:
    # Few pairs pass, so mark them in one vectorised loop and then skip the rest eight at a time.
    words = np.zeros(-(-len(job_keys) // 8), np.uint64)
    passes = words.view(np.bool_)
    for seeker in range(len(scores)):
        row, open_to, cutoff, rate, most = scores[seeker], allowed[seeker], cutoffs[seeker], rates[seeker], room[seeker]
        if most < 0:
            continue
        for job in range(len(row)):
            cost = np.float32((cutoff - row[job]) * rate)
            passes[job] = open_to[job] & (cost <= most) & (cost <= dearest[job])
        for word in range(len(words)):
            for job in range(8 * word, 8 * word + 8 * (words[word] != 0)):
                if passes[job]:
                    cost = max(np.float32((cutoff - row[job]) * rate), np.float32(0))
                    key = sort_key(cost, pair_draw(seeker_keys[seeker], job_keys[job]))
                    _insert(keys, offering, offered, starts[job], ends[job], key, seekers[seeker], row[job])
                    _lower(dearest, job, keys[ends[job] - 1])


@step
def _lower(dearest: Floats, job: int, last_key: np.int64) -> None:
    if last_key != _NO_OFFER:
        dearest[job] = min(dearest[job], np.int32(last_key >> 32).view(np.float32))


@step
def _insert(
    keys: Ints, seekers: Ints, scores: Floats, start: int, end: int, key: np.int64, seeker: int, score: float
) -> None:
    place = end - 1
    if key < keys[place]:
        while place > start and keys[place - 1] > key:
            keys[place], seekers[place], scores[place] = keys[place - 1], seekers[place - 1], scores[place - 1]
            place -= 1
        keys[place], seekers[place], scores[place] = key, seeker, score


@kernel
def _merge(
    starts: Ints,
    keys: Ints,
    seekers: Ints,
    scores: Floats,
    dearest: Floats,
    more_keys: Ints,
    more_seekers: Ints,
    more_scores: Floats,
) -> None:
    for job in range(len(starts) - 1):
        for at in range(starts[job], starts[job + 1]):
            _insert(
                keys, seekers, scores, starts[job], starts[job + 1], more_keys[at], more_seekers[at], more_scores[at]
            )
            _lower(dearest, job, keys[starts[job + 1] - 1])


@kernel
def _accept(
    order: Ints,
    starts: Ints,
    offering: Ints,
    offered: Floats,
    jobs: Ints,
    scores: Floats,
    last_free: Ints,
    relevance: Floats,
    room: Floats,
    loads: Ints,
    owed: Ints,
    employers: Keys,
    copies: Ints,
    k: int,
    limit: int,
) -> None:
    for job in order:
        for at in range(starts[job], starts[job + 1]):
            seeker = offering[at]
            if seeker < 0 or loads[job] >= owed[job]:
                break
            row, place = jobs[seeker], last_free[seeker]
            # Earlier reservations may have changed the seeker's terms since the offer.
            cost = (scores[seeker, place] - offered[at]) / relevance[seeker]
            if place < 0 or not cost <= room[seeker] or loads[row[place]] <= owed[row[place]]:
                continue
            if _fits(row[:k], place, job, employers, copies, limit):
                loads[row[place]] -= 1
                loads[job] += 1
                room[seeker] -= cost
                last_free[seeker] -= 1
                _displace(row, scores[seeker], place, k, job, offered[at])


@step
def _fits(listed: Ints, leaving: int, job: int, employers: Keys, copies: Ints, limit: int) -> bool:
    rivals = 0
    for place in range(len(listed)):
        stays = place != leaving and listed[place] >= 0
        if listed[place] == job or (stays and copies[job] and copies[listed[place]] == copies[job]):
            return False
        rivals += stays and employers[listed[place]] == employers[job]
    return rivals < limit or not limit or not employers[job]


@step
def _displace(row: Ints, scores: Floats, place: int, k: int, job: int, score: float) -> None:
    """Put the job in that place, and the one that was there first in line after the list."""
    row[place], scores[place], moving, its_score = job, score, row[place], scores[place]
    for later in range(k, len(row)):
        row[later], scores[later], moving, its_score = moving, its_score, row[later], scores[later]
        if moving == job:
            break
