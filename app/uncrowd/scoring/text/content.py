"""Profiles against ads: meaning, shared terms, seniority and distance. It needs no events and no training."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial, reduce
from typing import Self

import numpy as np

from uncrowd.arrays import Floats, Mask
from uncrowd.market.jobs import Jobs
from uncrowd.market.market import Market
from uncrowd.market.one_seeker import Records, records_of
from uncrowd.market.seekers import Seekers
from uncrowd.memo import Attached
from uncrowd.scoring.scorer import Encoding, Evidence, IndexHints, Scorer, State
from uncrowd.scoring.sparse import (
    Sparse,
    added,
    inner_products,
    inverse,
    only_related,
    only_rows,
    prune,
    row_lengths,
    row_maxima,
    row_norms,
    scale_rows,
    unit_rows,
    with_values,
)
from uncrowd.scoring.text.distance import (
    COMMUTE_KM,
    DISTANCE_POINTS,
    NEAR_KM,
    distance_points,
    encode_places,
    km_between,
    usual_km,
)
from uncrowd.scoring.text.meaning import Meanings, field_margins, forbid_refused, sought
from uncrowd.scoring.text.terms import Vocabulary, term_keys
from uncrowd.scoring.text.wording import Wording, as_written

HEADLINE: tuple[Evidence, ...] = ("title", "skills", "occupation")
FIELDS: tuple[Evidence, ...] = (*HEADLINE, "description")
TITLE_WEIGHT = 1.5
MEANING_SHARE = 0.75  # of the headline's points, for a seeker whose words are understood
UNLIKE_WEIGHT = 4  # how much more it counts that two trades are unlike, so that no shared word outweighs it
MENTION_WEIGHT, MOST_MENTION = 2.5, 0.2  # a skill in a description counts for up to a third of one that is listed
DESCRIPTION_TERMS, SEARCHED_WORDS = 64, 128
STRAY_COSINE = 0.1  # what "diary management" and "classroom management" give, among a few other skills
RARE_ADS = 64  # an index looks at every ad that has a term this rare

# A point is about a factor of e in the odds, as it is in the graph's scores.
HEADLINE_POINTS = 7.0  # for the same title, skills and occupation
DESCRIPTION_POINTS = 1.0
LEVEL_POINTS = 1.5  # lost by a job two levels away


@dataclass(frozen=True)
class Content(Scorer):
    """Records are related by the meaning of their headlines and the terms that they share, taken together.

    Where both meanings are known they count most, so a shared word cannot relate two different trades. Where one is
    not, terms decide. A description stands in for a missing headline.
    """

    name = "content"
    reads = FIELDS
    unrelated_score = -DISTANCE_POINTS

    vocabulary: Vocabulary
    unplaced_km: float = COMMUTE_KM  # how far an ad with no known place is taken to be
    literal: bool = True  # terms alone, as they are written: the trees of the first release were trained on these

    @classmethod
    def fit(cls, market: Market, *, literal: bool = False) -> Self:
        records = market.jobs.records
        texts = as_written(records) if literal else Wording.of(records).texts()
        vocabulary = Vocabulary.fit([term_keys(texts[field]) for field in FIELDS])
        return cls(vocabulary, COMMUTE_KM if literal else usual_km(market.jobs), literal)

    def encode_jobs(self, jobs: Jobs) -> Encoding:
        """The texts are remembered, since a fit encodes the table that its solve will."""
        texts = self._texts.of(jobs.records, self._encode_ads)
        return Encoding({**texts.parts, **encode_places(jobs, self.unplaced_km, nearest=not self.literal)})

    def _encode_ads(self, records: Records) -> Encoding:
        meanings, fields, details = self._read(records, is_ad=True)
        terms = {"headline": unit_rows(_total(fields.values())), "details": details}
        return Encoding({**terms, "meaning": meanings.work, "level": meanings.offered_levels()})

    def encode_seekers(self, seekers: Seekers, jobs: Encoding) -> Encoding:
        places = {"place": seekers.places, "centre": seekers.places}  # an index files them by the centre
        return Encoding({**self.texts(seekers).parts, **places})

    def texts(self, seekers: Seekers) -> Encoding:
        """One seeker's are remembered, since a visit asks for list after list with one profile."""
        records = records_of(seekers)
        return self._texts.of(records, self._encode_profiles) if len(seekers) == 1 else self._encode_profiles(records)

    @cached_property
    def _texts(self) -> Attached[Encoding]:
        return Attached()

    def _encode_profiles(self, records: Records) -> Encoding:
        meanings, fields, details = self._read(records, is_ad=False)
        headline = _total(fields.values())
        # Terms that no ad uses stay out of the norm, or skills that the two sides name differently would mute the rest.
        in_ads = row_norms(with_values(headline, headline.data * (headline.indices < len(self.vocabulary.keys))))
        scales = inverse(np.maximum(in_ads, row_maxima(headline)))
        shared = scales * (1 - MEANING_SHARE * meanings.trust)
        parts = {
            **{field: scale_rows(terms, shared) for field, terms in fields.items()},
            "headline": scale_rows(headline, shared),
            "skills sought": scale_rows(fields["skills"], scales * (0 if self.literal else MENTION_WEIGHT)),
            "details": details,
            "meaning": sought(meanings.work, MEANING_SHARE),
            "field meanings": meanings.by_field,
            "refused": meanings.refused,
            "level": LEVEL_POINTS * meanings.sought_levels(),
            "has profile": (in_ads > 0) | (meanings.trust != 0),
        }
        return Encoding(parts)

    def _read(self, records: Records, *, is_ad: bool) -> tuple[Meanings, dict[str, Sparse], Sparse]:
        """The meanings, the terms that each field gives to the headline, and the description's most telling terms."""
        meanings = Meanings.unread(records) if self.literal else Meanings.of(records, several_trades=not is_ad)
        fields: dict[str, Sparse] = {name: self.vocabulary.weigh(term_keys(meanings.texts[name])) for name in HEADLINE}
        fields["title"].data *= TITLE_WEIGHT
        searched = is_ad and not self.literal  # for skills, so it keeps more of its words, and none weighs too much
        details = self.vocabulary.weigh(term_keys(meanings.texts["description"], stems=not searched))
        details = prune(details, SEARCHED_WORDS if searched else DESCRIPTION_TERMS)
        if not len(details.data):
            return meanings, fields | {"description": details}, details
        details.sort_indices()  # or SciPy may later, when scaled copies share them
        headless = ~np.any([row_lengths(terms) for terms in fields.values()], axis=0)
        fields["description"], details = only_rows(details, headless), unit_rows(details)
        return meanings, fields, with_values(details, np.minimum(details.data, MOST_MENTION)) if searched else details

    def points(self, seekers: Encoding, jobs: Encoding, eligible: Mask) -> Floats:
        return text_points(seekers, jobs)[0] + distance_points(km_between(seekers["place"], jobs))

    def score(self, seekers: Encoding, jobs: Encoding, eligible: Mask) -> Floats:
        return forbid_refused(self.estimate(seekers, jobs, partial(km_between, jobs=jobs)), seekers, jobs)

    def index_hints(self, jobs: Encoding) -> IndexHints:
        leads = {"headline": _rare_holders(jobs["headline"]), "skills sought": _rare_holders(jobs["details"])}
        return IndexHints(("headline", "meaning"), ("level", "place", "assumed km"), self.estimate, leads)

    def estimate(self, seekers: Encoding, jobs: Encoding, km_from: Callable[[Floats], Floats]) -> Floats:
        points, relation = text_points(seekers, jobs)
        points += distance_points(km_from(seekers["place"]))
        return only_related(points, relation)

    def evidence(self, seeker: Encoding, jobs: Encoding) -> dict[Evidence, Floats]:
        relation = firm(relation_points(seeker, jobs), seeker)[0]
        # The points go to the fields that speak for the job by themselves or, if none quite does, to the nearest.
        margins = MEANING_SHARE * field_margins(seeker["field meanings"][0], jobs["meaning"])
        margins += [inner_products(seeker[field], jobs, "headline")[0] for field in FIELDS]
        margins[FIELDS.index("skills")] += inner_products(seeker["skills sought"], jobs, "details")[0]
        nearest = np.where(margins == 0, -np.inf, margins).max(axis=0)
        claims = np.where(nearest > 0, np.maximum(margins, 0), margins == nearest)
        found = dict(zip(FIELDS, claims * relation * inverse(claims.sum(axis=0)), strict=True))
        found["description"] += description_points(seeker, jobs)[0]
        known = np.isfinite(jobs["place"] @ seeker["place"][0])
        nearness = distance_points(km_between(seeker["place"], jobs))[0] - distance_points(
            np.array(NEAR_KM, np.float32)
        )
        return found | {"distance": np.maximum(nearness, 0) * known}

    def state(self) -> State:
        return {**self.vocabulary.state(), "unplaced_km": np.array(self.unplaced_km), "literal": np.array(self.literal)}

    @classmethod
    def from_state(cls, state: State) -> Self:
        added = {name: state[name].item() for name in ("unplaced_km", "literal") if name in state}
        return cls(Vocabulary(state["keys"], state["rarity"]), **added)


