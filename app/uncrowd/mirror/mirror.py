"""A process's own copy of the jobs and the active plan, checked against Redis in the round trip of every read."""

import asyncio
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from uncrowd.arrays import Ints
from uncrowd.errors import NotFound
from uncrowd.market.places.geocoder import Geocoder
from uncrowd.market.seekers import Seekers
from uncrowd.mirror.job_table import JobTable
from uncrowd.mirror.seeker_table import SeekerTable, in_table
from uncrowd.mirror.view import PlanScorer, SeekerState, View
from uncrowd.store import keys
from uncrowd.store.changes import Position
from uncrowd.store.connection import batched
from uncrowd.store.events.history import Histories
from uncrowd.store.plans.published import PublishedPlan
from uncrowd.store.store import Store

SLOW_TO_ENCODE = 20_000  # jobs. From so many, a new plan's scorer takes seconds to prepare


class _Current(NamedTuple):
    """What a view must hold, to go with a read."""

    epoch: str
    plan_id: str
    tick: int
    stamp: int
    admitted: int  # bytes

    def is_in(self, view: View | None, or_later: bool = False) -> bool:
        if view is None or len(view.admissions) < self.admitted:
            return False
        held = view.table.position
        in_time = (held.tick, held.stamp) == (self.tick, self.stamp) or (or_later and held.tick > self.tick)
        return in_time and (held.epoch, _plan_id(view)) == (self.epoch, self.plan_id)


