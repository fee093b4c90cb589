"""The events that scorers read: as a weighted matrix of seekers by jobs, and as dated pairs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from uncrowd.arrays import Floats, Ints, Keys, Mask
from uncrowd.compiled import kernel, plain, rising_order, step
from uncrowd.errors import BadInput
from uncrowd.market.market import DAY, Market
from uncrowd.market.ragged import Ragged
from uncrowd.market.seekers import Seekers, of_type
from uncrowd.scoring.column_sums import Rows, filled, new_rows
from uncrowd.scoring.scorer import State
from uncrowd.scoring.sparse import Sparse, as_sparse, from_rows, places_among, with_values
from uncrowd_client.records import EVENT_TYPES, EventType

EVENT_WEIGHTS: Mapping[EventType, float] = {"view": 0.25, "click": 0.5, "save": 0.75, "apply": 1.0, "hire": 1.0}
LONGEST_HISTORY = 500  # the graph grows with the square of a history, so a crawler's must be cut
LEAST_CHOOSERS = 3  # what goes with an ad that fewer seekers chose would show what those few browsed
HALVING_CHOICES = 8  # a choice counts half once so many have followed it
USUAL_POSITION = 4  # of an impression that states none. Position r is read with a chance of 1/r
CLOCK_SLACK = 600  # seconds by which an impression may be logged after the choice that it led to
_DISMISS = EVENT_TYPES.index("dismiss")


def type_weights(weights: Mapping[EventType, float] = EVENT_WEIGHTS) -> Floats:
    return np.array([weights.get(name, 0) for name in EVENT_TYPES], np.float32)


def interest(seekers: Seekers, job_keys: Keys, weights: Floats) -> Sparse:
    """(seekers, rows of the job table): each pair's weightiest event, unless the seeker dismissed the job."""
    chosen, _ = recent_interest(*event_arrays(seekers), plain(job_keys), plain(weights, np.float32))
    return as_sparse(chosen, len(job_keys))


def event_arrays(seekers: Seekers) -> tuple[Ints, Any, int]:
    """What `recent_interest` takes of some seekers."""
    return plain(seekers.events.starts, np.int64), plain(seekers.events.values), LONGEST_HISTORY


@kernel
def recent_interest(starts: Ints, events: Any, longest: int, job_keys: Keys, weights: Floats) -> tuple[Rows, Rows]:
    """The interest, and the same jobs weighted by how lately they were chosen: 1 for a seeker's latest.

    Time counts back from that latest choice, so no clock is needed. Undated choices count alike, as old ones.
    """
    chosen, recency = new_rows(len(starts) - 1, len(events)), np.empty(len(events), np.float32)
    times = np.empty(len(events))  # of each chosen pair's latest sign of interest; 0 if it is undated
    for seeker in range(len(starts) - 1):
        own, first = events[starts[seeker] : starts[seeker + 1]], chosen.starts[seeker]
        by_key = np.empty(len(own))
        for at in range(len(own)):
            by_key[at] = job_keys[own[at].job]
        end = _merge_pairs(own, rising_order(by_key), weights, chosen, times, first)
        latest_first = first + rising_order(-times[first:end])[:longest]
        end, later = first + len(latest_first), 0
        chosen.starts[seeker + 1] = end
        jobs, chosen_weights, highest = chosen.columns[latest_first], chosen.values[latest_first], np.float32(0)
        for place, at in enumerate(latest_first):
            later = place if place and times[at] < times[latest_first[place - 1]] else later
            days = (times[latest_first[0]] - times[at]) / DAY
            chosen.columns[first + place], chosen.values[first + place] = jobs[place], chosen_weights[place]
            recency[first + place] = (
                np.sqrt(chosen_weights[place]) / (1 + later / HALVING_CHOICES) / (1 + np.log1p(days))
            )
            highest = max(highest, recency[first + place])
        for at in range(first, end):
            recency[at] /= highest
    return filled(chosen), filled(Rows(chosen.starts, chosen.columns, recency))


@step
def _merge_pairs(events: Any, order: Ints, weights: Floats, chosen: Rows, times: Floats, end: int) -> int:
    """Appends each job that one seeker chose and did not dismiss, and gives the new end. `order` groups the events."""
    weight, time, dismissed = np.float32(0), 0.0, False
    for place, at in enumerate(order):
        event = events[at]
        dismissed |= event.type == _DISMISS
        if weights[event.type] > 0:
            weight, time = max(weight, weights[event.type]), event.time if event.time > time else time
        if place + 1 == len(order) or events[order[place + 1]].job != event.job:
            if weight > 0 and not dismissed:
                chosen.columns[end], chosen.values[end], times[end] = event.job, weight, time
                end += 1
            weight, time, dismissed = np.float32(0), 0.0, False
    return end


