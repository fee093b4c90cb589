"""Every seeker's list from their shortlist, at given prices: `listing.Rule.rank`, compiled."""

from dataclasses import dataclass

import numpy as np

from uncrowd.arrays import Floats, Ints, Keys
from uncrowd.transport.compiled import LOWEST_KEY, gumbel_of, kernel, sort_key
from uncrowd.transport.listing import FLOOR_BISECTIONS, Rule
from uncrowd.transport.shortlist import Shortlist


@dataclass(frozen=True)
class Choice:
    columns: Ints  # (seekers, k) of the shortlist, best first; -1 where a list is short
    weights: Floats  # (seekers,) the weight that the floor leaves to prices
    relevance: Floats  # (seekers,) the sum of the chosen gains
    loads: Ints  # (jobs,)
    free_loads: Ints  # (jobs,) without the seekers whom the floor protects


def choose(shortlist: Shortlist, rule: Rule, prices: Floats | None = None) -> Choice:
    """With no prices, the greedy lists."""
    seekers, jobs = len(shortlist.jobs), len(shortlist.employers)
    choice = Choice(
        np.full((seekers, min(rule.k, shortlist.jobs.shape[1])), -1, np.int32),
        np.ones(seekers, np.float32),
        np.zeros(seekers),
        np.zeros(jobs, np.int32),
        np.zeros(jobs, np.int32),
    )
    protected = shortlist.relevance > 0
    _choose(
        shortlist.jobs,
        shortlist.gains,
        shortlist.draws,
        np.multiply(rule.kept_share, shortlist.relevance, out=np.full(seekers, -np.inf), where=protected),
        np.zeros(jobs, np.float32) if prices is None else prices.astype(np.float32, copy=False),
        np.float32(rule.tie_scale),
        shortlist.employers,
        rule.employer_limit,
        *vars(choice).values(),
    )
    return choice


def standings(shortlist: Shortlist, rule: Rule, prices: Floats, choice: Choice) -> Ints:
    """(seekers, width) int64 keys, the lowest first in line: the chosen list, then the rest by falling value."""
    keys = np.empty(shortlist.jobs.shape, np.int64)
    _stand(
        shortlist.jobs,
        shortlist.gains,
        shortlist.draws,
        prices.astype(np.float32, copy=False),
        np.float32(rule.tie_scale),
        choice.weights,
        choice.columns,
        keys,
    )
    return keys


def losses(relevance: Floats, greedy_relevance: Floats) -> Floats:
    """The share of their greedy list's relevance that each seeker gives up; 0 where it has none."""
    return 1 - np.divide(relevance, greedy_relevance, out=np.ones(len(relevance)), where=greedy_relevance > 0)


@kernel
def _choose(
    jobs: Ints,
    gains: Floats,
    draws: Ints,
    least: Floats,
    prices: Floats,
    tie_scale: np.float32,
    employers: Keys,
    limit: int,
    columns: Ints,
    weights: Floats,
    relevance: Floats,
    loads: Ints,
    free_loads: Ints,
) -> None:
    width, k = jobs.shape[1], columns.shape[1]
    bonuses, keys, best_keys = np.empty(width, np.float32), np.empty(width, np.int64), np.empty(k, np.int64)
    for seeker in range(len(jobs)):
        row, gain, draw, chosen = jobs[seeker], gains[seeker], draws[seeker], columns[seeker]
        related = _bonuses(row, gain, draw, prices, tie_scale, bonuses)
        listed = min(related, k)

        # Try the full weight. If the list breaks the floor, bisect for the largest that does not, and end on that.
        kept, weight, step = 0.0, 1.0, 1.0
        for attempt in range(FLOOR_BISECTIONS + 2):
            for column in range(related):
                keys[column] = sort_key(gain[column] + np.float32(weight) * bonuses[column], draw[column])
            _take_best(keys, related, best_keys, chosen, listed)
            if limit and _passes_limit(row, chosen, listed, employers, limit):
                _take_within_limit(keys[:related], row, chosen[:listed], employers, limit)
            total = 0.0
            for place in range(listed):
                total += gain[chosen[place]]
            if total >= least[seeker] or related <= k:
                kept = weight
                if attempt in (0, FLOOR_BISECTIONS):
                    break
            step = step / 2 if attempt < FLOOR_BISECTIONS else 0.0
            weight = kept + step
        weights[seeker], relevance[seeker] = kept, total

        for place in range(k):
            if place >= related and row[place] >= 0:
                chosen[place] = place
            if chosen[place] >= 0:
                loads[row[chosen[place]]] += 1
                free_loads[row[chosen[place]]] += kept == 1


