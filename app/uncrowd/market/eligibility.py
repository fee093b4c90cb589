"""Which jobs a seeker may be shown, in the solve and at request time. What is unknown rules nothing out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba.extending import register_jitable

from uncrowd.arrays import ALONE, Floats, Ints, Mask
from uncrowd.compiled import kernel, plain
from uncrowd.market.geography import EARTH_RADIUS_KM
from uncrowd.market.jobs import Jobs
from uncrowd.market.keys import UNNAMED
from uncrowd.market.market import Market
from uncrowd.market.places.areas import km_between_areas, km_to_area
from uncrowd.market.ragged import Ragged
from uncrowd.market.seekers import Seekers
from uncrowd.memo import Attached

COMMUTE_KM = 50


@dataclass(frozen=True)
class Requirement:
    """Something that a seeker may ask of every job. `met_by` holds only for seekers who ask it.

    Both take the seekers' rows, and `met_by` takes the jobs' as `eligible` does.
    """

    asked_by: Callable[[Seekers, Ints], Mask]
    met_by: Callable[[Seekers, Ints, Jobs, Ints], Mask]


def too_far(seekers: Seekers, rows: Ints, limits_km: Floats, jobs: Jobs, job_rows: Ints) -> Mask:
    """(seekers, w), remote jobs too. Where only a country or a region is known, all of it must be out of range."""
    homes, home_areas, further = seekers.places[rows], seekers.areas[rows], jobs.further_places
    places = jobs.places, plain(further.starts, np.int64), further.values
    far = _farther(
        homes,
        plain(limits_km, np.float64),
        *places,
        plain(job_rows if job_rows.ndim == 2 else job_rows[None], np.int64),
    )
    (vague,) = home_areas.nonzero()
    if jobs.has_areas:
        job_areas = jobs.areas[job_rows]
        for area in set(job_areas[job_areas > 0].tolist()):
            km = km_to_area(homes, area)
            for row in vague.tolist():
                km[row] = km_between_areas(int(home_areas[row]), area)
            if np.count_nonzero(beyond := km > limits_km):
                far |= beyond[:, None] & (job_areas == area)
    for area in set(home_areas[vague].tolist()):
        own = home_areas == area
        km = _km_from_area(area, jobs, job_rows[own] if job_rows.ndim == 2 else job_rows)
        far[own] |= km > limits_km[own, None]
    return far


@register_jitable  # type: ignore[untyped-decorator]
def cosine_at(distance_km: Any) -> Any:
    """The cosine below which two places are farther apart than this, rounding allowed for."""
    return np.cos(np.minimum(distance_km / EARTH_RADIUS_KM, np.pi)) - 1e-15


@kernel
def _farther(homes: Floats, limits_km: Floats, places: Floats, starts: Ints, further: Floats, jobs: Ints) -> Mask:
    """Whether all of a job's places are. `jobs` has one row for each home, or one that they share."""
    far = np.empty((len(homes), jobs.shape[1]), np.bool_)
    for seeker in range(len(homes)):
        (x, y, z), least = homes[seeker], cosine_at(limits_km[seeker])
        for place, job in enumerate(jobs[seeker % len(jobs)]):
            is_far = x * places[job, 0] + y * places[job, 1] + z * places[job, 2] < least
            if len(further):
                for at in range(starts[job], starts[job + 1]):
                    is_far &= x * further[at, 0] + y * further[at, 1] + z * further[at, 2] < least
            far[seeker, place] = is_far
    return far


def _km_from_area(area: int, jobs: Jobs, job_rows: Ints) -> Floats:
    """To the nearest place of each job; NaN for a job with none."""
    rows = job_rows.ravel()
    km, further = km_to_area(jobs.places[rows], area), jobs.further_places.take(rows)
    np.minimum.at(km, further.owners, km_to_area(further.values, area))
    return km.reshape(job_rows.shape)


def _near_enough(seekers: Seekers, rows: Ints, jobs: Jobs, job_rows: Ints) -> Mask:
    return ~too_far(seekers, rows, seekers.max_distance_km[rows], jobs, job_rows) | jobs.remote[job_rows]


def _wanted_contract(seekers: Seekers, rows: Ints, jobs: Jobs, job_rows: Ints) -> Mask:
    return jobs.contract_types.any_in(seekers.contract_types.take(rows), job_rows, if_empty=True)


def _employer_not_blocked(seekers: Seekers, rows: Ints, jobs: Jobs, job_rows: Ints) -> Mask:
    return ~jobs.employer_names.any_in(seekers.blocked_employers.take(rows), job_rows, if_empty=False)


def _is_remote(seekers: Seekers, rows: Ints, jobs: Jobs, job_rows: Ints) -> Mask:
    return np.broadcast_to(jobs.remote[job_rows], (len(rows), job_rows.shape[-1]))


def _trade_not_excluded(seekers: Seekers, rows: Ints, jobs: Jobs, job_rows: Ints) -> Mask:
    return ~jobs.trades.any_in(seekers.excluded_titles.take(rows), job_rows)


def _pays_enough(seekers: Seekers, rows: Ints, jobs: Jobs, job_rows: Ints) -> Mask:
    """A currency that one side does not name is taken to be the other's."""
    asked, offered = seekers.currencies[rows, None], jobs.currencies[job_rows]
    too_low = jobs.top_pay[job_rows] < seekers.least_pay[rows, None] * (1 - 1e-12)  # converting periods rounds
    return ~(too_low & ((asked == offered) | (asked == UNNAMED) | (offered == UNNAMED)))


