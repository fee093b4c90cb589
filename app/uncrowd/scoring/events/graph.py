"""Co-application: seekers who applied to your jobs also applied to these."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from uncrowd.arrays import Floats, Ints, Mask
from uncrowd.compiled import kernel, plain
from uncrowd.market.jobs import Jobs
from uncrowd.market.market import Market
from uncrowd.market.seekers import Seekers
from uncrowd.scoring.column_sums import Rows, filled, new_rows
from uncrowd.scoring.events.history import LEAST_CHOOSERS, Catalogue, interest, type_weights
from uncrowd.scoring.scorer import Encoding, Evidence, Scorer, State, nest, nested
from uncrowd.scoring.sparse import (
    Sparse,
    as_sparse,
    identity,
    inverse,
    only_related,
    only_rows,
    only_values,
    owners,
    prune,
    pruned_product,
    scale_rows,
    sparse_from_state,
    sparse_state,
    with_values,
)

SECOND_STEP = 0.02
SECOND_STEP_NEIGHBOURS = 64
LEAST_SHARE = 1e-4
UNSEEN_LINKS = 50.0  # added to the weight of a seeker's links before shares are taken, so that thin ones stay weak
# The graph is published with every plan, so each job keeps as many neighbours as fit in a budget of links.
LINK_BUDGET = 3_000_000
FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 32, 400


def co_applications(events: Sparse, seeker_power: float = 0.5) -> Sparse:
    """Xᵀ D_seeker^−power X with a zero diagonal, pruned. An ad that too few seekers chose has an empty row."""
    damped = scale_rows(events, inverse(events.sum(axis=1), seeker_power))
    choosers = events.T.tocsr()
    choosers = only_rows(choosers, np.diff(choosers.indptr) >= LEAST_CHOOSERS)
    shared = pruned_product(choosers, damped, neighbour_count(events.shape[1]) + 1)
    return only_values(shared, shared.indices != owners(shared))


def neighbour_count(jobs: int) -> int:
    return min(max(LINK_BUDGET // jobs, FEWEST_NEIGHBOURS), MOST_NEIGHBOURS)


def follow(history: Sparse, links: Sparse, columns: Ints) -> Sparse:
    """(history @ links)[:, columns]. Its cost follows the links that are walked, not the size of the graph."""
    visited, places = np.unique(history.indices, return_inverse=True)
    steps = Sparse((history.data, places.astype(np.int32), history.indptr), (history.shape[0], len(visited)))
    return steps @ links[visited][:, columns]


class Paths(NamedTuple):
    """A graph as kernels take it."""

    links: Rows
    reach: Floats  # the sum of each row
    unseen_links: float


@kernel
def walks(paths: Paths, chosen: Rows, columns: Ints) -> Rows:
    """Each seeker's jobs as columns of the graph, so weighted that their product with the links is a share."""
    walk = new_rows(len(chosen.starts) - 1, len(chosen.values))
    for seeker in range(len(chosen.starts) - 1):
        end, reach = walk.starts[seeker], paths.unseen_links
        for at in range(chosen.starts[seeker], chosen.starts[seeker + 1]):
            column = columns[chosen.columns[at]]
            if column < len(paths.reach) - 1:  # the last stands for the jobs that had no events
                walk.columns[end], walk.values[end] = column, chosen.values[at]
                end, reach = end + 1, reach + chosen.values[at] * paths.reach[column]
        walk.starts[seeker + 1] = end
        for at in range(walk.starts[seeker], end):
            walk.values[at] /= reach
    return filled(walk)


@dataclass(frozen=True)
class Graph(Scorer):
    """With W = D_job^−½ Xᵀ D_seeker^−½ X, the score is the log of a job's share of X (W + 0.02 W²)."""

    name = "graph"
    reads = ("events",)
    unrelated_score = float(np.log(LEAST_SHARE))

    catalogue: Catalogue
    links: Sparse
    unseen_links: float = UNSEEN_LINKS

    @classmethod
    def fit(cls, market: Market, weights: Floats | None = None) -> Self:
        return cls.from_events(*Catalogue.fit(market, type_weights() if weights is None else weights))

    @classmethod
    def from_events(cls, catalogue: Catalogue, events: Sparse) -> Self:
        step = scale_rows(co_applications(events), inverse(events.sum(axis=0), 0.5))
        onwards = identity(catalogue.width) + SECOND_STEP * prune(step, SECOND_STEP_NEIGHBOURS)
        return cls(catalogue, pruned_product(step, onwards, neighbour_count(catalogue.width)))

    def encode_jobs(self, jobs: Jobs) -> Encoding:
        return Encoding({"key": jobs.keys, "column": self.catalogue.columns(jobs.keys)})

    def encode_seekers(self, seekers: Seekers, jobs: Encoding) -> Encoding:
        chosen = Rows.of(interest(seekers, jobs["key"], self.catalogue.weights))
        return Encoding({"walk": as_sparse(walks(self.paths, chosen, plain(jobs["column"])), self.catalogue.width)})

    @cached_property
    def paths(self) -> Paths:
        return Paths(Rows.of(self.links), plain(self.links.sum(axis=1), np.float32), float(self.unseen_links))

    def link_points(self, seekers: Encoding, jobs: Encoding) -> Floats:
        """How far each score is above that of a job which no path reaches."""
        shares = follow(seekers["walk"], self.links, jobs["column"])
        return with_values(shares, np.log1p(shares.data / np.float32(LEAST_SHARE))).toarray()

    def score(self, seekers: Encoding, jobs: Encoding, eligible: Mask) -> Floats:
        points = self.link_points(seekers, jobs)
        return only_related(points + self.unrelated_score, points)

    def evidence(self, seeker: Encoding, jobs: Encoding) -> dict[Evidence, Floats]:
        return {"history": self.link_points(seeker, jobs)[0]}

    def state(self) -> State:
        return nest(catalogue=self.catalogue.state(), links=sparse_state(self.links))

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(Catalogue.from_state(nested(state, "catalogue")), sparse_from_state(nested(state, "links")))
