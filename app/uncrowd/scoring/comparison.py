"""Some seekers against some jobs, term by term. Each term of `blend` is linear in its weights."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from uncrowd.arrays import Floats, Ints
from uncrowd.scoring.scorer import Encoding
from uncrowd.scoring.sparse import inner_products, scale_columns
from uncrowd.scoring.text.content import firm, headline_points, text_points
from uncrowd.scoring.weights import HALVING_AGES, HALVING_DAYS_LEFT, HALVING_KM, Weights, steps

PAIR_TERMS = ("profile", "home", "area", "viewed", "history", "taste", "amounts")
AD_TERMS = ("age", "closing", "demand", "offer")
STRONG_LINK = 5.0  # in the graph's points
STEPS_PER_POINT = 2**14  # to which scores are rounded


@dataclass(frozen=True)
class Comparison:
    """What is costly to work out is kept, so that it can be weighed again and again. Arrays are (seekers, jobs)."""

    seekers: Encoding
    jobs: Encoding
    km_from: Callable[[Floats], Floats]  # from one point for each seeker
    linked: Floats  # the graph's points
    categories: Ints  # of each column of the tastes

    @cached_property
    def profile(self) -> tuple[Floats, Floats]:
        """The text's points, and the part of them that relates the two."""
        return text_points(self.seekers, self.jobs)

    @cached_property
    def viewed(self) -> Floats:
        chosen = Encoding({name: self.seekers[f"chosen {name}"] for name in ("headline", "meaning")})
        return firm(headline_points(chosen, self.jobs), chosen)

    @cached_property
    def home_km(self) -> Floats:
        return self.km_from(self.seekers["place"])

    @cached_property
    def area_km(self) -> Floats:
        """To the nearer of the areas of a seeker's choices or, if they have none, from their home."""
        first, second = self.seekers["area"], self.seekers["second area"]
        if not self.seekers["area kind"].any():
            return self.home_km
        km = self.km_from(first)
        return np.minimum(km, self.km_from(second), out=km) if (np.abs(first - second) > 0).any() else km

    def same_trade(self) -> Floats:
        """Positive where the profile, the ads chosen or the graph speak for a job's kind of work."""
        return self.profile[1] + self.viewed + self.linked

    def least_km(self) -> Floats:
        """To the nearest place that is known of the seeker."""
        has_home = ~np.isnan(self.seekers["place"][:, :1])
        return np.where(has_home, np.minimum(self.home_km, self.area_km), self.area_km)

    def points(self, weights: Weights) -> Floats:
        """The ad's own terms are summed beforehand, as its appeal."""
        total = np.zeros_like(self.linked)
        if any(weights[name].any() for name in AD_TERMS):
            total += self.jobs["appeal"]
        for name in PAIR_TERMS:
            if weights[name].any():
                total += self.term(name, weights[name])
        return total

    def term(self, name: str, weights: Floats) -> Floats:
        return np.broadcast_to(self._term(name, weights), self.linked.shape)

    def _term(self, name: str, weights: Floats) -> Floats:
        seekers, jobs = self.seekers, self.jobs
        match name:
            case "profile":
                return weights[0] * self.profile[0]
            case "home":
                return steps(self.home_km, HALVING_KM, weights) - weights.sum()
            case "area":
                return steps(self.area_km, HALVING_KM, (seekers["area kind"] @ weights.reshape(2, -1)).T[:, :, None])
            case "viewed":
                return (seekers["profile kind"] @ weights)[:, None] * self.viewed
            case "history":
                return (weights[0] + weights[1] / STRONG_LINK * self.linked) * self.linked
            case "taste":
                return inner_products(scale_columns(seekers["values"], weights[self.categories]), jobs, "values")
            case "amounts" if not jobs["amounts"].any():
                return np.zeros((1, 1), np.float32)
            case "amounts":
                return seekers["amounts"] * np.tile(weights, 2) @ np.hstack([jobs["amounts"], jobs["amounts"] ** 2]).T
        return ad_term(name, jobs, weights)


def ad_term(name: str, jobs: Encoding, weights: Floats) -> Floats:
    """(jobs,), the same for every seeker."""
    match name:
        case "age":
            return steps(jobs["age"], HALVING_AGES, weights)
        case "closing":
            return steps(jobs["days left"], HALVING_DAYS_LEFT, weights)
        case "demand":
            return jobs["demand"] @ weights
    return np.column_stack([jobs["amounts"], jobs["remote"]]) @ weights
