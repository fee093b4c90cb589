"""Scoring one seeker now, and ranking by the plan's prices."""

import time
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from uncrowd.arrays import Floats, Ints
from uncrowd.market.eligibility import eligible
from uncrowd.market.jobs import Jobs
from uncrowd.market.market import Market
from uncrowd.market.seekers import Seekers
from uncrowd.scoring.scorer import Encoding, Evidence, Scorer
from uncrowd.serving.ordering import Ordering
from uncrowd.transport.listing import Candidates, Rule

NO_ROWS: Ints = np.empty(0, np.int64)


@dataclass(frozen=True)
class LiveScores:
    """One seeker against every job that they may be shown."""

    jobs: Jobs
    seeker: Seekers
    scorer: Scorer
    job_encoding: Encoding
    seeker_encoding: Encoding
    rows: Ints  # rising
    scores: Floats
    key: int  # draws the seeker's ties

    @classmethod
    def compute(cls, jobs: Jobs, seeker: Seekers, scorer: Scorer, job_encoding: Encoding) -> Self:
        allowed = eligible(Market(jobs, seeker, time.time()), np.zeros(1, np.int64), np.arange(len(jobs)))
        encoding = scorer.encode_seekers(seeker, job_encoding)
        scores = scorer.score(encoding, job_encoding, allowed)[0]
        rows = np.flatnonzero(allowed[0] & (scores != -np.inf))
        return cls(jobs, seeker, scorer, job_encoding, encoding, rows, scores[rows], int(seeker.keys[0]))

    @property
    def has_related(self) -> bool:
        return not np.isnan(self.scores).all()

    def related_but(self, row: int) -> Self:
        kept = ~np.isnan(self.scores) & (self.rows != row)
        return replace(self, rows=self.rows[kept], scores=self.scores[kept])

    def rank(self, rule: Rule, prices: Floats, depth: int, reserved: Ints = NO_ROWS) -> Ordering:
        jobs, rows = self.jobs, self.rows
        candidates = Candidates(self.scores, prices[rows], jobs.keys[rows], jobs.employers[rows], jobs.openings[rows])
        places = np.searchsorted(rows, reserved[np.isin(reserved, rows)]).tolist() if len(reserved) else []
        order = rule.rank(self.key, candidates, depth, places).order
        return Ordering(rows[order], self.scores[order])

    def evidence(self, rows: Ints) -> dict[Evidence, Floats]:
        return self.scorer.evidence(self.seeker_encoding, self.job_encoding.take(rows))
