"""One pass over a shard, which keeps for each seeker the jobs that their list could hold near the given prices."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from uncrowd.arrays import Floats, Ints, Mask
from uncrowd.market.jobs import Jobs
from uncrowd.planning.blocks import Block, Search, Source
from uncrowd.planning.picks import Picks, gains, padded, references
from uncrowd.transport.costs import CAP
from uncrowd.transport.listing import Rule, fill, reference_depth
from uncrowd.transport.picking import identify, take
from uncrowd.transport.selection import choose, standings
from uncrowd.transport.shortlist import Shortlist


@dataclass(frozen=True)
class Shortlisted(Shortlist):
    """A shortlist, with what it takes to turn a choice from it into lists and figures."""

    rows: Ints  # (seekers,) in the whole market
    scores: Floats  # (seekers, width) as the scorer gave them; NaN after the related jobs
    greedy: Ints  # (seekers, k) job rows
    complete: Mask  # (seekers,) whether the row holds every related job
    related_jobs: Mask  # (jobs,) related to any of these seekers

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        per_job = {"employers": parts[0].employers, "related_jobs": parts[0].related_jobs}
        per_seeker = (name for name in vars(parts[0]) if name not in per_job)
        return cls(**per_job, **{name: np.concatenate([getattr(part, name) for part in parts]) for name in per_seeker})


def shortlist(source: Source, search: Search, rule: Rule, prices: Floats | None, width: int) -> Shortlisted:
    """The first `width` less k places of each row are the seeker's list at these prices, and what follows it."""
    related = np.zeros(len(source.jobs), bool)
    prices = None if prices is None else prices.astype(np.float32)
    parts = [_shortlist_block(Block.empty(), source.jobs, rule, prices, width, related)]
    for block in source.blocks(search):
        note_related(block, related)
        parts.append(_shortlist_block(block, source.jobs, rule, prices, width, related))
    return Shortlisted.join(parts)


def note_related(block: Block, related: Mask) -> None:
    unseen = np.flatnonzero(~related[block.jobs])
    related[block.jobs[unseen]] = (block.allowed[:, unseen] & np.isfinite(block.scores[:, unseen])).any(axis=0)


def _shortlist_block(
    block: Block, jobs: Jobs, rule: Rule, prices: Floats | None, width: int, related: Mask
) -> Shortlisted:
    picks = Picks(block, jobs, rule)
    picks.add(max(reference_depth(rule.k), width if prices is None else 0, CAP if rule.costs else 0))
    if prices is not None:
        # Past carot's cap all scores count the same, and only the price tells jobs apart.
        picks.add(width - rule.k, prices, scores=picks.scores * 0 if rule.costs else None)
    prices = np.zeros(len(jobs), np.float32) if prices is None else prices

    wide, greedy_columns = _gather(picks, jobs, rule, related)
    choice = choose(wide, rule, prices)
    if (protected := picks.unfinished & (choice.weights < 1)).any():
        picks.add(width - rule.k, prices, choice.weights, seekers=protected)
        wide, greedy_columns = _gather(picks, jobs, rule, related)
        choice = choose(wide, rule, prices)

    narrow = _narrow(wide, standings(wide, rule, prices, choice), greedy_columns, width)
    _fill(narrow, picks, jobs, rule)
    return narrow


def _gather(picks: Picks, jobs: Jobs, rule: Rule, related: Mask) -> tuple[Shortlisted, Ints]:
    """All that was picked, and the columns of the greedy list in it."""
    block, columns = picks.block, padded(picks.columns, rule.k, -1)
    scores = take(block.scores, columns, np.nan)
    reference = references(scores, rule.k)
    picked_jobs, draws = identify(columns, block.seeker_keys, block.jobs, picks.job_keys)
    plain = Shortlist(
        seeker_keys=block.seeker_keys,
        jobs=picked_jobs,
        gains=gains(scores, reference),
        draws=draws,
        references=reference,
        relevance=np.zeros(len(columns)),
        employers=jobs.employers,
    )
    greedy = choose(plain, Rule(rule.k, rule.employer_limit))
    wide = Shortlisted(
        **vars(replace(plain, relevance=greedy.relevance)),
        rows=block.seekers,
        scores=scores,
        greedy=take(plain.jobs, greedy.columns, -1),
        complete=~picks.unfinished,
        related_jobs=related,
    )
    return replace(wide, gains=rule.costs.utilities(scores)) if rule.costs else wide, greedy.columns


def _narrow(wide: Shortlisted, standings: Ints, greedy_columns: Ints, width: int) -> Shortlisted:
    """Keep the first in line, and the greedy list too, since the floor may fall back on it."""
    complete = wide.complete
    if standings.shape[1] > width:
        last = width - greedy_columns.shape[1] - 1
        cut = np.partition(standings, last, axis=1)[:, last, None] + 1
        kept = np.minimum(np.take_along_axis(standings, greedy_columns, axis=1), cut)
        seekers, places = np.nonzero(greedy_columns >= 0)
        standings[seekers, greedy_columns[seekers, places]] = kept[seekers, places]
        complete = complete & (wide.jobs[:, width] < 0)
    order = padded(np.argsort(standings, axis=1)[:, :width].astype(np.int32), width, -1)
    return replace(
        wide,
        jobs=take(wide.jobs, order, -1),
        gains=take(wide.gains, order, -np.inf),
        draws=take(wide.draws, order, 0),
        scores=take(wide.scores, order, np.nan),
        complete=complete,
    )


def _fill(narrow: Shortlisted, picks: Picks, jobs: Jobs, rule: Rule) -> None:
    """Draw unrelated jobs into the places that related ones leave empty."""
    block, width = picks.block, narrow.jobs.shape[1]
    short = np.flatnonzero(narrow.jobs[:, -1] < 0)
    unrelated = picks.left[short] & np.isnan(block.scores[short])
    short, unrelated = short[unrelated.any(axis=1)], unrelated[unrelated.any(axis=1)]
    if not len(short):
        return
    odds = np.broadcast_to(np.log(jobs.openings[block.jobs], dtype=np.float32), unrelated.shape)
    lots = Picks(replace(block.only(seekers=short), scores=odds, allowed=unrelated), jobs, replace(rule, tie_scale=1.0))
    lots.add(width, np.zeros(len(jobs), np.float32))
    drawn, _ = _gather(lots, jobs, Rule(rule.k), narrow.related_jobs)
    by_lot, no_prices = Rule(1, tie_scale=1.0), np.zeros(len(jobs), np.float32)
    order = np.argsort(standings(drawn, by_lot, no_prices, choose(drawn, by_lot)), axis=1)

    for row, fillers in zip(short, np.take_along_axis(drawn.jobs, order, axis=1), strict=True):
        related, fillers = narrow.jobs[row, narrow.jobs[row] >= 0], fillers[fillers >= 0]
        if len(related) < rule.k:
            fillers = fill(related, fillers, jobs.employers, rule.employer_limit, rule.k)[len(related) :]
            narrow.greedy[row, len(related) : len(related) + len(fillers)] = fillers[: rule.k - len(related)]
        narrow.jobs[row, len(related) : len(related) + len(fillers)] = fillers[: width - len(related)]
