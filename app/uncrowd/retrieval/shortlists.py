"""One pass over a shard, which keeps for each seeker the jobs that their list could hold near the given prices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from uncrowd.arrays import Floats, Ints, Keys, Mask, padded
from uncrowd.compiled import plain
from uncrowd.market.jobs import Jobs
from uncrowd.ranking.choice import choose, standings, with_greedy
from uncrowd.ranking.costs import CAP
from uncrowd.ranking.gains import anchors, gains
from uncrowd.ranking.rule import Rule, fill, reference_depth
from uncrowd.ranking.shortlist import Shortlist
from uncrowd.ranking.top_k import Valuation, identify, pick_best, take
from uncrowd.retrieval.search import Block, Query, Searchable

EVERYONE = slice(None)
ORIGIN_SAMPLE = 12
COPIES_IN_LINE = 3  # of one ad: enough for prices to choose among them, and few enough to leave room for other ads


@dataclass(frozen=True)
class Shortlisted(Shortlist):
    """A shortlist, with what it takes to turn a choice from it into lists and figures."""

    rows: Ints  # (seekers,) in the whole market
    scores: Floats  # (seekers, width) as the scorer gave them, less fatigue; NaN after the related jobs
    greedy: Ints  # (seekers, k) job rows
    complete: Mask  # (seekers,) whether the row holds every related job
    related_jobs: Mask  # (jobs,) related to any of these seekers

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        per_job: dict[str, Any] = {name: getattr(parts[0], name) for name in ("employers", "copies", "related_jobs")}
        per_seeker = (name for name in vars(parts[0]) if name not in per_job)
        return cls(**per_job, **{name: np.concatenate([getattr(part, name) for part in parts]) for name in per_seeker})


def shortlist(source: Searchable, query: Query, rule: Rule, prices: Floats | None, width: int) -> Shortlisted:
    """The first `width` less k places of each row are the seeker's list at these prices, and what follows it."""
    related = np.zeros(len(source.jobs), bool)
    prices = None if prices is None else prices.astype(np.float32)
    parts = [_shortlist_block(Block.empty(), source.jobs, rule, prices, width, related)]
    for block in source.blocks(query):
        note_related(block, related)
        parts.append(
            _shortlist_block(
                block.less(rule.fatigue) if rule.fatigue else block, source.jobs, rule, prices, width, related
            )
        )
        if rule.fatigue:  # the floor counts from the best list under fatigue, but greedy has none
            fresh = _shortlist_block(block, source.jobs, Rule(rule.k, rule.employer_limit), None, rule.k, related)
            parts[-1].greedy[:] = fresh.greedy
    return Shortlisted.join(parts)


def note_related(block: Block, related: Mask) -> None:
    for rows in slice(1), EVERYONE:  # the first seeker often settles it for every job
        unseen = np.flatnonzero(~related[block.jobs])
        related[block.jobs[unseen]] = (block.allowed[rows, unseen] & np.isfinite(block.scores[rows, unseen])).any(0)


def _shortlist_block(
    block: Block, jobs: Jobs, rule: Rule, prices: Floats | None, width: int, related: Mask
) -> Shortlisted:
    picks = Picks(block, jobs, rule)
    picks.add(max(reference_depth(rule.k), width if prices is None else 0, CAP if rule.costs else 0))
    if prices is None:
        prices = np.zeros(len(jobs), np.float32)
    else:
        with np.errstate(invalid="ignore"):  # past carot's cap all scores count the same, and -inf becomes NaN
            picks.add(width - rule.k, prices, scores=picks.scores * 0 if rule.costs else None)
    narrow, weights = _narrow(picks, rule, prices, width, related)

    if (protected := picks.unfinished & (weights < 1)).any():
        # Their lists lie between the best by score and the best by value, in jobs that neither pick may have.
        picks.add(width - rule.k, prices, weights)
        better, _ = _narrow(picks, rule, prices, width, related, protected)
        for name in ("jobs", "gains", "draws", "scores"):
            getattr(narrow, name)[protected] = getattr(better, name)
    _fill(narrow, picks, jobs, rule)
    return narrow


