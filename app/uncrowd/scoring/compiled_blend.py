"""`Blend.score` for one seeker and their candidates, compiled. It is tested against the plain terms."""

from functools import cached_property, partial
from typing import Any, NamedTuple, Self

import numpy as np

from uncrowd.arrays import Floats, Ints, Mask
from uncrowd.compiled import AHEAD, Held, dot, held, kernel, plain, prefetch, step
from uncrowd.market.geography import EARTH_RADIUS_KM
from uncrowd.market.occupations.model import DIMENSIONS
from uncrowd.market.seekers import Seekers
from uncrowd.scoring.column_sums import Lookup, Rows, new_lookup, products, row_product, slot_of
from uncrowd.scoring.comparison import AD_TERMS, PAIR_TERMS, STEPS_PER_POINT, STRONG_LINK
from uncrowd.scoring.events.graph import LEAST_SHARE
from uncrowd.scoring.events.history import event_arrays
from uncrowd.scoring.scorer import BoundScorer, Encoding, Scorer
from uncrowd.scoring.sparse import Sparse
from uncrowd.scoring.text.content import DESCRIPTION_POINTS, HEADLINE_POINTS, STRAY_COSINE, UNLIKE_WEIGHT
from uncrowd.scoring.text.distance import COMMUTE_KM
from uncrowd.scoring.text.meaning import TRAINING_STEPS, forbid_refused
from uncrowd.scoring.weights import HALVING_KM, Weights
from uncrowd.scoring.wishes import Ads, Site, Wishes, read_wishes

_TERMS = "headline", "skills sought", "details"  # a profile's parts over the vocabulary
_HEADLINE, _SOUGHT, _DETAILS, _CHOSEN = range(4)  # those, and then the headline of the ads chosen
_MARGIN, _CHOSEN_MARGIN, _POINTS, _RELATED, _HOME_KM, _AREA_KM, _KINDS = range(7)  # what is found for each job
_LEVELS, _ZERO = 3 + len(TRAINING_STEPS), np.float32(0)


class Model(NamedTuple):
    profile: Floats  # the weights of the PAIR_TERMS, with those of the tastes by column
    home: Floats
    area: Floats
    viewed: Floats
    history: Floats
    taste: Floats
    amounts: Floats
    appeals: bool
    site: Site
    range_km: float
    bound_by_trade: Floats

    @classmethod
    def of(cls, weights: Weights, categories: Ints, site: Site, range_km: float, bound: tuple[bool, ...]) -> Held[Self]:
        by_term = {name: plain(weights[name], np.float32) for name in PAIR_TERMS}
        by_term["taste"] = np.append(by_term["taste"][categories], np.float32(0))
        appeals = any(weights[name].any() for name in AD_TERMS)
        return held(cls._make([*by_term.values(), appeals, site, float(range_km), np.array(bound, np.float32)]))


class BoundBlend(BoundScorer):
    """It keeps the seeker as the kernel takes them, and makes their encoding only if reasons are asked for."""

    def __init__(self, blend: Scorer, model: Held[Model], seeker: Seekers, jobs: Encoding, texts: Encoding) -> None:
        self.scorer, self._read, self._texts = blend, (seeker, jobs), texts
        profile, self._columns, self.forbids = texts.derived(_read_profile)
        own = event_arrays(seeker), seeker.places, seeker.max_distance_km.item()
        self._seeker, self._walked = _read_seeker(model, jobs.derived(_held_ads), profile, *own)

    @cached_property
    def encoding(self) -> Encoding:  # type: ignore[override]
        return self.scorer.encode_seekers(*self._read)

    def scores(self, jobs: Encoding, rows: Ints) -> Floats:
        scores = self.estimates(jobs, plain(rows, np.int64))
        return forbid_refused(scores[None], self._texts, jobs, rows)[0] if self.forbids else scores

    def estimates(self, cells: Encoding, rows: Ints) -> Floats:
        """Cells are scored as ads that have no details and no links."""
        return _score(self._seeker, cells.derived(_Jobs.of), rows)

    def columns(self, part: str) -> Ints:
        return self._walked if part == "walk" else self._columns[part]


class _Profile(NamedTuple):
    terms: tuple[Rows, ...]
    meaning: Floats
    level: Floats
    is_given: Mask


def _read_profile(texts: Encoding) -> tuple[Held[_Profile], dict[str, Ints], bool]:
    """With the columns of its terms, and whether it refuses any trade."""
    terms = {name: Rows.of(texts[name]) for name in _TERMS}
    profile = _Profile(tuple(terms.values()), texts["meaning"][0], texts["level"][0], texts["has profile"])
    return held(profile), {name: rows.columns for name, rows in terms.items()}, bool(texts["refused"].any())


def _held_ads(jobs: Encoding) -> Held[Ads]:
    return held(Ads.of(jobs))


