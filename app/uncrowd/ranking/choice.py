"""Every seeker's list from their shortlist, at given prices: `Rule.rank`, compiled."""

from dataclasses import dataclass, replace

import numpy as np

from uncrowd.arrays import Floats, Ints, Keys
from uncrowd.compiled import kernel, step
from uncrowd.ranking.compiled import LOWEST_KEY, gumbel_of, sort_key
from uncrowd.ranking.gains import gains
from uncrowd.ranking.rule import FLOOR_BISECTIONS, Rule
from uncrowd.ranking.shortlist import Shortlist

FULL_WEIGHT = 2**FLOOR_BISECTIONS


@dataclass(frozen=True)
class Choice:
    columns: Ints  # (seekers, k) of the shortlist, best first; -1 where a list is short
    weights: Floats  # (seekers,) the weight that the floor leaves to prices
    gains: Floats  # (seekers,) their sum over the list
    loads: Ints  # (jobs,)
    free_loads: Ints  # (jobs,) without the seekers whom the floor protects


def choose(shortlist: Shortlist, rule: Rule, prices: Floats | None = None, guesses: Floats | None = None) -> Choice:
    """With no prices, the greedy lists. Good guesses of the weights make it quicker, and change nothing."""
    seekers, jobs = len(shortlist.jobs), len(shortlist.employers)
    choice = Choice(
        np.full((seekers, min(rule.k, shortlist.jobs.shape[1])), -1, np.int32),
        np.ones(seekers, np.float32) if guesses is None else guesses.copy(),
        np.zeros(seekers),
        np.zeros(jobs, np.int32),
        np.zeros(jobs, np.int32),
    )
    room = np.where(shortlist.relevance > 0, shortlist.relevance, np.nan) * (1 - rule.kept_share)
    choose_lists(
        shortlist.jobs,
        shortlist.gains,
        shortlist.draws,
        np.fmax(shortlist.greedy_gains - room, -np.inf),
        np.zeros(jobs, np.float32) if prices is None else prices.astype(np.float32, copy=False),
        np.float32(rule.tie_scale),
        shortlist.employers,
        shortlist.copies,
        rule.employer_limit,
        choice.columns,
        choice.weights,
        choice.gains,
        choice.loads,
        choice.free_loads,
    )
    return choice


def with_greedy(bare: Shortlist, rule: Rule, references: Floats) -> tuple[Shortlist, Choice]:
    """The shortlist with the gains and the relevance of its greedy lists, and those lists."""
    greedy = choose(bare, Rule(rule.k, rule.employer_limit))
    relevance = greedy.gains - (greedy.columns >= 0).sum(axis=1) * gains(references[:, None], bare.origins, float)[:, 0]
    return replace(bare, greedy_gains=greedy.gains, relevance=relevance), greedy