@kernel
def _bonuses(jobs: Ints, gains: Floats, draws: Ints, prices: Floats, tie_scale: np.float32, bonuses: Floats) -> int:
    """Write each related job's tie term less its price, and return how many there are."""
    related = len(jobs)
    while related and gains[related - 1] == -np.inf:
        related -= 1
    for column in range(related):
        bonuses[column] = tie_scale * gumbel_of(draws[column]) - prices[np.uint32(jobs[column])]
    return related


@kernel
def _take_best(keys: Ints, related: int, best_keys: Ints, chosen: Ints, count: int) -> None:
    """By insertion, which is quickest here because shortlists come nearly sorted."""
    bar = LOWEST_KEY
    for column in range(related):
        key = keys[column]
        if key > bar:
            place = min(column, count - 1)
            while place > 0 and best_keys[place - 1] < key:
                best_keys[place], chosen[place] = best_keys[place - 1], chosen[place - 1]
                place -= 1
            best_keys[place], chosen[place] = key, column
            if column >= count - 1:
                bar = best_keys[count - 1]


@kernel
def _passes_limit(jobs: Ints, chosen: Ints, count: int, employers: Keys, limit: int) -> bool:
    for place in range(limit, count):
        if _is_full(employers[jobs[chosen[place]]], jobs, chosen, place, employers, limit):
            return True
    return False


@kernel
def _is_full(employer: np.uint64, jobs: Ints, chosen: Ints, count: int, employers: Keys, limit: int) -> bool:
    shown = 0
    if employer:
        for place in range(count):
            shown += employers[jobs[chosen[place]]] == employer
    return shown >= limit


@kernel
def _take_within_limit(keys: Ints, jobs: Ints, chosen: Ints, employers: Keys, limit: int) -> None:
    """Take the best job of an employer who has room, again and again; then the best of those passed over."""
    passed_over = LOWEST_KEY + 1
    open_keys = keys.copy()
    for place in range(len(chosen)):
        best = open_keys.argmax()
        if open_keys[best] == passed_over:
            for column in range(len(keys)):
                if open_keys[column] == passed_over and keys[column] > keys[best]:
                    best = column
        chosen[place], open_keys[best] = best, LOWEST_KEY
        employer = employers[jobs[best]]
        if _is_full(employer, jobs, chosen, place + 1, employers, limit):
            for column in range(len(keys)):
                if employers[jobs[column]] == employer:
                    open_keys[column] = min(open_keys[column], passed_over)


@kernel
def _stand(
    jobs: Ints,
    gains: Floats,
    draws: Ints,
    prices: Floats,
    tie_scale: np.float32,
    weights: Floats,
    chosen: Ints,
    keys: Ints,
) -> None:
    width = jobs.shape[1]
    bonuses = np.empty(width, np.float32)
    for seeker in range(len(jobs)):
        gain, draw, key = gains[seeker], draws[seeker], keys[seeker]
        related = _bonuses(jobs[seeker], gain, draw, prices, tie_scale, bonuses)
        for column in range(related):
            key[column] = ~sort_key(gain[column] + weights[seeker] * bonuses[column], draw[column])
        for column in range(related, width):
            key[column] = ~(LOWEST_KEY + width - column)
        for place in range(min(related, chosen.shape[1])):
            key[chosen[seeker, place]] = LOWEST_KEY + place
