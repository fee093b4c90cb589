"""The default scorer: content for a newcomer, and more of the graph as a seeker's events grow."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from uncrowd.arrays import Floats, Mask
from uncrowd.market.jobs import Jobs
from uncrowd.market.market import Market
from uncrowd.market.seekers import Seekers
from uncrowd.scoring.content import Content
from uncrowd.scoring.graph import LEAST_SHARE, Graph
from uncrowd.scoring.matrices import only_related
from uncrowd.scoring.scorer import Encoding, Evidence, Scorer, State, nest, nested

HALF_TRUST_JOBS = 1.0  # with events on this many jobs, the graph has half of its full weight


@dataclass(frozen=True)
class Blend(Scorer):
    name = "blend"
    unrelated_score = Content.unrelated_score

    content: Content
    graph: Graph

    @classmethod
    def fit(cls, market: Market) -> Self:
        return cls(Content.fit(market), Graph.fit(market))

    def encode_jobs(self, jobs: Jobs) -> Encoding:
        return Encoding({**self.content.encode_jobs(jobs).parts, **self.graph.encode_jobs(jobs).parts})

    def encode_seekers(self, seekers: Seekers, jobs: Encoding) -> Encoding:
        profiles, walks = self.content.encode_seekers(seekers, jobs), self.graph.encode_seekers(seekers, jobs)
        return Encoding({**profiles.parts, **walks.parts})

    def score(self, seekers: Encoding, jobs: Encoding, eligible: Mask) -> Floats:
        points, relation = self.content.match(seekers, jobs)
        history = self._history_points(seekers, jobs)
        points += history
        relation += history
        return only_related(points, relation)

    def _history_points(self, seekers: Encoding, jobs: Encoding) -> Floats:
        counts = np.diff(seekers["walk"].indptr).astype(np.float32)[:, None]
        return counts / (counts + HALF_TRUST_JOBS) * np.log1p(self.graph.shares(seekers, jobs) / LEAST_SHARE)

    def evidence(self, seeker: Encoding, jobs: Encoding) -> dict[Evidence, Floats]:
        return self.content.evidence(seeker, jobs) | {"history": self._history_points(seeker, jobs)[0]}

    def state(self) -> State:
        return nest(content=self.content.state(), graph=self.graph.state())

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(Content.from_state(nested(state, "content")), Graph.from_state(nested(state, "graph")))