def _by_pair(events: Ragged, job_count: int) -> tuple[Ints, Ints]:
    """An order that puts the events of each pair side by side, and where each pair begins in it."""
    pairs = events.owners * job_count + events.values["job"]
    order = np.argsort(pairs, kind="stable")
    return order, np.flatnonzero(np.diff(pairs[order], prepend=-1))


@dataclass(frozen=True)
class Meetings:
    """The distinct pairs of a seeker and a job that they chose or saw listed, by seeker. Times are first ones."""

    seekers: Ints
    jobs: Ints
    chosen: Mask
    chosen_at: Floats
    attention: Floats  # the chance that they read the job in a list before any choice of it; 0 if it was not shown
    shown_at: Floats

    @classmethod
    def of(cls, market: Market) -> Self:
        events = market.seekers.events
        events = events.where(of_type(events, ["impression", *EVENT_WEIGHTS]))
        order, firsts = _by_pair(events, len(market.jobs))
        shown, times, positions = (
            of_type(events, ["impression"])[order],
            *(events.values[name][order] for name in ("time", "position")),
        )
        chosen_at, shown_at = (np.fmin.reduceat(np.where(kind, times, np.nan), firsts) for kind in (~shown, shown))
        too_late = times > np.repeat(chosen_at, np.diff(firsts, append=len(order))) + CLOCK_SLACK
        read = (shown & ~too_late) / np.where(positions > 0, positions, USUAL_POSITION)
        chosen, attention = np.logical_or.reduceat(~shown, firsts), np.minimum(np.add.reduceat(read, firsts), 1)
        seekers, jobs = events.owners[order[firsts]], events.values["job"][order[firsts]]
        return cls(seekers, jobs, chosen, chosen_at, attention, shown_at)

    def before(self, moment: float) -> Self:
        """As they stood then. What is undated is taken to be earlier."""
        chosen, shown = self.chosen & ~(self.chosen_at >= moment), ~(self.shown_at >= moment)
        then = replace(
            self, chosen=chosen, chosen_at=np.where(chosen, self.chosen_at, np.nan), attention=self.attention * shown
        )
        return then.take(chosen | (then.attention > 0))

    def take(self, pairs: Ints | Mask) -> Self:
        return type(self)(*(column[pairs] for column in vars(self).values()))


@dataclass(frozen=True)
class Catalogue:
    """The jobs that had events when a scorer was fitted. Each has a column, and all other jobs share one more."""

    keys: Keys  # sorted, so that the order of the records has no effect
    weights: Floats  # of each event type
    until: float  # the time of the latest event; -inf if none is dated
    thin: Ints  # the columns of the jobs that too few seekers chose

    @classmethod
    def fit(cls, market: Market, weights: Floats) -> tuple[Self, Sparse]:
        """Also gives the matrix to fit on, whose rows are the seekers by rising key."""
        by_row = interest(market.seekers, market.jobs.keys, weights)[np.argsort(market.seekers.keys)]
        until = np.fmin(np.fmax.reduce(market.seekers.events.values["time"], initial=-np.inf), market.now)
        keys, choosers = np.unique(market.jobs.keys[by_row.indices], return_counts=True)
        catalogue = cls(keys, weights, float(until), np.flatnonzero(choosers < LEAST_CHOOSERS))
        return catalogue, catalogue.by_column(by_row, catalogue.columns(market.jobs.keys))

    @property
    def width(self) -> int:
        return len(self.keys) + 1

    def check(self, market: Market) -> None:
        if len(market.jobs) and not np.isin(market.jobs.keys, self.keys).any():
            raise BadInput("the model does not match this market: it knows none of its jobs")

    def columns(self, job_keys: Keys) -> Ints:
        return places_among(self.keys, job_keys)

    def by_column(self, by_row: Sparse, columns: Ints) -> Sparse:
        """A matrix over the job table's rows as one over the columns, less the jobs that have none."""
        rows = Ragged(by_row.indptr, columns[by_row.indices])
        known = rows.values < len(self.keys)
        by_column = from_rows(rows.where(known), by_row.data[known], self.width)
        by_column.sort_indices()
        return by_column

    def has_firm_job(self, history: Sparse) -> Mask:
        """Which rows of a matrix over the columns hold a job that is not thin."""
        return with_values(history, ~np.isin(history.indices, self.thin)).sum(axis=1) > 0

    def state(self) -> State:
        return {"keys": self.keys, "weights": self.weights, "until": np.array(self.until), "thin": self.thin}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state["keys"], state["weights"], float(state["until"]), state.get("thin", np.empty(0, int)))