def _narrow(
    picks: "Picks", rule: Rule, prices: Floats, width: int, related: Mask, seekers: Mask | slice = EVERYONE
) -> tuple[Shortlisted, Floats]:
    """The first in line of all that was picked, and the weight that the floor leaves to prices."""
    wide, scores, greedy = picks.shortlist(seekers)
    wide = replace(wide, gains=rule.costs.utilities(scores)) if rule.costs else wide
    choice = choose(wide, rule, prices)
    line, complete = standings(wide, rule, prices, choice), ~picks.unfinished[seekers]
    if line.shape[1] > width:
        line = _further_copies_last(line, wide.jobs, wide.copies)
        _move_up(line, greedy, width - rule.k)  # the floor may fall back on the greedy list
        complete &= wide.jobs[:, width] < 0
    kept = padded(np.argsort(line)[:, :width].astype(np.int32), width, -1)
    narrow = replace(
        wide, jobs=take(wide.jobs, kept, -1), gains=take(wide.gains, kept, -np.inf), draws=take(wide.draws, kept, 0)
    )
    return Shortlisted(
        **vars(narrow),
        rows=picks.block.seekers[seekers],
        scores=take(scores, kept, np.nan),
        greedy=take(wide.jobs, greedy, -1),
        complete=complete,
        related_jobs=related,
    ), choice.weights


def _further_copies_last(line: Ints, jobs: Ints, copies: Ints) -> Ints:
    if not copies.any():
        return line
    groups, width = _groups_of(jobs, copies), line.shape[1]
    by_ad, further = np.lexsort((line, groups)), np.empty(line.shape, bool)
    np.put_along_axis(further, by_ad, _surplus(np.take_along_axis(groups, by_ad, 1), COPIES_IN_LINE), 1)
    return line.argsort().argsort() + width * (further + 2 * (jobs < 0))


def _move_up(line: Ints, columns: Ints, place: int) -> None:
    """Let none of each row's columns stand behind any but the first `place`."""
    seekers, listed = np.nonzero(columns >= 0)[0], columns[columns >= 0]
    limits = np.partition(line, place - 1)[:, place - 1] + 1
    line[seekers, listed] = np.minimum(line[seekers, listed], limits[seekers])


def _fill(narrow: Shortlisted, picks: "Picks", jobs: Jobs, rule: Rule) -> None:
    """Draw unrelated jobs into the places that related ones leave empty."""
    short, width = np.flatnonzero(narrow.jobs[:, -1] < 0), narrow.jobs.shape[1]
    unrelated = picks.left[short] & np.isnan(picks.block.scores[short])
    short, unrelated = short[unrelated.any(axis=1)], unrelated[unrelated.any(axis=1)]
    if not len(short):
        return
    drawn = _draw_lots(replace(picks.block.only(short), allowed=unrelated), jobs, rule, width)
    for row, lots in zip(short, drawn, strict=True):
        related, fillers = narrow.jobs[row, narrow.jobs[row] >= 0], lots[lots >= 0]
        if len(related) < rule.k:
            fillers = fill(related, fillers, jobs.employers, jobs.copies.groups, rule.employer_limit, rule.k)
            fillers = fillers[len(related) :]
            narrow.greedy[row, len(related) : len(related) + len(fillers)] = fillers[: rule.k - len(related)]
        narrow.jobs[row, len(related) : len(related) + len(fillers)] = fillers[: width - len(related)]


def _draw_lots(block: Block, jobs: Jobs, rule: Rule, count: int) -> Ints:
    """`rule.lottery`: a ranking in which the score is the log of the openings and the tie term has a scale of 1."""
    odds = np.broadcast_to(np.log(jobs.openings[block.jobs], dtype=np.float32), block.allowed.shape)
    by_lot, free = Rule(1, tie_scale=1.0), np.zeros(len(jobs), np.float32)
    lots = Picks(replace(block, scores=odds), jobs, replace(rule, tie_scale=1.0))
    lots.add(count, free)
    drawn, _, _ = lots.shortlist()
    return take(drawn.jobs, np.argsort(standings(drawn, by_lot, free, choose(drawn, by_lot))), -1)


