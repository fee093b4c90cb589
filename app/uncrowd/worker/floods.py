"""Between solves, a job that floods with believable applications gets dearer, and so do its open copies."""

import time

import numpy as np

from uncrowd.arrays import NO_ROWS, Floats, Ints
from uncrowd.market.accounts import SUSPICIOUS
from uncrowd.market.outcomes import shared_by_copies
from uncrowd.mirror.crowds import Crowd
from uncrowd.mirror.view import View
from uncrowd.store.changes import Position
from uncrowd.store.plans.published import PLANNED_JOB, SURCHARGE
from uncrowd.store.plans.publishing import PlanWriter
from uncrowd.store.store import Store

STEP = 0.5  # in log chance. Lists that hold a repriced job are scored live, so a smaller change waits for the solve
MOST_CROWDS = 5  # read in one look, or an import of applications would keep the worker and Redis busy
REVIEW_SECONDS = 3  # at least, between looks at the crowded jobs, whose applicants can change their status


class Floods:
    """Follows the applications that one plan did not count."""

    def __init__(self, store: Store, writer: PlanWriter) -> None:
        self._store, self._writer = store, writer
        self._position: Position | None = None
        self._crowded: set[int] = set()  # the numbers of the jobs whose applicants had to be read
        self._unread = NO_ROWS  # and of those that wait for their turn
        self._review_after = 0.0

    async def follow(self, view: View, now: float) -> None:
        position, changed = await self._store.applications.changes(self._position)
        rows = np.arange(len(view.jobs)) if changed is None else view.table.rows(np.array(changed, np.int64))
        crowded = view.table.rows(np.array(sorted(self._crowded), np.int64))
        rows = np.concatenate([rows, view.table.rows(self._unread)])
        unread = await self.reprice(view, np.setdiff1d(rows[rows >= 0], crowded), now, MOST_CROWDS)
        self._position, self._unread = position, view.table.numbers[unread]
        if (started := time.monotonic()) > self._review_after:
            await self.reprice(view, crowded[crowded >= 0], now)
            self._review_after = started + max(REVIEW_SECONDS, 10 * (time.monotonic() - started))

    async def reprice(self, view: View, rows: Ints, now: float, most: int | None = None) -> Ints:
        """If at `most` so many crowds may be read, the largest go first, and the rows of the others are returned."""
        if not (len(rows) and (plan := view.plan) and (unit := plan.solver_state.get("price_unit"))):
            return NO_ROWS
        rows = np.unique(view.jobs.copies.with_copies(rows))
        rows = rows[view.jobs.available(now, rows)]
        openings, copies = view.jobs.openings[rows], view.jobs.copies.groups[rows]
        counted = shared_by_copies(view.counted[rows], openings * ~view.new[rows], copies)

        def due(pending: Ints) -> Floats:
            shared = shared_by_copies(pending, openings, copies)
            return plan.policy.flood_surcharge(counted, shared, openings, plan.solver_state)

        # Counting is cheap and reading the applicants is not, so only a count that would matter is looked into.
        pending = await self._store.applications.pending(view.table.numbers[rows].tolist(), now)
        doubted, grown = np.zeros(len(rows), int), pending - view.counted[rows]
        doubtful = np.flatnonzero((due(pending) >= STEP * unit) | (grown >= SUSPICIOUS))
        read, unread = np.split(doubtful[np.argsort(-grown[doubtful], kind="stable")], [most or len(rows)])
        pending[unread] = view.counted[rows[unread]]
        for at in read:
            crowd = await Crowd.of(self._store, view, rows[at], now)
            self._crowded.add(int(view.table.numbers[rows[at]]))
            pending[at], doubted[at] = crowd.believed, crowd.doubted * (crowd.doubted >= SUSPICIOUS)
        moved = (np.abs(due(pending) - view.surcharges[rows]) >= STEP * unit) | (doubted != view.doubted[rows])
        moved[unread] = False
        if moved.any():
            jobs = np.zeros(len(rows), PLANNED_JOB)
            jobs["number"], jobs["fingerprint"] = view.table.numbers[rows], SURCHARGE
            jobs["price"], jobs["load"] = due(pending) * (due(pending) >= STEP * unit), doubted
            await self._writer.admit(jobs[moved], NO_ROWS)
        return rows[unread]
