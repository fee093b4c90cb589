"""The jobs and a plan at one moment, and a seeker as they stood then."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from uncrowd.arrays import Floats, Ints, Mask
from uncrowd.market.seekers import Seekers
from uncrowd.memo import Memo
from uncrowd.mirror.indexes import JobColumn
from uncrowd.mirror.job_index import MOST_UNINDEXED, JobIndex, PricedCells, PricedIndex, PricedVectors
from uncrowd.mirror.job_table import JobTable
from uncrowd.mirror.patched import EncodedJobs
from uncrowd.mirror.seeker_table import SeekerTable, in_table, one_seeker, pairs_of
from uncrowd.scoring.packing import load_scorer
from uncrowd.scoring.scorer import BoundScorer, Encoding, Scorer
from uncrowd.store.connection import Connection
from uncrowd.store.events.history import Histories, RawSeeker
from uncrowd.store.formats import LIST_HEAD, UNDO, struct_of, unpack_record
from uncrowd.store.plans.published import PLANNED_JOB, RESERVED, SURCHARGE, PublishedPlan, read_part
from uncrowd_client.records import Fields

_LIST_HEAD = struct_of(LIST_HEAD)


class JobEncoder:
    """One scorer's encoding of the job table."""

    def __init__(self, scorer: Scorer) -> None:
        column = JobColumn(partial(_encode_rows, scorer))
        self.scorer, self.encode = scorer, column.of
        # A re-ranker compares the jobs that it scores, so it needs them in one piece.
        self.encode_for_list = column.of if scorer.max_related else column.without_copying


def _encode_rows(scorer: Scorer, table: JobTable, rows: Ints) -> Encoding:
    return scorer.encode_jobs(table.jobs.take(rows) if len(rows) < len(table.ids) else table.jobs)


class PlanScorer:
    """A plan's scorer, fetched when it is prepared or first needed: serving stored lists does without it."""

    def __init__(self, connection: Connection, plan_id: str) -> None:
        self._connection, self.plan_id = connection, plan_id
        self._encoder: JobEncoder | None = None
        self._lock = asyncio.Lock()
        self._prepared: JobTable | None = None
        self._rest_until = 0.0
        self.index: JobIndex | None = None
        self.is_inner_product = False

    @property
    def is_prepared(self) -> bool:
        return self._prepared is not None

    async def encoder(self) -> JobEncoder:
        if self._encoder:
            return self._encoder
        async with self._lock:
            if self._encoder is None:
                packed = await read_part(self._connection, self.plan_id, "scorer")
                self._encoder = JobEncoder(await asyncio.to_thread(load_scorer, packed))
                self.is_inner_product = self._encoder.scorer.inner_product
            return self._encoder

    async def prepare(self, table: JobTable) -> None:
        """Encode the table and, if it is large, index it. Requests go on meanwhile, with the last index or none."""
        encoder, started = await self.encoder(), time.monotonic()
        if started < self._rest_until:
            return
        encoding = await encoder.encode(table)
        if self._prepared:  # lists do with a patch meanwhile, so copying the rest after edits gets a tenth of the time
            self._rest_until = started + 10 * (time.monotonic() - started)
        if table is not self._prepared:
            as_served = await asyncio.to_thread(table.fingerprinted, encoder.scorer.reads)
            if not self.index or len(self.index.unindexed(as_served)) > MOST_UNINDEXED:
                self.index = await asyncio.to_thread(JobIndex.of, as_served, encoder.scorer, encoding)
        self._prepared = table