class Picks:
    """The columns of a block that could reach each seeker's list, in one pick after another. None is picked twice."""

    def __init__(self, block: Block, jobs: Jobs, rule: Rule) -> None:
        self.block, self._jobs, self._rule = block, jobs, rule
        self._job_keys, self._employers = jobs.keys[block.jobs], jobs.employers[block.jobs]
        self._copies = jobs.copies.groups[block.jobs]
        self.scores = _in_float32(block, rule.k)
        self.left = plain(block.allowed)
        self.unfinished = np.ones(len(block.seekers), bool)  # the seekers who may have related jobs left
        self._picked = np.empty((len(block.seekers), 0), np.int32)

    def columns(self, seekers: Mask | slice = EVERYONE) -> Ints:
        """(seekers, width), padded at the end with -1."""
        picked = self._picked[seekers]
        has_gaps = (np.diff((picked >= 0).view(np.int8)) > 0).any()
        return -np.sort(-picked) if has_gaps else picked

    def add(
        self, count: int, prices: Floats | None = None, weights: Floats | None = None, scores: Floats | None = None
    ) -> None:
        """The best `count` that are left; and more where so few employers or ads share them that a list would be short.

        With weights, only the seekers pick whose weight is below 1.
        """
        picking = self.unfinished & (True if weights is None else weights < 1)
        scores = self.scores if scores is None else scores
        origins = take(scores, self._picked[:, :ORIGIN_SAMPLE], np.inf).min(axis=1, initial=np.inf)
        origins[origins == np.inf] = 0
        valuation = Valuation(
            np.zeros(len(self._job_keys), np.float32) if prices is None else prices[self.block.jobs],
            0.0 if prices is None else self._rule.tie_scale,
            1.0 if weights is None else weights,
            origins,
        )

        def pick(seekers: Mask, count: int, allowed: Mask) -> Ints:
            picked = pick_best(scores, allowed, (self.block.seeker_keys, self._job_keys), count, valuation, seekers)
            self._picked = np.hstack([self._picked, picked])
            return picked

        if not picking.any():
            return
        picked = pick(picking, count, self.left)
        self.unfinished &= ~picking | ((picked >= 0).sum(axis=1) == count)
        lacking = picking & self.unfinished & bool(self._employers.any())
        limit = self._rule.employer_limit or self._rule.k
        while lacking.any():
            distinct = _one_of_each_ad(picked, self._copies)
            surplus = _surplus(np.sort(_groups_of(distinct, self._employers)), limit)
            ads = (distinct >= 0).sum(axis=1)
            lacking &= (ads - surplus.sum(axis=1) < self._rule.k) | (ads < min(count, 2 * self._rule.k))
            if not lacking.any():
                break
            room = _has_room(distinct, self._employers, limit) & _has_room(distinct, self._copies, 1)
            more = pick(lacking, self._rule.k, self.left & room)
            self.left[np.nonzero(more >= 0)[0], more[more >= 0]] = False
            picked, lacking = np.hstack([picked, more]), lacking & (more[:, -1] >= 0)

    def shortlist(self, seekers: Mask | slice = EVERYONE) -> tuple[Shortlist, Floats, Ints]:
        """All that was picked, its scores, and the columns of the greedy list in it."""
        block, k = self.block, self._rule.k
        columns, keys = padded(self.columns(seekers), k, -1), block.seeker_keys[seekers]
        scores = take(block.scores, columns, np.nan, rows=np.arange(len(block.scores))[seekers])
        origins, references = anchors(scores, k)
        jobs, draws = identify(columns, keys, block.jobs, self._job_keys)
        unknown = np.zeros(len(columns))
        limited = self._jobs.employers, self._jobs.copies.groups
        bare = Shortlist(keys, jobs, gains(scores, origins), draws, origins, unknown, unknown, *limited)
        shortlist, greedy = with_greedy(bare, self._rule, references)
        return shortlist, scores, greedy.columns


def _surplus(ordered: Keys | Ints, limit: int) -> Mask:
    """In sorted rows of groups, each entry past its group's first `limit`. Group 0 has no limit."""
    surplus = np.zeros(ordered.shape, bool)
    surplus[:, limit:] = (ordered[:, limit:] == ordered[:, :-limit]) & (ordered[:, limit:] != 0)
    return surplus


def _one_of_each_ad(picked: Ints, copies: Ints) -> Ints:
    """The picked columns in any order, with -1 for further copies."""
    if not copies.any():
        return picked
    picked = np.take_along_axis(picked, np.argsort(_groups_of(picked, copies)), 1)
    return np.where(_surplus(_groups_of(picked, copies), 1), -1, picked)


def _has_room(picked: Ints, groups: Keys | Ints, limit: int) -> Mask:
    """(seekers, jobs): whether the job's group is still under the limit among those picked."""
    names, codes = np.unique(groups, return_inverse=True)
    counts = np.zeros((len(picked), len(names)), np.int32)
    np.add.at(counts, (np.arange(len(picked))[:, None], codes[picked]), _groups_of(picked, groups) != 0)
    return (counts < limit)[:, codes]


def _groups_of(columns: Ints, groups: Any) -> Any:
    return np.where(columns >= 0, groups[columns], 0)


def _in_float32(block: Block, k: int) -> Floats:
    if block.scores.dtype == np.float32:
        return block.scores
    origins, _ = anchors(np.where(block.allowed, block.scores, np.nan), k)
    return gains(block.scores, origins)
