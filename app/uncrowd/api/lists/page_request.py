"""Choosing one page for one seeker: from their stored list as far as it holds, then from live scores."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from uncrowd.api.lists.cursor import Cursor
from uncrowd.api.lists.filters import Filter
from uncrowd.api.lists.live import LiveScores
from uncrowd.api.lists.page import ListPage, RankedRows, cut_page
from uncrowd.api.lists.visitors import VisitorState
from uncrowd.arrays import NO_ROWS, Floats, Ints, Mask
from uncrowd.mirror.view import SeekerState, StoredList, View
from uncrowd.ranking.rule import Rule
from uncrowd.settings import Settings
from uncrowd_client.messages.lists import ListOptions, Ranking

SPARE_DEPTH, FILTERED_SPARE_DEPTH = 15, 100
"""How far past the page a live ranking goes at first. Ranking every job costs several times as much."""
NARROW_SHARE = 0.15
"""A filter that fewer jobs pass seldom fills a page from that depth."""
NARROW_COST = 300
"""But scoring all that pass costs share × jobs, and going deeper costs about this ÷ share."""
_NO_JOBS = RankedRows(NO_ROWS, np.empty(0))


def pricing(view: View, ranking: Ranking, settings: Settings, live: LiveScores | None = None) -> tuple[Rule, Floats]:
    """The rule and the prices by which to rank. Without a plan, or its scorer, both are the greedy ones."""
    if view.plan and ranking == "plan" and (not live or live.priced):
        return view.plan.rule, view.prices
    limits = view.plan.rule if view.plan else settings.make_policy()
    return Rule(limits.k, limits.employer_limit), np.zeros(len(view.jobs))


@dataclass(slots=True)
class PageRequest:
    view: View
    seeker: SeekerState | VisitorState
    options: ListOptions
    cursor: Cursor
    settings: Settings
    shown: Ints  # the rows of earlier pages
    unwanted: Ints  # and those that the request excludes, or that count as seen
    filters: list[Filter]

    def from_stored(self) -> ListPage | None:
        """None unless the stored list alone settles the page."""
        if not (isinstance(self.seeker, SeekerState) and (stored := self._stored_list(self.seeker))):
            return None
        size, ranked = self.options.n, self._still_valid(self.seeker, stored)
        if len(ranked) > size and self._starts_as_planned(ranked, stored):
            return ListPage(ranked[:size], has_more=True, within_limits=True)
        page = self._cut(ranked)
        return page if page.settled or self._holds_every_job(self.seeker, stored) else None

    def from_live(self, live: LiveScores) -> ListPage:
        """Whatever the stored list still offers comes first, so that a longer page extends a shorter one."""
        head, reserved = _NO_JOBS, NO_ROWS
        if isinstance(self.seeker, SeekerState):
            reserved = reserved_rows(self.seeker, self.options.ranking)
            if stored := self._stored_list(self.seeker):
                # Without its fillers, since a job that has become related goes before them.
                head = self._still_valid(self.seeker, stored).related
        for ranked in self._rankings(live, reserved):
            if (page := self._cut(head.followed_by(self._wanted(ranked)))).settled:
                break
        return page

    def _rankings(self, live: LiveScores, reserved: Ints) -> Iterable[RankedRows]:
        """The best jobs that pass a narrow filter lie far down the list, so all that pass are scored and ranked."""
        rule, prices = pricing(self.view, self.options.ranking, self.settings, live)
        narrow_share = min(NARROW_SHARE, (NARROW_COST / max(len(live.jobs), 1)) ** 0.5)
        if not self.filters or self._pass(live.rows).sum() > narrow_share * len(live.rows):
            spare = FILTERED_SPARE_DEPTH if self.filters else SPARE_DEPTH
            return live.rankings(rule, prices, self.options.n + len(self.unwanted) + spare, reserved)
        known = [each.passing for each in self.filters if each.passing is not None]
        rows = min(known, key=len) if known else np.arange(len(live.jobs))
        live = live.including(rows[self._pass(rows)])
        return [live.rank(rule, prices, len(live.rows), reserved)]

    def _stored_list(self, seeker: SeekerState) -> StoredList | None:
        """A new event outdates it, except for the further pages of a list that was begun before."""
        if not (plan := self.view.plan) or self.options.ranking != "plan" or self.options.q:
            return None
        has_moved_on = seeker.new_events > self.cursor.events_since(seeker.event_count)
        return None if has_moved_on and (plan.reads is None or "events" in plan.reads) else seeker.valid_list

    def _still_valid(self, seeker: SeekerState, stored: StoredList) -> RankedRows:
        """The stored jobs that may be shown, up to the first that was edited or repriced since."""
        ranked = RankedRows(stored.jobs, stored.scores)
        if not (available := self.view.jobs.available(time.time(), stored.jobs)).all():
            ranked = ranked[available]
        if (revised := self.view.revised[ranked.rows]).any():
            ranked = ranked[: int(revised.argmax())]
        return self._wanted(ranked.without(self.view.jobs.copies.with_copies(seeker.excluded)))

    def _wanted(self, ranked: RankedRows) -> RankedRows:
        if self.filters:
            ranked = ranked[self._pass(ranked.rows)]
        return (ranked.related if self.options.related else ranked).without(self.unwanted)

    def _pass(self, rows: Ints) -> Mask:
        return np.logical_and.reduce([each.passes(rows) for each in self.filters])

    def _starts_as_planned(self, ranked: RankedRows, stored: StoredList) -> bool:
        """The usual case. The solve has then seen to the employer limit already."""
        size, plan = self.options.n, self.view.plan
        if not (plan and size <= min(plan.rule.k, stored.intact)) or len(self.shown):
            return False
        return bool(ranked.rows[size - 1] == stored.jobs[size - 1])

    def _holds_every_job(self, seeker: SeekerState, stored: StoredList) -> bool:
        """A list shorter than the stored depth had every eligible job, and still has if none was added or edited."""
        view = self.view
        short = view.plan is not None and stored.length < view.plan.depth
        return short and not seeker.acted and not view.jobs.available(time.time(), np.flatnonzero(view.revised)).any()

    def _cut(self, ranked: RankedRows) -> ListPage:
        limit = (self.view.plan.rule if self.view.plan else self.settings.make_policy()).employer_limit
        return cut_page(ranked, self.options.n, self.view.jobs, limit, self.shown, self.unwanted)


def reserved_rows(seeker: SeekerState, ranking: Ranking) -> Ints:
    """The jobs for which the plan reserved a slot in this seeker's list."""
    return seeker.stored.jobs[seeker.stored.reserved] if ranking == "plan" and seeker.stored else NO_ROWS
