"""The default scorer: a weighted sum of what the profile, the seeker's choices, the graph and the ad itself say."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from uncrowd.arrays import Floats, Mask
from uncrowd.compiled import Held, plain
from uncrowd.market.columns import epoch_seconds
from uncrowd.market.jobs import Jobs
from uncrowd.market.market import DAY, Market
from uncrowd.market.seekers import Seekers
from uncrowd.scoring.comparison import AD_TERMS, STEPS_PER_POINT, Comparison, ad_term
from uncrowd.scoring.compiled_blend import BoundBlend, Model
from uncrowd.scoring.events.demand import Demand
from uncrowd.scoring.events.graph import Graph
from uncrowd.scoring.events.history import event_arrays
from uncrowd.scoring.events.tastes import FIELDS, Tastes
from uncrowd.scoring.scorer import BoundScorer, Encoding, Evidence, IndexHints, Scorer, State, nest, nested
from uncrowd.scoring.sparse import as_sparse, only_related, scale_rows
from uncrowd.scoring.text.content import FIELDS as TEXT_FIELDS
from uncrowd.scoring.text.content import Content
from uncrowd.scoring.text.distance import NEAR_KM, km_between
from uncrowd.scoring.text.meaning import forbid_refused
from uncrowd.scoring.weights import Weights, only, priors
from uncrowd.scoring.wishes import Ads, Site, read_wishes

USUAL_RANGE_KM = 400.0
USUAL_AGE_DAYS, NEW_DAYS = 14.0, 4.0


@dataclass(frozen=True)
class Blend(Scorer):
    """A job is related if it is within range and of the seeker's trade, by their profile, their choices or the graph.

    No trade binds a seeker who has no profile, nor anyone on a site whose seekers often choose other trades.
    """

    name = "blend"
    unrelated_score = Content.unrelated_score

    content: Content
    tastes: Tastes
    graph: Graph
    demand: Demand
    now: float  # ages count from here, so that scores hold still until the next plan
    weights: Weights
    range_km: float = USUAL_RANGE_KM
    bound_by_trade: tuple[bool, ...] = False, True  # for a seeker with no profile, then with one
    learnt: tuple[str, ...] = ()
    log_odds_per_point: float | None = None

    @classmethod
    def from_priors(cls, market: Market) -> Self:
        tastes, demand = Tastes.fit(market), Demand.fit(market)
        return cls(Content.fit(market), tastes, Graph.fit(market), demand, market.as_of, priors(tastes)[0])

    @property
    def reads(self) -> tuple[str, ...]:
        attributes = (*self.tastes.category_attributes, *self.tastes.number_attributes)
        return (*super().reads, *(f"attributes.{name}" for name in attributes))

    def adapt(self, market: Market, graph: Graph | None = None) -> Self:
        """The same weights, with the graph and the demand of this market's events."""
        demand = Demand.fit(market)
        return replace(self, graph=graph or Graph.fit(market), demand=demand, now=market.as_of)

    def matching_only(self) -> Self:
        weights = only(priors(self.tastes)[0], "profile", "home", "viewed", "history")
        return replace(self, weights=weights, range_km=np.inf, bound_by_trade=(True, True))

    def encode_jobs(self, jobs: Jobs) -> Encoding:
        return self.with_events(jobs, {**self.content.encode_jobs(jobs).parts, **self.tastes.encode_jobs(jobs)})

    def with_events(self, jobs: Jobs, parts: dict[str, Any]) -> Encoding:
        """The parts that the ads' records give, and those that change with the events and the time."""
        demand, popular = self.demand.of(jobs.keys)
        ages = np.maximum(self.now - epoch_seconds(jobs.records["posted_at"]), 0) / DAY
        days_left = np.maximum(jobs.expires_at - self.now, 0) / DAY
        own = {
            "age": np.nan_to_num(ages, nan=USUAL_AGE_DAYS).astype(np.float32),
            "days left": np.nan_to_num(days_left, nan=1e4).astype(np.float32),
            "demand": demand,
            "remote": jobs.remote.astype(np.float32),
            "popular": popular,
            "dated": ~np.isnan(ages),
        }
        return self.with_appeal(Encoding({**parts, **own, **self.graph.encode_jobs(jobs).parts}))

    def with_appeal(self, jobs: Encoding) -> Encoding:
        """With the sum of each ad's own terms."""
        terms = [ad_term(name, jobs, self.weights[name]) for name in AD_TERMS]
        return Encoding({**jobs.parts, "appeal": np.sum(terms, axis=0, dtype=np.float32)})

    def encode_seekers(self, seekers: Seekers, jobs: Encoding) -> Encoding:
        texts = self.content.texts(seekers)
        wishes = read_wishes(self._site, Ads.of(jobs), event_arrays(seekers), seekers.places, texts["has profile"])
        homes, areas, second_areas = wishes.places.swapaxes(0, 1)
        weights = dict.fromkeys((*TEXT_FIELDS, "headline", "details"), wishes.text_weight)
        weights["skills sought"] = wishes.text_weight * wishes.unlinked
        own = {
            **{name: scale_rows(texts[name], weight) for name, weight in weights.items()},
            **{name: texts[name] * wishes.text_weight[:, None] for name in ("meaning", "level")},
            "walk": as_sparse(wishes.walk, self.graph.catalogue.width),
            "chosen headline": as_sparse(wishes.headline, jobs["headline"].shape[1]),
            "chosen meaning": wishes.meaning,
            "values": as_sparse(wishes.values, jobs["values"].shape[1]),
            "amounts": wishes.amounts,
            "place": seekers.places,
            "centre": np.where(np.isnan(homes), areas, homes),
            "area": areas,
            "second area": second_areas,
            "area kind": wishes.area_kind,
            "profile kind": wishes.profile_kind,
            "range": np.fmax(seekers.max_distance_km, 0).astype(np.float32),
        }
        return Encoding({**texts.parts, **own})

    @cached_property
    def _site(self) -> Site:
        shares = plain(self.tastes.shares, np.float32)
        return Site(plain(self.graph.catalogue.weights, np.float32), self.graph.paths, shares)

    def bind(self, seeker: Seekers, jobs: Encoding) -> BoundScorer:
        return BoundBlend(self, self._model, seeker, jobs, self.content.texts(seeker))

    @cached_property
    def _model(self) -> Held[Model]:
        return Model.of(self.weights, self.tastes.categories, self._site, self.range_km, self.bound_by_trade)

    def compare(self, seekers: Encoding, jobs: Encoding) -> Comparison:
        km_from = partial(km_between, jobs=jobs)
        return Comparison(seekers, jobs, km_from, self.graph.link_points(seekers, jobs), self.tastes.categories)

    def points(self, seekers: Encoding, jobs: Encoding, eligible: Mask) -> Floats:
        return self.compare(seekers, jobs).points(self.weights)

    def score(self, seekers: Encoding, jobs: Encoding, eligible: Mask) -> Floats:
        return forbid_refused(_rounded(self.scores_of(self.compare(seekers, jobs))), seekers, jobs)

    def scores_of(self, pairs: Comparison) -> Floats:
        seekers, jobs, relation = pairs.seekers, pairs.jobs, pairs.same_trade()
        if len(free := np.flatnonzero(seekers["profile kind"] @ self.bound_by_trade == 0)):
            both_placed = ~np.isnan(seekers["area"][free, :1] + jobs["place"][:, 0])
            relation[free] += both_placed | (jobs["dated"] + jobs["popular"] > 0)
        if not (seekers["range"] > 0).all():  # a seeker's own limit is for eligibility to apply
            relation *= pairs.least_km() <= np.where(seekers["range"] > 0, np.inf, self.range_km)[:, None]
        return only_related(pairs.points(self.weights), relation)

    def index_hints(self, jobs: Encoding) -> IndexHints:
        text = self.content.index_hints(jobs)
        return IndexHints(
            trade=(*text.trade, "chosen headline", "chosen meaning"),
            averaged=(*text.averaged, "values", "amounts", "dated", "popular", *_OF_SEEKERS),
            estimate=self.estimate,
            leads={**text.leads, "walk": self.graph.links[:, jobs["column"]]},
            highest=("appeal",),
        )

    def estimate(self, seekers: Encoding, cells: Encoding, km_from: Callable[[Floats], Floats]) -> Floats:
        unlinked = np.zeros((len(seekers["place"]), len(cells["place"])), np.float32)
        return self.scores_of(Comparison(seekers, cells, km_from, unlinked, self.tastes.categories))

    def evidence(self, seeker: Encoding, jobs: Encoding) -> dict[Evidence, Floats]:
        pairs, weights = self.compare(seeker, jobs), self.weights
        is_employer = np.arange(len(weights["taste"])) == FIELDS.index("employer")
        found: dict[Evidence, Floats] = {
            "viewed": pairs.term("viewed", weights["viewed"]),
            "history": pairs.term("history", weights["history"]),
            "area": pairs.term("area", weights["area"]) * (pairs.area_km < NEAR_KM) * ~np.isnan(jobs["place"][:, 0]),
            "employer": pairs.term("taste", weights["taste"] * is_employer),
            "taste": pairs.term("taste", weights["taste"] * (np.arange(len(is_employer)) >= len(FIELDS))),
            "new": pairs.term("age", weights["age"]) * (jobs["age"] < NEW_DAYS),
            "popular": pairs.term("demand", weights["demand"]) * jobs["popular"],
        }
        return self.content.evidence(seeker, jobs) | {kind: np.maximum(each[0], 0) for kind, each in found.items()}

    def state(self) -> State:
        parts = {name: getattr(self, name).state() for name in ("content", "tastes", "graph", "demand")}
        habits = {name: np.array(getattr(self, name)) for name in ("now", "range_km", "bound_by_trade")}
        return nest(**parts, weights=self.weights, habits=habits)

    @classmethod
    def from_state(cls, state: State) -> Self:
        tastes = Tastes.from_state(nested(state, "tastes"))
        parts = Content.from_state(nested(state, "content")), tastes, Graph.from_state(nested(state, "graph"))
        blend = cls(*parts, Demand.from_state(nested(state, "demand")), 0, nested(state, "weights"))
        if habits := nested(state, "habits"):
            bound = tuple(habits["bound_by_trade"].tolist())
            return replace(blend, now=float(habits["now"]), range_km=float(habits["range_km"]), bound_by_trade=bound)
        # Stored before weights were learnt: the profile, the distance and the graph, as its trees may expect.
        first = blend.matching_only()
        return replace(
            first, weights={**first.weights, "viewed": np.array([0.1, 0], "f4"), "history": np.array([1, 0], "f4")}
        )


_OF_SEEKERS = ("area", "second area", "area kind", "profile kind", "range")


def _rounded(scores: Floats) -> Floats:
    """In place. A matrix product's last bit depends on the column, and equal ads must tie for prices to spread them."""
    scores *= STEPS_PER_POINT
    return np.divide(np.rint(scores, out=scores), STEPS_PER_POINT, out=scores)
