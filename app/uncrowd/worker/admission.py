"""Between solves, a new or edited job is scored against the seekers, priced, and let into the plan."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from uncrowd.arrays import Ints
from uncrowd.market.eligibility import eligible
from uncrowd.market.market import Market
from uncrowd.market.outcomes import FLOODED, overflow_prices
from uncrowd.market.places.geocoder import Geocoder
from uncrowd.market.ragged import Ragged
from uncrowd.market.seekers import EVENT, SCORE, Seekers
from uncrowd.mirror.mirror import Mirror
from uncrowd.mirror.seeker_table import SeekerTable, excluded_rows, in_table
from uncrowd.mirror.view import View
from uncrowd.policies.auction import Auction
from uncrowd.ranking.ties import pair_hash
from uncrowd.scoring.pairs import Pairs
from uncrowd.scoring.scorer import Encoding, Scorer
from uncrowd.store.changes import Position
from uncrowd.store.plans.published import PLANNED_JOB, read_top_lists
from uncrowd.store.plans.publishing import PlanWriter
from uncrowd.store.store import Store
from uncrowd.worker.bids import Bids, Cutoffs
from uncrowd.worker.floods import Floods

STEP_PAIRS = 8_000_000
STEP_JOBS = 256
PART_SEEKERS = 100_000  # are read at a time, since their records take several times the room of what is kept


def awaiting(view: View, now: float) -> Ints:
    """Rows of the jobs that could be shown and have no price of their own, the newest first."""
    rows = np.flatnonzero(view.unpriced & view.jobs.available(now))
    return rows[np.argsort(-view.table.numbers[rows])]


@dataclass(frozen=True)
class Bidders:
    """Some seekers as they stood when the plan began to serve. One who has changed since is scored live anyway."""

    numbers: Ints
    score_checksums: Ints
    seekers: Seekers  # only what eligibility needs, with job numbers in `excluded`
    encoding: Encoding
    cutoffs: Cutoffs

    @classmethod
    async def load(cls, store: Store, mirror: Mirror, numbers: Sequence[int]) -> Self:
        view, table = await mirror.load_seeker_table(numbers)
        assert view.plan
        lists = await read_top_lists(store.connection, view.plan, table.numbers)
        whole = await in_table(await asyncio.to_thread(table.seekers, view.table.geocoder), view.table)
        encoding = await view.encode(whole, *await view.scoring(), apart=True)
        cutoffs = await asyncio.to_thread(Cutoffs.of_lists, lists, whole, view, view.plan.rule)
        events, scores = Ragged.empty(len(whole), EVENT), Ragged.empty(len(whole), SCORE)
        seekers = replace(whole, records=whole.records.clear(), events=events, scores=scores, excluded=table.excluded)
        return cls(table.numbers, table.versions["scores"].copy(), seekers, encoding, cutoffs)

    def bids(self, view: View, rows: Ints, excluded: Ragged, scorer: Scorer, jobs: Encoding, now: float) -> list[Bids]:
        """For each of these jobs, from those who have a list, may be shown the job, and find it related."""
        assert view.plan
        listed = np.flatnonzero(~np.isnan(self.cutoffs.values))
        allowed = eligible(Market(view.jobs, replace(self.seekers, excluded=excluded), now), listed, rows)
        listed, allowed = listed[some := allowed.any(axis=1)], allowed[some]
        scores = scorer.score(self.encoding.take(listed), jobs, allowed) if len(listed) else np.empty(allowed.shape)
        found = []
        for key, column, related in zip(
            view.jobs.keys[rows, None], scores.T, (allowed & np.isfinite(scores)).T, strict=True
        ):
            bidding = listed[related]
            hashes = pair_hash(self.seekers.keys[bidding], key)
            found.append(
                Bids(self.numbers[bidding], self.cutoffs.bids(bidding, column[related], hashes, view.plan.rule))
            )
        return found


def _priced(view: View, rows: Ints, bids: list[list[Bids]], now: float) -> tuple[NDArray[Any], Ints]:
    """These jobs as the plan will hold them, and the numbers of the seekers whose lists they enter."""
    plan = view.plan
    assert plan
    offers = plan.solver_state.get("acceptance", 0) * view.counted[rows]
    flooded = overflow_prices(offers, view.jobs.openings[rows]) > FLOODED
    jobs = np.zeros(len(rows), PLANNED_JOB)
    jobs["number"], jobs["fingerprint"] = view.table.numbers[rows], view.table.fingerprints[rows]
    jobs["openings"] = view.jobs.openings[rows]
    slots_per_opening = plan.jobs["load"].sum() / view.jobs.openings_at(now).sum()
    typical_price = float(np.median(plan.jobs["price"])) if len(plan.jobs) else 0.0
    entered = []
    for job, row, is_flooded, *parts in zip(jobs, rows, flooded, *bids, strict=True):
        bidders, prices = map(np.concatenate, zip(*parts, strict=True))
        share, boost = job["openings"] * slots_per_opening, view.jobs.boost[row]
        auction = Auction(prices, int(job["openings"]), share, typical_price, plan.solver_state, boost)
        job["price"], takers = plan.policy.price_new_job(auction)
        if is_flooded and job["price"] < view.prices[row]:  # no edit or boost makes it cheaper
            job["price"], takers = view.prices[row], prices > view.prices[row]
        job["load"] = len(bidders[takers])
        entered.append(bidders[takers])
    return jobs, np.unique(np.concatenate(entered))


class Admissions:
    """Admits jobs to one plan."""

    def __init__(self, store: Store, geocoder: Geocoder, token: str, plan_id: str) -> None:
        self.plan_id = plan_id
        self.mirror = Mirror(store, geocoder, plan_id)
        self._store, self._writer = store, PlanWriter(store.connection, token, plan_id)
        self.floods = Floods(store, self._writer)
        self._bidders: list[Bidders] | None = None
        self._position: Position | None = None

    async def prepare(self) -> list[Bidders]:
        if self._bidders is None:
            self._position, _ = await self._store.seekers.changes(None)
            batches = self._store.seekers.stream.batches()
            numbers = np.concatenate([np.empty(0, int), *[np.array(each) async for each in batches]])
            parts = np.array_split(numbers, len(numbers) // PART_SEEKERS + 1)
            self._bidders = [await Bidders.load(self._store, self.mirror, part.tolist()) for part in parts]
        return self._bidders

    async def admit_some(self, view: View, rows: Ints, now: float) -> int:
        """Admit the first of these jobs, as many as make one short step, and say how many that was."""
        assert view.scorer
        parts, scorer = await self.prepare(), (await view.scorer.encoder()).scorer
        rows = rows[: np.clip(STEP_PAIRS // max(sum(len(part.numbers) for part in parts), 1), 1, STEP_JOBS)]
        jobs = await asyncio.to_thread(lambda: scorer.encode_jobs(view.jobs.take(rows)))
        bids = []
        for part in parts:
            excluded = await excluded_rows(part.seekers.excluded, view.table)
            bids.append(await asyncio.to_thread(part.bids, view, rows, excluded, scorer, jobs, now))
        await self.floods.reprice(view, rows[view.jobs.copies.groups[rows] > 0], now)
        await self._writer.admit(*await asyncio.to_thread(_priced, view, rows, bids, now))
        return len(rows)

    async def admit_all(self, view: View, rows: Ints, now: float) -> None:
        while len(rows):
            rows = rows[await self.admit_some(view, rows, now) :]

    async def follow_scores(self, view: View, now: float) -> bool:
        """A portal's own scores for a new job come after the job. If some have, price the new jobs again."""
        parts = await self.prepare()
        rows = np.flatnonzero(view.revised & (view.surcharges == 0) & view.jobs.available(now))
        if not (len(rows) and view.plan and view.plan.figures["scorer"] == Pairs.name and await self._rescored(parts)):
            return False
        self._bidders = None
        await self.admit_all(view, rows, now)
        return True

    async def _rescored(self, parts: list[Bidders]) -> bool:
        self._position, changed = await self._store.seekers.changes(self._position)
        if changed is None:
            return True
        table = await SeekerTable.load(self._store.connection, changed)
        for part in parts:
            _, theirs, ours = np.intersect1d(table.numbers, part.numbers, assume_unique=True, return_indices=True)
            if (table.versions["scores"][theirs] != part.score_checksums[ours]).any():
                return True
        return False