def headline_points(seekers: Encoding, jobs: Encoding, mentions: Floats | None = None) -> Floats:
    """(seekers, jobs), from 0."""
    points = inner_products(HEADLINE_POINTS * seekers["headline"], jobs, "headline")
    if mentions is not None:
        points += mentions
    if seekers["meaning"][:, -1].any():
        margins = (HEADLINE_POINTS * seekers["meaning"]) @ jobs["meaning"].T
        points += margins
        margins *= UNLIKE_WEIGHT
        points += np.minimum(margins, 0, out=margins)
        np.maximum(points, 0, out=points)
    return points


def relation_points(seekers: Encoding, jobs: Encoding) -> Floats:
    """With the skills that an ad's description mentions."""
    if not (jobs["details"].nnz and seekers["skills sought"].nnz):
        return headline_points(seekers, jobs)
    return headline_points(seekers, jobs, inner_products(HEADLINE_POINTS * seekers["skills sought"], jobs, "details"))


def text_points(seekers: Encoding, jobs: Encoding) -> tuple[Floats, Floats]:
    """All that the texts give each pair, and the part of it that relates the two. An index's cells have no details."""
    detailed = "details" in jobs.parts
    relation = relation_points(seekers, jobs) if detailed else headline_points(seekers, jobs)
    points = seekers["level"] @ jobs["level"].T
    points += relation
    if not detailed:
        return points, relation
    points += description_points(seekers, jobs)
    return points, firm(relation, seekers)


def firm(relation: Floats, seekers: Encoding) -> Floats:
    """In place, without what a stray term gives. A long headline has a small cosine with any job, so less is asked."""
    relation *= relation >= HEADLINE_POINTS * np.minimum(row_maxima(seekers["headline"]) / 4, STRAY_COSINE)[:, None]
    return relation


def _rare_holders(terms: Sparse) -> Sparse:
    """(terms, jobs), for the terms that few jobs have."""
    holders = terms.T.tocsr()
    return only_rows(holders, np.diff(holders.indptr) <= RARE_ADS)


def description_points(seekers: Encoding, jobs: Encoding) -> Floats:
    points = inner_products(DESCRIPTION_POINTS * (seekers["headline"] + seekers["details"]), jobs, "details")
    if seekers["details"].nnz:
        points += inner_products(DESCRIPTION_POINTS * seekers["details"], jobs, "headline")
    return points


def _total(matrices: Iterable[Sparse]) -> Sparse:
    first, *others = matrices
    return reduce(added, (other for other in others if len(other.data)), first)