class _Seeker(NamedTuple):
    model: Model
    wishes: Wishes
    terms: Lookup
    tastes: Lookup
    links: Ints  # a table of the graph's columns, and the share of each
    shares: Floats
    meaning: Floats
    level: Floats  # times the profile's weight
    range_km: float


@kernel
def _read_seeker(
    held_model: Held[Model], ads: Held[Ads], held_profile: Held[_Profile], events: Any, home: Floats, limit_km: float
) -> tuple[Held[_Seeker], Ints]:
    """With the graph's columns of the jobs that they chose."""
    model, profile = held_model.value, held_profile.value
    wishes = read_wishes(model.site, ads.value, events, home, profile.is_given)
    text, one = wishes.text_weight[0], np.float32(1)
    terms = new_lookup((*profile.terms, wishes.headline), (text, text * wishes.unlinked[0], text, one))
    tastes = new_lookup((wishes.values,), (one,))
    for slot in range(1, len(tastes.columns)):
        tastes.values[slot, 0] *= model.taste[tastes.columns[slot]]
    links, shares = row_product(wishes.walk, 0, model.site.paths.links)
    texts = text * profile.meaning, text * model.profile[0] * profile.level
    range_km = np.inf if limit_km > 0 else model.range_km
    return Held(_Seeker(model, wishes, terms, tastes, links, shares, *texts, range_km)), wishes.walk.columns


class _Jobs(NamedTuple):
    headline: Rows
    details: Rows
    values: Rows
    meaning: Floats
    level: Floats
    amounts: Floats
    appeal: Floats
    assumed_km: Floats
    spread_km: Floats
    place: Floats
    further_starts: Ints
    further_places: Floats  # flat
    column: Ints  # of the graph; none for cells
    has_news: Mask  # a date, or demand

    @classmethod
    def of(cls, jobs: Encoding) -> Held[Self]:
        nothing = Sparse((len(jobs), 1))
        parts = {"details": nothing, "further places": nothing, "spread km": (), **jobs.parts}
        rows = (Rows.of(parts[name]) for name in ("headline", "details", "values"))
        names = "meaning", "level", "amounts", "appeal", "assumed km", "spread km"
        dense, further = (plain(parts[name], np.float32) for name in names), parts["further places"]
        places = plain(parts["place"], np.float64), plain(further.indptr, np.int32), plain(further.data, np.float64)
        column = plain(parts.get("column", ()), np.int32)
        return held(cls._make([*rows, *dense, *places, column, parts["dated"] + parts["popular"] > 0]))


@kernel
def _score(held_seeker: Held[_Seeker], held_jobs: Held[_Jobs], rows: Ints) -> Floats:
    """Each kind of evidence is gathered in a pass of its own, since a short loop can wait for many rows at once."""
    seeker, jobs = held_seeker.value, held_jobs.value
    found, scores = np.zeros((_KINDS, len(rows)), np.float32), np.empty(len(rows), np.float32)
    _measure_distances(seeker.wishes.places[0], jobs, rows, found)
    _match_meanings(seeker.meaning, seeker.wishes.meaning[0], jobs.meaning, rows, found)
    _read_facts(seeker, jobs, rows, found)
    terms = products(seeker.terms, jobs.headline, rows), products(seeker.terms, jobs.details, rows)
    _add_up(seeker, len(jobs.column) > 0, found, *terms, products(seeker.tastes, jobs.values, rows), scores)
    return scores


@step
def _measure_distances(points: Floats, jobs: _Jobs, rows: Ints, found: Floats) -> None:
    """`km_between`, from the home and from the nearer area. A cell is as much nearer as its jobs are spread."""
    home, first, second, further = points[0], points[1], points[2], jobs.further_places
    for place in range(len(rows)):
        job = np.uint64(rows[place])
        point = jobs.place[job]
        cosines = _cosine(home, point), max(_cosine(first, point), _cosine(second, point))
        if len(further):
            for at in range(jobs.further_starts[job], jobs.further_starts[rows[place] + 1], 3):
                point = further[at : at + 3]
                nearest = max(cosines[1], _cosine(first, point), _cosine(second, point))
                cosines = max(cosines[0], _cosine(home, point)), nearest
        for kind, cosine in enumerate(cosines):
            km = np.sqrt(np.float32(abs(2 * EARTH_RADIUS_KM**2 * (1 - cosine))))
            km = max(km - jobs.spread_km[job], _ZERO) if len(jobs.spread_km) else km
            km = jobs.assumed_km[job] if np.isnan(cosine) else km
            found[_HOME_KM + kind, place] = COMMUTE_KM if np.isnan(points[kind, 0]) else km


@step
def _cosine(one: Floats, other: Floats) -> float:
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2]