class Mirror:
    def __init__(self, store: Store, geocoder: Geocoder = Geocoder(), plan_id: str | None = None) -> None:  # noqa: B008
        """Follows whichever plan is active, unless it is given one."""
        self._connection, self.geocoder = store.connection, geocoder
        self._plan_id = plan_id
        self._histories = Histories(store.connection)
        self._view: View | None = None
        self._refreshing: asyncio.Task[None] | None = None
        self.running_trial = ""
        """Its id, as of the last read."""
        self._upcoming: PlanScorer | None = None
        self._looked_at: Position | None = None

    async def read(self, seeker_ids: Sequence[str], history: bool = False) -> tuple[View, list[SeekerState | None]]:
        """The seekers, None where unknown, with a view that is at least as new as they are.

        This takes one round trip, unless a job or the plan has changed. Even without `history`, it brings the history
        of those who have no stored list or have acted since, as far as that stays quick: see `has_history`.
        """
        distinct = list(dict.fromkeys(seeker_ids))
        while True:
            asked = _plan_id(self._view)
            epoch, active, tick, stamp, admitted, trial, *found = await self._connection.run(
                "seekers/read_for_lists", int(history), *distinct, keys=keys.of_plan(asked)
            )
            plan_id, self.running_trial = self._plan_id or active.decode(), trial.decode()
            view = await self._reach(_Current(epoch.decode(), plan_id, tick, stamp, admitted * (asked == plan_id)))
            if view and asked == plan_id:
                rows = zip(distinct, found, strict=True)
                states = {id_: SeekerState(view, self._histories, id_, row) for id_, row in rows if row}
                return view, list(map(states.get, seeker_ids))

    async def view(self) -> View:
        return (await self.read(()))[0]

    async def tidy(self) -> View:
        """The view, after what no read waits for.

        Many new jobs are sorted in once they have stopped coming, and a late scorer takes over once it is prepared.
        """
        before, self._looked_at = self._looked_at, (view := await self.view()).table.position
        table, scorer = view.table, view.scorer
        if view.plan and table.is_scattered and table.position == before:
            table = await asyncio.to_thread(table.tidied)
        if (late := self._upcoming) and late.is_prepared and late.plan_id == _plan_id(view):
            scorer = late
        is_current = self._view is view and (self._refreshing is None or self._refreshing.done())
        if is_current and (table is not view.table or scorer is not view.scorer):
            self._view = View(table, view.plan, scorer, view.admissions)
        return self._view or view

    async def upcoming(self) -> PlanScorer | None:
        """The next scorer to serve: the active plan's if it is late, else the newest's, which precedes its lists."""
        newest = b"".join(await self._connection.call("ZRANGE", "plan_ids", -1, -1)).decode()
        serving = self._view.scorer.plan_id if self._view and self._view.scorer else ""
        wanted = newest if serving == _plan_id(self._view) else _plan_id(self._view)
        self._upcoming = self._scorer_of(wanted) if wanted and wanted != serving else None
        return self._upcoming

    def _scorer_of(self, plan_id: str) -> PlanScorer:
        known = self._upcoming
        return known if known and known.plan_id == plan_id else PlanScorer(self._connection, plan_id)

    async def numbers_of(self, job_ids: Sequence[str]) -> dict[str, int]:
        """Of the jobs that are known, in the table or not."""
        pages = [await self._connection.call("ZMSCORE", "job_ids", *ids) for ids in batched(job_ids)]
        return {job_id: int(number) for job_id, number in zip(job_ids, chain(*pages), strict=True) if number}

    async def holding(self, view: View, job_id: str) -> View:
        """The view or, if the job has left its table, one of that job alone."""
        if job_id not in view.row_of:
            numbers = list((await self.numbers_of([job_id])).values())
            table = await JobTable.of_numbers(self._connection, self.geocoder, numbers)
            view = View(table, view.plan, None, view.admissions)
        if job_id not in view.row_of:
            raise NotFound(f"There is no job {job_id!r}.")
        return view

    async def load_seekers(self, numbers: Sequence[int] | None = None) -> tuple[View, Ints, Seekers]:
        """All seekers, or those with these numbers who still exist; with the view that their events point into."""
        view, table = await self.load_seeker_table(numbers)
        seekers = await asyncio.to_thread(table.seekers, view.table.geocoder)
        return view, table.numbers, await in_table(seekers, view.table)

    async def load_seeker_table(
        self, numbers: Sequence[int] | None = None, discoverable: bool = False
    ) -> tuple[View, SeekerTable]:
        while True:
            before = await self.view()
            table = await SeekerTable.load(self._connection, numbers, discoverable)
            view = await self.view()
            if view.table.position.epoch == before.table.position.epoch:
                return view, table

    async def _reach(self, current: _Current) -> View | None:
        """Readers share one refresh, which outlives any of them that is cancelled.

        Redis may have lost a later tick, so that counts only from a refresh that began after the read.
        """
        under_way = self._refreshing
        if under_way and not under_way.done() and not current.is_in(self._view):
            await asyncio.shield(under_way)
        if current.is_in(self._view):
            return self._view
        if self._refreshing is None or self._refreshing.done():
            self._refreshing = asyncio.create_task(self._catch_up())
        await asyncio.shield(self._refreshing)
        return self._view if current.is_in(self._view, or_later=True) else None

    async def _catch_up(self) -> None:
        old = self._view
        plan_id = self._plan_id or (await self._connection.call("HGET", "meta", "plan") or b"").decode()
        plan, scorer, admissions = None, None, b""
        if old and plan_id == _plan_id(old):
            plan, scorer, admissions = old.plan, old.scorer, old.admissions
        elif plan_id:
            plan, scorer = await PublishedPlan.load(self._connection, plan_id), self._scorer_of(plan_id)
        key = keys.of_plan(plan_id)["admissions"]
        admissions += await self._connection.call("GETRANGE", key, len(admissions), -1)
        reads = plan.reads if plan else None
        table = await JobTable.load(self._connection, self.geocoder, old.table if old else None, reads)
        if old and table.generation != old.table.generation:  # Redis may have lost admissions too
            admissions = await self._connection.call("GETRANGE", key, 0, -1)
            table = await JobTable.load(self._connection, self.geocoder, table, reads)
        if old and scorer and not scorer.is_prepared and _can_keep_scorer(old, plan, table):
            scorer = old.scorer
        if not old or (table, plan, admissions) != (old.table, old.plan, old.admissions):
            self._view = View(table, plan, scorer, admissions)


def _can_keep_scorer(old: View, plan: PublishedPlan | None, table: JobTable) -> bool:
    """Until the new plan's own is prepared, so that live lists need not wait. Its prices must be in the same units."""
    if not (plan and old.plan and old.scorer and old.scorer.is_prepared) or len(table.ids) < SLOW_TO_ENCODE:
        return False
    is_alike = (plan.figures["scorer"], plan.reads) == (old.plan.figures["scorer"], old.plan.reads)
    return is_alike and table.generation == old.table.generation


def _plan_id(view: View | None) -> str:
    return view.plan.id if view and view.plan else ""
