"""Scoring one seeker now, and ranking by the plan's prices."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from uncrowd.api.lists.page import RankedRows
from uncrowd.arrays import NO_ROWS, Floats, Ints, distinct
from uncrowd.market.eligibility import eligible_rows
from uncrowd.market.jobs import Jobs
from uncrowd.market.ragged import Ragged
from uncrowd.market.seekers import IMPRESSION, Seekers
from uncrowd.mirror.job_index import PricedIndex, Search
from uncrowd.mirror.patched import EncodedJobs, score_one
from uncrowd.ranking.one_list import JobColumns, rank_related
from uncrowd.ranking.rule import EligibleJobs, Rule
from uncrowd.retrieval.cells import widening
from uncrowd.scoring.scorer import BoundScorer, Evidence, Scorer

DEEPER = 8
NO_SCORES = np.empty(0)


@dataclass(slots=True)
class LiveScores:
    """One seeker against the jobs that they may be shown: all of them or, in a large market, their candidates."""

    jobs: Jobs
    seeker: Seekers
    key: int  # draws the seeker's ties
    priced: bool  # whether the plan's prices are in this scorer's units
    _bound: BoundScorer
    _encoded: EncodedJobs
    _candidates: Search | None
    rows: Ints  # rising
    scores: Floats
    breadth: int | None = None  # of the search; None where no eligible job was left out

    @classmethod
    def of(
        cls,
        jobs: Jobs,
        seeker: Seekers,
        bound: BoundScorer,
        encoded: EncodedJobs,
        among: PricedIndex | Ints | None,
        priced: bool = True,
    ) -> Self:
        """Against an index's candidates, some rising rows, or every job."""
        live = cls(jobs, seeker, int(seeker.keys[0]), priced, bound, encoded, None, NO_ROWS, NO_SCORES)
        if isinstance(among, np.ndarray):
            return live._score(live._eligible(among))
        live._candidates = among.search(seeker, bound, encoded) if among else None
        return live._search(among.breadth if among else 0)

    def _search(self, breadth: int) -> Self:
        """In place. Limits that rule out most candidates widen it."""
        while self._candidates and breadth <= len(self.jobs) / 3:
            rows, unfinished = self._candidates(breadth)
            rows = self._eligible(rows)
            again, wider = widening(breadth, unfinished, len(rows))
            if not again:
                self.breadth = breadth if unfinished else None
                return self._score(rows)
            breadth = wider
        self.breadth = None
        return self._score(self._eligible(np.arange(len(self.jobs))))

    def _eligible(self, rows: Ints) -> Ints:
        return eligible_rows(self.seeker, self.jobs, rows, time.time())

    def _score(self, rows: Ints) -> Self:
        """In place. It keeps those of these eligible rows that the scorer does not forbid."""
        self.rows, self.scores = rows, score_one(self._bound, self._encoded, rows) if len(rows) else NO_SCORES
        if self._bound.forbids and (forbidden := self.scores == -np.inf).any():
            self.rows, self.scores = rows[~forbidden], self.scores[~forbidden]
        return self

    @property
    def scorer(self) -> Scorer:
        return self._bound.scorer

    @property
    def events(self) -> Ragged:
        return self.seeker.events

    @property
    def has_related(self) -> bool:
        return any(map(math.isfinite, self.scores.data))

    def related_but(self, row: int) -> Self:
        kept = ~np.isnan(self.scores) & (self.rows != row)
        return replace(self, rows=self.rows[kept], scores=self.scores[kept])

    def candidates(self, rule: Rule, prices: Floats) -> EligibleJobs:
        columns: tuple[Any, ...] = *self._columns(prices), self.jobs.openings
        return EligibleJobs(self._tired(rule), *(column[self.rows] for column in columns))

    def _columns(self, prices: Floats) -> JobColumns:
        return JobColumns(prices, self.jobs.keys, self.jobs.employers, self.jobs.copies.groups)

    def _tired(self, rule: Rule) -> Floats:
        """The scores, less the fatigue."""
        if rule.fatigue and IMPRESSION in self.events.values["type"].tobytes():
            return self.scores - rule.fatigue.of(self.events, self.rows[None])[0]
        return self.scores

    def rank(self, rule: Rule, prices: Floats, depth: int, reserved: Ints = NO_ROWS) -> RankedRows:
        rows = self.rows
        places = np.searchsorted(rows, reserved[np.isin(reserved, rows)]).tolist() if len(reserved) else []
        if rule.costs:
            order = rule.rank(self.key, self.candidates(rule, prices), depth, places).order
        else:
            order = rank_related(rule, self.key, self._tired(rule), rows, self._columns(prices), depth)
            if places or len(order) < depth:
                order = rule.completed(order, self.key, self.candidates(rule, prices), depth, places)
        return RankedRows(rows[order], self.scores[order])

    def rankings(self, rule: Rule, prices: Floats, depth: int, reserved: Ints = NO_ROWS) -> Iterator[RankedRows]:
        """Ever deeper ones, for as long as a page is not settled. The last is of every eligible job."""
        live = self
        while live.breadth:
            if 2 * depth > live.breadth:  # that deep, too many better jobs lie outside the cells
                live = replace(self)._search(2 * depth)
            else:
                yield live.including(reserved).rank(rule, prices, depth, reserved)
                depth *= DEEPER
        yield live.rank(rule, prices, depth, reserved)
        if depth < len(live.rows):
            yield live.rank(rule, prices, len(live.rows), reserved)

    def including(self, rows: Ints) -> Self:
        """With a score for each of these jobs that is eligible."""
        if not (self.breadth and len(rows)):
            return self
        together = distinct(np.concatenate([self.rows, self._eligible(np.sort(rows))]))
        return self if len(together) == len(self.rows) else replace(self)._score(together)

    def evidence(self, rows: Ints) -> dict[Evidence, Floats]:
        return self.scorer.evidence(self._bound.encoding, self._encoded.take(rows))
