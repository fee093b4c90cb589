"""Profiles against ads: shared terms and distance. It needs no events and no training."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from uncrowd.arrays import Floats, Mask
from uncrowd.market.geography import EARTH_RADIUS_KM
from uncrowd.market.jobs import Jobs
from uncrowd.market.market import Market
from uncrowd.market.seekers import Seekers
from uncrowd.scoring.matrices import (
    Sparse,
    inner_products,
    inverse,
    only_related,
    prune,
    row_norms,
    scale_rows,
    unit_rows,
    with_values,
)
from uncrowd.scoring.scorer import Encoding, Evidence, Scorer, State
from uncrowd.scoring.text import Vocabulary, term_keys

FIELDS: dict[Evidence, float] = {"title": 1.0, "skills": 1.0, "occupation": 1.0, "description": 1.0}
HEADLINE: tuple[Evidence, ...] = ("title", "skills", "occupation")
DESCRIPTION_TERMS = 48
HEADLINE_POINTS = 8.0  # for the same title, skills and occupation. A point is about a factor of e in the odds
DESCRIPTION_POINTS = 2.0
DISTANCE_POINTS = 6.0  # lost by a job infinitely far away
HALF_LOSS_KM = 60.0
UNKNOWN_KM = 15.0  # a remote job, or one at an unknown distance, counts as an ordinary commute


@dataclass(frozen=True)
class Content(Scorer):
    """Two records are related if their headlines share a term. A description stands in for a missing headline."""

    name = "content"
    unrelated_score = -DISTANCE_POINTS

    vocabulary: Vocabulary

    @classmethod
    def fit(cls, market: Market) -> Self:
        return cls(Vocabulary.fit([term_keys(market.jobs.records[field]) for field in FIELDS]))

    def encode_jobs(self, jobs: Jobs) -> Encoding:
        fields, description = self._weigh(jobs.records)
        places = np.where(jobs.remote[:, None], np.nan, jobs.places)
        return Encoding({"headline": unit_rows(_total(fields)), "details": description, "place": places})

    def encode_seekers(self, seekers: Seekers, jobs: Encoding) -> Encoding:
        fields, description = self._weigh(seekers.records)
        headline = _total(fields)
        # Terms that no ad uses stay out of the norm, or skills that the two sides name differently would mute the rest.
        in_ads = with_values(headline, headline.data * (headline.indices < len(self.vocabulary.keys)))
        scales = inverse(np.maximum(row_norms(in_ads), headline.max(axis=1).toarray()))
        parts = {str(field): scale_rows(terms, scales) for field, terms in fields.items()}
        return Encoding(parts | {"details": description, "place": seekers.places})

    def _weigh(self, records: pl.DataFrame) -> tuple[dict[Evidence, Sparse], Sparse]:
        """What each field gives to the headline, and the description's most telling terms."""
        fields = {field: weight * self.vocabulary.weigh(term_keys(records[field])) for field, weight in FIELDS.items()}
        description = prune(fields["description"], DESCRIPTION_TERMS)
        headless = sum(np.diff(fields[field].indptr) for field in HEADLINE) == 0
        fields["description"] = scale_rows(description, headless).copy()
        fields["description"].eliminate_zeros()
        return fields, unit_rows(description)

    def match(self, seekers: Encoding, jobs: Encoding) -> tuple[Floats, Floats]:
        """Every pair's points, and the part of them that relates the two."""
        headline = _total({field: seekers[field] for field in FIELDS})
        relation = inner_products(HEADLINE_POINTS * headline, jobs["headline"])
        points = relation + distance_points(seekers["place"], jobs["place"])
        points += _description_points(headline, seekers["details"], jobs)
        return points, relation

    def score(self, seekers: Encoding, jobs: Encoding, eligible: Mask) -> Floats:
        return only_related(*self.match(seekers, jobs))

    def evidence(self, seeker: Encoding, jobs: Encoding) -> dict[Evidence, Floats]:
        found = {field: HEADLINE_POINTS * inner_products(seeker[field], jobs["headline"])[0] for field in FIELDS}
        headline = _total({field: seeker[field] for field in FIELDS})
        found["description"] += _description_points(headline, seeker["details"], jobs)[0]
        known = np.isfinite(jobs["place"] @ seeker["place"][0])
        nearness = distance_points(seeker["place"], jobs["place"])[0] + DISTANCE_POINTS / 2
        return found | {"distance": np.maximum(nearness, 0) * known}

    def state(self) -> State:
        return self.vocabulary.state()

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(Vocabulary(**state))


def distance_points(seekers: Floats, jobs: Floats) -> Floats:
    """(seekers, jobs), from 0 down to −DISTANCE_POINTS. The chord stands in for the arc, which costs an arccosine."""
    diameters = 2 * (EARTH_RADIUS_KM / HALF_LOSS_KM) ** 2
    squares = np.empty((len(seekers), len(jobs)), np.float32)
    np.subtract(diameters, (diameters * seekers) @ jobs.T, out=squares)
    squares[np.isnan(seekers[:, 0])] = squares[:, np.isnan(jobs[:, 0])] = (UNKNOWN_KM / HALF_LOSS_KM) ** 2
    points = np.sqrt(np.abs(squares, out=squares), out=squares)
    points += 1
    np.divide(DISTANCE_POINTS, points, out=points)
    points -= DISTANCE_POINTS
    return points


def _description_points(headline: Sparse, description: Sparse, jobs: Encoding) -> Floats:
    points = inner_products(DESCRIPTION_POINTS * (headline + description), jobs["details"])
    if description.nnz:
        points += inner_products(DESCRIPTION_POINTS * description, jobs["headline"])
    return points


def _total(fields: dict[Evidence, Sparse]) -> Sparse:
    first, *others = fields.values()
    return sum(others, first)