def standings(shortlist: Shortlist, rule: Rule, prices: Floats, choice: Choice) -> Ints:
    """(seekers, width) int64 keys, the lowest first in line: the chosen list, then the rest by falling value."""
    keys = np.empty(shortlist.jobs.shape, np.int64)
    write_standings(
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


def losses(gains_forgone: Floats, relevance: Floats) -> Floats:
    """The share of their greedy list's relevance that each seeker gives up; 0 where it has none."""
    return np.divide(gains_forgone, relevance, out=np.zeros(len(relevance)), where=relevance > 0)


@kernel
def choose_lists(
    jobs: Ints,
    gains: Floats,
    draws: Ints,
    least: Floats,
    prices: Floats,
    tie_scale: np.float32,
    employers: Keys,
    copies: Ints,
    limit: int,
    columns: Ints,
    weights: Floats,
    totals: Floats,
    loads: Ints,
    free_loads: Ints,
) -> None:
    width, k = jobs.shape[1], columns.shape[1]
    bonuses, keys, line = np.empty(width, np.float32), np.empty(width, np.int64), np.empty(width, np.uint32)
    states, trial = np.empty(width, np.uint8), np.empty(k, np.int32)
    for seeker in range(len(jobs)):
        row, gain, draw, chosen = jobs[seeker], gains[seeker], draws[seeker], columns[seeker]
        related = _bonuses(row, gain, draw, prices, tie_scale, bonuses)
        listed = min(related, k)
        for column in range(related):
            line[column] = column

        # Find the largest weight that keeps the floor: stride away from the guess until it is bracketed, then bisect.
        kept, broken, tried = -1, FULL_WEIGHT + 1, int(weights[seeker] * FULL_WEIGHT)
        stride = 1 if tried < FULL_WEIGHT else broken
        while broken - kept > 1:
            _write_keys(gain, bonuses, draw, np.float32(tried / FULL_WEIGHT), related, keys)
            _sort_front(keys, line, related, listed)
            if not _take_front(line, listed, row, employers, copies, limit, trial):
                _take_within_limit(keys[:related], row, employers, copies, limit, states, trial[:listed])
            total = _sum_at(gain, trial, listed)
            if total >= least[seeker] or related <= k or tried == 0:
                kept, tried, totals[seeker] = tried, tried + stride, total
                for place in range(listed):
                    chosen[place] = trial[place]
            else:
                broken, tried = tried, tried - stride
            stride *= 2
            if not kept < tried < broken:
                tried = (kept + broken) // 2
        weights[seeker] = kept / FULL_WEIGHT
        _fill_and_count(row, chosen, related, kept == FULL_WEIGHT, loads, free_loads)


@step
def _bonuses(jobs: Ints, gains: Floats, draws: Ints, prices: Floats, tie_scale: np.float32, bonuses: Floats) -> int:
    """Write each related job's tie term less its price, and return how many there are."""
    related = len(jobs)
    while related and gains[related - 1] == -np.inf:
        related -= 1
    for column in range(related):
        bonuses[column] = tie_scale * gumbel_of(draws[column]) - prices[np.uint32(jobs[column])]
    return related


@step
def _write_keys(gains: Floats, bonuses: Floats, draws: Ints, weight: np.float32, related: int, keys: Ints) -> None:
    for column in range(related):
        keys[column] = sort_key(gains[column] + weight * bonuses[column], draws[column])


@step
def _sort_front(keys: Ints, line: Ints, related: int, count: int) -> None:
    """Bring the best columns to the front of the line, by insertion: the line is nearly in order already."""
    one, last = np.uint64(1), np.uint64(max(count - 1, 0))
    bar = LOWEST_KEY
    for place in range(np.uint64(related)):
        column = line[place]
        key = keys[column]
        if key > bar:
            at = np.uint64(min(np.uint64(place), last))
            line[place] = line[at]
            while at and keys[line[at - one]] < key:
                line[at] = line[at - one]
                at -= one
            line[at] = column
            if place >= last:
                bar = keys[line[last]]


@step
def _take_front(line: Ints, count: int, jobs: Ints, employers: Keys, copies: Ints, limit: int, chosen: Ints) -> bool:
    """Returns whether that list keeps to the employer limit, and holds no ad twice."""
    within_limit = True
    for place in range(count):
        chosen[place] = line[place]
        if 0 < limit <= place:
            within_limit &= not _is_full(employers[jobs[line[place]]], jobs, chosen, place, employers, limit)
        ad = copies[np.uint32(jobs[line[place]])]
        for earlier in range(place if ad else 0):
            within_limit &= copies[jobs[line[earlier]]] != ad
    return within_limit


@step
def _sum_at(gains: Floats, chosen: Ints, count: int) -> float:
    total = 0.0
    for place in range(count):
        total += gains[np.uint32(chosen[place])]
    return total


@step
def _is_full(employer: np.uint64, jobs: Ints, chosen: Ints, count: int, employers: Keys, limit: int) -> bool:
    shown = 0
    for place in range(count if employer else 0):
        shown += employers[np.uint32(jobs[np.uint32(chosen[place])])] == employer
    return shown >= limit


@step
def _take_within_limit(
    keys: Ints, jobs: Ints, employers: Keys, copies: Ints, limit: int, states: Ints, chosen: Ints
) -> None:
    """Take the best job of an employer who has room, again and again; then those passed over; then copies."""
    taken, copied, passed_over, open_ = 0, 1, 2, 3
    states[:] = open_
    for place in range(len(chosen)):
        best = 0
        for column in range(1, len(keys)):
            if states[column] > states[best] or (states[column] == states[best] and keys[column] > keys[best]):
                best = column
        chosen[place], states[best], employer = best, taken, employers[jobs[best]]
        ad = copies[jobs[best]]
        for column in range(len(keys) if ad else 0):
            if states[column] != taken and copies[jobs[column]] == ad:
                states[column] = copied
        if limit and _is_full(employer, jobs, chosen, place + 1, employers, limit):
            for column in range(len(keys)):
                if states[column] == open_ and employers[jobs[column]] == employer:
                    states[column] = passed_over


@step
def _fill_and_count(jobs: Ints, chosen: Ints, related: int, free: bool, loads: Ints, free_loads: Ints) -> None:
    for place in range(len(chosen)):
        if place >= related:
            if jobs[place] < 0:
                break
            chosen[place] = place
        job = np.uint32(jobs[np.uint32(chosen[place])])
        loads[job] += 1
        free_loads[job] += free


@kernel
def write_standings(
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
        _write_keys(gain, bonuses, draw, weights[seeker], related, key)
        for column in range(width):
            key[column] = ~(key[column] if column < related else LOWEST_KEY + width - column)
        for place in range(min(related, chosen.shape[1])):
            key[chosen[seeker, place]] = LOWEST_KEY + place
