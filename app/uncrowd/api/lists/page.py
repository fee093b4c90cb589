"""One seeker's jobs in order, and the page that is cut from them."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from uncrowd.arrays import Floats, Ints, Mask
from uncrowd.market.jobs import Jobs
from uncrowd.ranking.rule import diversify, repeats


@dataclass(slots=True)
class RankedRows:
    rows: Ints  # of the job table, best first
    scores: Floats  # NaN where the job is unrelated, and only fills the list

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, places: Ints | Mask | slice) -> Self:
        return type(self)(self.rows[places], self.scores[places])

    @property
    def related(self) -> Self:
        return self[~np.isnan(self.scores)]

    def without(self, rows: Ints) -> Self:
        if not len(rows):
            return self
        unwanted = set(rows.tolist())  # at these lengths, several times as fast as np.isin
        kept = [row not in unwanted for row in self.rows.tolist()]
        return self if all(kept) else self[np.array(kept)]

    def followed_by(self, other: Self) -> Self:
        if not len(self.rows):
            return other
        other = other.without(self.rows)
        return type(self)(np.concatenate([self.rows, other.rows]), np.concatenate([self.scores, other.scores]))


@dataclass(slots=True)
class ListPage:
    jobs: RankedRows
    has_more: bool
    within_limits: bool

    @property
    def settled(self) -> bool:
        """Whether a deeper ranking would give the same page."""
        return self.has_more and self.within_limits


def cut_page(ranked: RankedRows, size: int, jobs: Jobs, limit: int, shown: Ints, left_out: Ints) -> ListPage:
    """The next `size` jobs. The employer limit counts the pages already `shown`, so page sizes do not alter the list.

    A copy of a job that the request has `left_out`, as shown before, is a repeat too.
    """
    first = ranked[:size]
    if not any(jobs.copies.groups[first.rows].tolist()) and _within_limit(first.rows, shown, jobs, limit):
        return ListPage(first, len(ranked) > size, within_limits=True)
    repeated = repeats(jobs.copies.groups[np.concatenate([left_out, ranked.rows])])[len(left_out) :]

    def page_of(places: Ints | slice) -> ListPage:
        page = ranked[places]
        varied = not repeated[places].any() and _within_limit(page.rows, shown, jobs, limit)
        return ListPage(page, len(ranked) > size, varied)

    if (page := page_of(slice(size))).within_limits:
        return page
    places, unrelated = np.empty(0, int), np.isnan(ranked.scores)
    for part in np.flatnonzero(~unrelated), np.flatnonzero(unrelated):
        settled, places = len(shown) + len(places), np.concatenate([places, part])
        employers = jobs.employers[np.concatenate([shown, ranked.rows[places]])]
        flags = np.concatenate([np.zeros(len(shown), bool), repeated[places]])
        places = places[diversify(employers, flags, limit, len(shown) + size, settled)[len(shown) :] - len(shown)]
    return page_of(places[:size])


def _within_limit(page: Ints, shown: Ints, jobs: Jobs, limit: int) -> bool:
    named = [employer for employer in jobs.employers[page].tolist() if employer]
    if not limit or (not len(shown) and len(named) - len(set(named)) < limit):
        return True
    counts = Counter(named + jobs.employers[shown].tolist())
    return all(counts[employer] <= limit for employer in named)