def _licensed(seekers: Seekers, rows: Ints, jobs: Jobs, job_rows: Ints) -> Mask:
    return jobs.required_licences.all_in(seekers.licences.take(rows), job_rows)


def _lives_where_allowed(seekers: Seekers, rows: Ints, jobs: Jobs, job_rows: Ints) -> Mask:
    """Whoever lives near a remote job's office may take it, whatever its countries."""
    homes = Ragged(np.arange(len(rows) + 1), seekers.countries[rows])
    allowed = jobs.remote_countries.any_in(homes, job_rows, if_empty=True)
    if allowed.all():
        return allowed
    limits_km = np.fmin(seekers.max_distance_km[rows], COMMUTE_KM)
    return allowed | (jobs.cosines_from(seekers.places[rows], job_rows) >= cosine_at(limits_km)[:, None])


REQUIREMENTS = {
    "distance": Requirement(lambda seekers, rows: ~np.isnan(seekers.max_distance_km[rows]), _near_enough),
    "contract": Requirement(lambda seekers, rows: seekers.contract_types.filled(rows), _wanted_contract),
    "blocked_employer": Requirement(
        lambda seekers, rows: seekers.blocked_employers.filled(rows), _employer_not_blocked
    ),
    "pay": Requirement(lambda seekers, rows: ~np.isnan(seekers.least_pay[rows]), _pays_enough),
    "licence": Requirement(lambda seekers, rows: seekers.lists_licences[rows], _licensed),
    "country": Requirement(lambda seekers, rows: seekers.countries[rows] != UNNAMED, _lives_where_allowed),
    "remote_only": Requirement(lambda seekers, rows: seekers.remote_only[rows], _is_remote),
    "excluded_title": Requirement(lambda seekers, rows: seekers.excluded_titles.filled(rows), _trade_not_excluded),
}
"""By the names that replies give them."""
_ASKED = Attached[list[Requirement]]()  # by `max_distance_km`, an array that seekers with equal limits share


def eligible(market: Market, seeker_rows: Ints, job_rows: Ints) -> Mask:
    """(n, w) for n seekers against w distinct jobs: shared ones (w,), or each seeker's own (n, w)."""
    jobs, seekers = market.jobs, market.seekers
    allowed = np.empty((len(seeker_rows), job_rows.shape[-1]), bool)
    allowed[:] = jobs.available(market.now, job_rows)
    allowed[~seekers.active[seeker_rows]] = False
    for requirement in REQUIREMENTS.values():
        if count := np.count_nonzero(asking := requirement.asked_by(seekers, seeker_rows)):
            own = slice(None) if count == len(asking) else asking
            theirs = job_rows[own] if job_rows.ndim == 2 else job_rows
            allowed[own] &= requirement.met_by(seekers, seeker_rows[own], jobs, theirs)
    if len(seekers.excluded.values) and len((excluded := seekers.excluded.take(seeker_rows)).values):
        _strike_out(allowed, jobs.copies.added_to(excluded), job_rows, len(jobs))
    return allowed


def eligible_rows(seeker: Seekers, jobs: Jobs, rows: Ints, now: float) -> Ints:
    """Those of these rising rows that are `eligible` for one seeker, at the cost of only what that seeker asks."""

    def asked(_: object) -> list[Requirement]:
        return [requirement for requirement in REQUIREMENTS.values() if requirement.asked_by(seeker, ALONE)[0]]

    if not (len(rows) and seeker.active[0]):
        return rows[:0]
    allowed = jobs.available(now, rows)
    for requirement in _ASKED.of(seeker.max_distance_km, asked):
        allowed &= requirement.met_by(seeker, ALONE, jobs, rows)[0]
    if len(seeker.excluded.values):
        places = rows.searchsorted(struck := jobs.copies.with_copies(seeker.excluded.values))
        allowed[places[rows.take(places, mode="clip") == struck]] = False
    return rows[allowed]


def unmet(seekers: Seekers, rows: Ints, jobs: Jobs, job_rows: Ints) -> dict[str, Mask]:
    """By the name of each requirement that rules out any of these pairs, (n, w) which."""
    failed = {
        name: asking[:, None] & ~requirement.met_by(seekers, rows, jobs, job_rows)
        for name, requirement in REQUIREMENTS.items()
        if len(job_rows) and (asking := requirement.asked_by(seekers, rows)).any()
    }
    return {name: pairs for name, pairs in failed.items() if pairs.any()}


def has_requirements(seekers: Seekers, rows: Ints) -> Mask:
    return np.logical_or.reduce([requirement.asked_by(seekers, rows) for requirement in REQUIREMENTS.values()])


def _strike_out(allowed: Mask, excluded: Ragged, job_rows: Ints, job_count: int) -> None:
    if job_rows.ndim == 2:
        offsets = np.arange(len(excluded)) * job_count
        allowed &= ~np.isin(job_rows + offsets[:, None], excluded.values + offsets[excluded.owners])
        return
    column_of = np.full(job_count, -1, np.int32)
    column_of[job_rows] = np.arange(len(job_rows))
    columns = column_of[excluded.values]
    allowed[excluded.owners[columns >= 0], columns[columns >= 0]] = False