@partial(step, fastmath={"reassoc", "contract"})
def _match_meanings(sought: Floats, chosen: Floats, meanings: Floats, rows: Ints, found: Floats) -> None:
    width = meanings.shape[1]
    for place in range(len(rows) if sought[-1] or chosen[-1] else 0):
        soon, job = rows[min(place + AHEAD, len(rows) - 1)], np.uint64(rows[place])
        prefetch(meanings, soon * width, soon * width + width)
        margin, chosen_margin = sought[-1] * meanings[job, -1], chosen[-1] * meanings[job, -1]
        for at in range(DIMENSIONS):
            margin += sought[at] * meanings[job, at]
            chosen_margin += chosen[at] * meanings[job, at]
        found[_MARGIN, place], found[_CHOSEN_MARGIN, place] = margin, chosen_margin


@partial(step, fastmath={"reassoc", "contract"})
def _read_facts(seeker: _Seeker, jobs: _Jobs, rows: Ints, found: Floats) -> None:
    """The points of the level, amounts, appeal and graph; and whether a job is related whatever its text."""
    model, wishes, amounts = seeker.model, seeker.wishes, seeker.wishes.amounts[0]
    is_free, has_area = dot(wishes.profile_kind[0], model.bound_by_trade) == 0, not np.isnan(wishes.places[0, 1, 0])
    for place in range(len(rows)):
        job, soon = np.uint64(rows[place]), rows[min(place + AHEAD, len(rows) - 1)] * _LEVELS
        prefetch(jobs.level, soon, soon + 1)
        points = jobs.appeal[job] if model.appeals else _ZERO
        for at in range(_LEVELS):
            points += seeker.level[at] * jobs.level[job, at]
        is_open = is_free and (jobs.has_news[job] or (has_area and not np.isnan(jobs.place[job, 0])))
        found[_POINTS, place], found[_RELATED, place] = points, is_open
    for at, weight in enumerate(model.amounts):
        linear, square = weight * amounts[at], weight * amounts[len(model.amounts) + at]
        for place in range(len(rows) if linear or square else 0):
            amount = jobs.amounts[np.uint64(rows[place]), at]
            found[_POINTS, place] += (linear + square * amount) * amount
    for place in range(len(rows) if len(jobs.column) else 0):
        share = seeker.shares[slot_of(seeker.links, jobs.column[np.uint64(rows[place])])]
        if share > 0:
            linked = np.log1p(share / np.float32(LEAST_SHARE))
            found[_POINTS, place] += (model.history[0] + model.history[1] / np.float32(STRONG_LINK) * linked) * linked
            found[_RELATED, place] = 1


@step
def _add_up(
    seeker: _Seeker, are_ads: bool, found: Floats, headlines: Floats, details: Floats, tastes: Floats, scores: Floats
) -> None:
    """In float32 and without a branch, so that it is vectorised."""
    model, kind, has_home = seeker.model, seeker.wishes.area_kind[0], not np.isnan(seeker.wishes.places[0, 0, 0])
    least_relation, least_viewed = _least_firm(seeker.terms, _HEADLINE) * are_ads, _least_firm(seeker.terms, _CHOSEN)
    profile, home = model.profile[0], (model.home[0], model.home[1])
    viewed_weight = dot(seeker.wishes.profile_kind[0], model.viewed)
    area = kind[0] * model.area[0] + kind[1] * model.area[2], kind[0] * model.area[1] + kind[1] * model.area[3]
    for place in range(len(scores)):
        home_km, area_km = found[_HOME_KM, place], found[_AREA_KM, place]
        relation = _likeness(headlines[_HEADLINE, place] + details[_SOUGHT, place], found[_MARGIN, place])
        viewed = _likeness(headlines[_CHOSEN, place], found[_CHOSEN_MARGIN, place])
        viewed = viewed if viewed >= least_viewed else _ZERO
        related = (found[_RELATED, place] > 0) | (viewed > 0) | (relation > 0) & (relation >= least_relation)
        related &= (min(home_km, area_km) if has_home else area_km) <= seeker.range_km

        described = details[_HEADLINE, place] + details[_DETAILS, place] + headlines[_DETAILS, place]
        score = profile * (relation + np.float32(DESCRIPTION_POINTS * are_ads) * described) + viewed_weight * viewed
        for at in range(len(HALVING_KM)):
            half = np.float32(HALVING_KM[at])
            score += area[at] * half / (area_km + half) - home[at] * home_km / (home_km + half)
        steps = (score + tastes[0, place] + found[_POINTS, place]) * np.float32(STEPS_PER_POINT)
        scores[place] = np.rint(steps) / np.float32(STEPS_PER_POINT) if related else np.nan


@step
def _likeness(terms: Any, margin: Any) -> Any:
    """`headline_points`, from the products of the terms and of the meanings."""
    return np.float32(HEADLINE_POINTS) * max(terms + margin + np.float32(UNLIKE_WEIGHT) * min(margin, _ZERO), _ZERO)


@step
def _least_firm(terms: Lookup, part: int) -> float:
    """The least likeness that `firm` keeps."""
    largest = 0.0
    for value in terms.values[:, part]:
        largest = max(largest, value)
    return HEADLINE_POINTS * min(largest / 4, STRAY_COSINE)