class View:
    """Its arrays have one entry per row of the job table."""

    def __init__(
        self, table: JobTable, plan: PublishedPlan | None, scorer: PlanScorer | None, admissions: bytes = b""
    ) -> None:
        self.table, self.plan, self.scorer, self.admissions = table, plan, scorer, admissions
        self.jobs, self.row_of, self.record = table.jobs, table.row_of, table.record
        planned, appended = plan.jobs if plan else np.empty(0, PLANNED_JOB), np.frombuffer(admissions, PLANNED_JOB)
        kinds = planned, appended[appended["fingerprint"] != SURCHARGE], appended[appended["fingerprint"] == SURCHARGE]
        self._solved, self._admitted, self._flooded = ((table.rows(jobs["number"]), jobs) for jobs in kinds)
        self.surcharges: Floats = self._column("price", self._flooded)
        highest = planned["price"].max(initial=0.0)  # so that a job cannot flood before it is admitted
        self.prices: Floats = self._column("price", self._solved, self._admitted, other=highest) + self.surcharges
        self.memo = Memo[Any]()
        """For what a request has worked out from all of these jobs."""
        self._cells: PricedCells | None = None

    def _column(self, name: str, *parts: tuple[Ints, NDArray[Any]], other: float = 0) -> NDArray[Any]:
        """A field of PLANNED_JOB by row, from the last of these parts that has the job."""
        by_row = np.full(len(self.jobs) + 1, other, float if name == "price" else int)  # the last stands for no row
        for rows, jobs in parts:
            by_row[rows] = jobs[name]
        return by_row[:-1]

    @cached_property
    def revised(self) -> Mask:
        """Jobs that the stored lists know otherwise, or not at all."""
        return (self._column("fingerprint", self._solved) != self.table.fingerprints) | (self.surcharges > 0)

    @cached_property
    def unpriced(self) -> Mask:
        """Those of them that the worker has yet to admit."""
        return self._column("fingerprint", self._solved, self._admitted) != self.table.fingerprints

    @cached_property
    def new(self) -> Mask:
        """Jobs that were not open at the solve."""
        return self._column("openings", self._solved) == 0

    @cached_property
    def doubted(self) -> Ints:
        """The size of a suspicious crowd of applicants, where the worker has seen one."""
        return self._column("load", self._flooded)

    @cached_property
    def loads(self) -> Ints:
        return self._column("load", self._solved, self._admitted)

    @cached_property
    def greedy_loads(self) -> Ints:
        return self._column("greedy_load", self._solved, self._admitted)

    @cached_property
    def openings_planned(self) -> Ints:
        return self._column("openings", self._solved, self._admitted)

    @cached_property
    def counted(self) -> Ints:
        """The pending applications that the solve believed."""
        return self._by_row(self.plan.pending.astype(np.int64), 0) if self.plan else np.zeros(len(self.jobs), np.int64)

    @cached_property
    def forecasts(self) -> NDArray[Any] | None:
        """Of FORECAST, as the solve made them. A job that came since has the median job's."""
        if not (self.plan and len(planned := self.plan.forecasts)):
            return None
        return self._by_row(planned, np.sort(planned)[len(planned) // 2])

    def suspicious_jobs(self) -> dict[str, int]:
        """By id, how many accounts are not believed: as the solve found, or the worker since."""
        since = {self.table.ids[row]: int(self.doubted[row]) for row in np.flatnonzero(self.doubted).tolist()}
        return {**(self.plan.figures.get("suspicious_jobs", {}) if self.plan else {}), **since}

    def _by_row(self, planned: NDArray[Any], other: Any) -> NDArray[Any]:
        by_row, (rows, _) = np.full(len(self.jobs), other, planned.dtype), self._solved
        by_row[rows[rows >= 0]] = planned[rows >= 0]
        return by_row

    async def scoring(self) -> tuple[Scorer, Encoding]:
        """The plan's scorer, and its encoding of the job table."""
        assert self.scorer, "there is no plan"
        encoder = await self.scorer.encoder()
        return encoder.scorer, await encoder.encode(self.table)

    async def seekers(self, states: Sequence["SeekerState"]) -> Seekers:
        """From states that were read with their history."""
        profiles, geocoder = [state.profile for state in states], self.table.geocoder
        if len(states) == 1:
            return await in_table(one_seeker(states[0].id, states[0].fields, geocoder, *pairs_of(profiles)), self.table)
        return await in_table(SeekerTable.of(profiles).seekers(geocoder), self.table)

    def index(self) -> PricedIndex | None:
        if not (self.plan and self.scorer):
            return None
        if not (index := self.scorer.index):
            return self._vectors if self.scorer.is_inner_product else None
        if not self._cells or self._cells.cells is not index.cells:
            self._cells = PricedCells.of(index, self.table, self.prices, self.plan.figures.get("shortlist_breadth"))
        return self._cells

    @cached_property
    def _vectors(self) -> PricedVectors | None:
        return PricedVectors.of(self.table, self.prices)

    async def encode(self, seekers: Seekers, scorer: Scorer, jobs: EncodedJobs, apart: bool = False) -> Encoding:
        """The seekers' encoding, given the table's. If they are many or large, make it `apart` from the event loop."""
        inputs = await self.table.past.histories(seekers, scorer, jobs)
        return await asyncio.to_thread(scorer.encode_seekers, *inputs) if apart else scorer.encode_seekers(*inputs)

    async def bind(self, seeker: Seekers, scorer: Scorer, jobs: EncodedJobs) -> BoundScorer:
        """Likewise, for one seeker."""
        return scorer.bind(*await self.table.past.histories(seeker, scorer, jobs))


@dataclass(frozen=True)
class StoredList:
    jobs: Ints  # rows, in the planned order
    scores: Floats  # NaN where the job is unrelated
    reserved: Mask
    weight: float  # that the floor leaves to prices
    length: int  # counting the jobs that have left the table
    intact: int  # how many come before the first of those


class SeekerState:
    """What one round trip brings about a seeker. Its parts are unpacked on demand."""

    def __init__(self, view: View, histories: Histories, id_: str, row: list[Any]) -> None:
        """`row` is a seeker's part of the result of read_for_lists.lua."""
        profile, (listed, has_new_job, submarket) = RawSeeker._make(row[0]), row[1:]
        self.id, self.number, self.profile = id_, profile.number, profile
        self._view, self._listed, self._histories = view, listed, histories
        self.has_new_job = bool(has_new_job)
        """The worker has admitted a new job to their list."""
        self.has_history = bool(profile.has_history)
        """Their events and scores were read too, so they can be scored."""
        self.submarket: int | None = submarket
        """In the running trial, once it has met them."""
        planned = _LIST_HEAD.unpack_from(listed)[1:] if listed else (-1, -1, -1)
        version = profile.version
        self.edited = planned[:2] != version[:2] or planned[2] // UNDO != version[2] // UNDO
        """Since the plan, their record or scores changed, or one of their events was undone."""
        self.event_count, self.new_events = version[2] % UNDO, version[2] - planned[2]  # without impressions
        self.acted = bool(self.new_events)
        """Since the plan, an event other than an impression was added or undone."""

    @cached_property
    def fields(self) -> Fields:
        return unpack_record(self.profile.record)

    @property
    def active(self) -> bool:
        return not self.edited or self.fields.get("status") != "inactive"  # only the active have a stored list

    @cached_property
    def excluded(self) -> Ints:
        """The rows that their events rule out, unless there are so many that `excluded_apart` must fetch them."""
        rows = self._view.table.rows(self._excluded_numbers)
        return rows[rows >= 0]

    async def excluded_apart(self) -> Ints:
        """Fetched for this seeker alone, so that those who were read with them do not wait.

        So are the copies of past jobs, where the stored list may not know of them.
        """
        if self.profile.excluded is None:
            return await self._distinct_rows(await self._histories.excluded(self.number))
        if self.acted and len(self.excluded) < len(self._excluded_numbers):
            return await self._distinct_rows(self._excluded_numbers)
        return np.empty(0, np.int64)

    async def seen(self, request_id: str | None = None) -> Ints:
        """The rows of the jobs on which they have any event, but for the impressions recorded under `request_id`."""
        return await self._distinct_rows(await self._histories.seen(self.number, request_id))

    @property
    def _excluded_numbers(self) -> Ints:
        return np.frombuffer(self.profile.excluded or b"", ">u4")

    async def _distinct_rows(self, numbers: Ints) -> Ints:
        named = np.zeros(len(self._view.jobs) + 1, bool)  # the last stands for jobs that have no row
        named[await self._view.table.rows_or_copies(numbers)] = True
        return np.flatnonzero(named[:-1])

    @cached_property
    def valid_list(self) -> StoredList | None:
        """The stored list, unless the seeker was edited or has a new job. It knows nothing of their `new_events`."""
        return None if self.edited or self.has_new_job else self.stored

    @cached_property
    def stored(self) -> StoredList | None:
        if not (self._listed and self._view.plan):
            return None
        entries = np.frombuffer(self._listed, self._view.plan.entry, offset=_LIST_HEAD.size)
        rows = self._view.table.rows(entries["job"] & (RESERVED - 1))
        length = intact = len(rows)
        if -1 in rows:
            intact, entries, rows = int(rows.argmin()), entries[rows >= 0], rows[rows >= 0]
        return StoredList(
            rows, entries["score"], entries["job"] >= RESERVED, _LIST_HEAD.unpack_from(self._listed)[0], length, intact
        )
