"""The jobs that can be shown as arrays, kept current from their change stream."""

import asyncio
import io
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from typing import Any, TypeAlias
from zlib import crc32

import numpy as np
import orjson
import polars as pl
from numpy.typing import NDArray

from uncrowd.arrays import Ints
from uncrowd.market.copies import AdIndex
from uncrowd.market.jobs import Jobs, why_unavailable
from uncrowd.market.places.geocoder import Geocoder
from uncrowd.market.schema import JOBS
from uncrowd.mirror.past_jobs import JobRows, PastJobs
from uncrowd.scoring.scorer import JOB_TEXTS
from uncrowd.store.changes import ChangeStream, Position
from uncrowd.store.connection import Connection
from uncrowd.store.formats import pack_record
from uncrowd.store.records.tables import RawJob, job_fields, read_jobs
from uncrowd_client.records import Fields

UNSCORED_FIELDS = ("capacity", "openings_left", "status", "posted_at", "expires_at", "url", "feed")
"""Changing these does not change whom a job suits."""
SCORERS_FIELDS = (*JOB_TEXTS, "vector", "salary_min", "attributes")
"""Nor does changing these, unless the scorer reads them."""
PAST_SHARE, LEAST_PAST = 1 / 16, 32
"""Jobs that can no longer be shown leave the table together, once they are so many."""
SCATTERED_SHARE, LEAST_SCATTERED = 1 / 8, 2000
MAX_CHUNKS = 32
AREA_DEGREES = 0.5
MAX_CLOCK_STEP = 60

Reads: TypeAlias = tuple[str, ...] | None
"""A scorer's `reads`. None stands for every field."""


def _fields(job: RawJob) -> Fields:
    return job_fields(job.record, job.hires) if job.record else {"id": (job.id or b"").decode(), "status": "closed"}


def read_records(lines: Sequence[bytes], schema: pl.Schema) -> pl.DataFrame:
    if not lines:
        return schema.to_frame()
    return pl.read_ndjson(io.BytesIO(b"\n".join(map(_with_attributes_as_text, lines))), schema=schema)


def _with_attributes_as_text(line: bytes) -> bytes:
    """Polars would turn the object into text itself, but without escaping its keys."""
    if b'"attributes":' not in line:
        return line
    record = orjson.loads(line)
    return pack_record(record | {"attributes": orjson.dumps(record["attributes"]).decode()})


@dataclass(frozen=True, eq=False)
class JobTable(JobRows):
    """Rows stay put within one `generation`. A job that is closed, full, expired or deleted is soon only in `past`."""

    position: Position
    generation: int
    loaded_at: float
    reads: Reads
    geocoder: Geocoder
    past: PastJobs
    row_of: dict[str, int]  # by id, for the jobs that have a record
    ids: NDArray[np.object_]
    fingerprints: Ints  # of what decides whom a job suits; never 0
    _packed: NDArray[np.object_]
    arranged: int = 0  # so many rows are in the order of `_arranged`, and later jobs follow
    _other_fingerprints: dict[Reads, Ints] = field(default_factory=dict, init=False)

    @classmethod
    async def load(
        cls,
        connection: Connection,
        geocoder: Geocoder,
        previous: "JobTable | None" = None,
        reads: Reads = None,
        also: Ints | None = None,
    ) -> "JobTable":
        """The table as it is now, reading only what changed since `previous` where that is known.

        Without one, it can `also` hold the jobs with these rising numbers.
        """
        stream = ChangeStream(connection, "jobs")
        while True:
            position, changed = await stream.since(previous.position if previous else None)
            if previous and changed == [] and reads == previous.reads:
                return previous if position == previous.position else replace(previous, position=position)
            now = await connection.now()
            if not previous or now < previous.loaded_at - MAX_CLOCK_STEP:  # what had expired may not have
                changed = None
            held = previous._held(changed) if previous and changed is not None else also
            entries, last = await _read_wanted(connection, stream.batches(changed), held, now)
            after, _ = await stream.since(position)
            if (after.epoch, after.replaces) == (position.epoch, position.replaces):  # or we read half of a replace
                break
        if previous and changed is not None:
            previous.past.forget(np.array(changed, np.int64))
            dated = partial(replace, position=position, loaded_at=now)
            return await asyncio.to_thread(lambda: dated(previous.fingerprinted(reads))._with(entries)._compacted())
        past = PastJobs(partial(cls.of_numbers, connection, geocoder))
        past.forget(np.array([last]))
        table = await asyncio.to_thread(cls._of, entries, geocoder, past, reads)
        table = await asyncio.to_thread(table._arranged, np.arange(len(entries)))
        return replace(table, position=position, generation=previous.generation + 1 if previous else 0, loaded_at=now)

    @classmethod
    async def of_numbers(cls, connection: Connection, geocoder: Geocoder, numbers: Sequence[int]) -> "JobTable":
        """Just these jobs, whatever has become of them."""
        past = PastJobs(partial(cls.of_numbers, connection, geocoder))
        return await asyncio.to_thread(cls._of, await read_jobs(connection, numbers), geocoder, past, ())

    def rows(self, numbers: Ints) -> Ints:
        """-1 for a number that has no row."""
        return self._row_by_number.take(numbers, mode="clip")

    def rows_or_past(self, numbers: Ints) -> Ints:
        """The same, but such a job gets minus its number: see `PastJobs.histories`."""
        rows = self.rows(numbers)
        return np.where(rows < 0, -numbers, rows)

    async def rows_or_copies(self, numbers: Ints) -> Ints:
        """Their rows, where a job that has left the table is stood for by a copy, if it has one."""
        rows = self.rows(numbers)
        if len(gone := np.flatnonzero(rows < 0)) and self.jobs.ads.any():
            rows[gone] = self._ads.copies_of(*await self.past.ads(numbers[gone]))
        return rows

    def record(self, row: int) -> Fields:
        return orjson.loads(self._packed[row])

    def fingerprinted(self, reads: Reads) -> "JobTable":
        """The result is kept, so that a plan which was prepared for makes no request wait for it."""
        if reads == self.reads:
            return self
        if reads not in self._other_fingerprints:
            self._other_fingerprints[reads] = _fingerprints(map(orjson.loads, self._packed), self.jobs, reads)
        return replace(self, reads=reads, fingerprints=self._other_fingerprints[reads])

    def _held(self, numbers: Sequence[int]) -> Ints:
        """Those of them that have a row, rising."""
        rising = np.sort(np.array(numbers, np.int64))
        return rising[self.rows(rising) >= 0]

    @cached_property
    def _row_by_number(self) -> Ints:
        rows = np.full(self.numbers.max(initial=0) + 2, -1, np.int32)
        rows[self.numbers] = np.arange(len(self.numbers))
        return rows

    @cached_property
    def _ads(self) -> AdIndex:
        return AdIndex(self.jobs.ads, self.jobs.pay_ranges)

    @classmethod
    def _of(cls, entries: Sequence[RawJob], geocoder: Geocoder, past: PastJobs, reads: Reads) -> "JobTable":
        lines = [pack_record(_fields(entry)) for entry in entries]
        numbers = np.array([entry.number for entry in entries], np.int64)
        checksums = np.array([crc32(line) or 1 for line in lines], np.uint32)
        jobs = Jobs.from_records(geocoder.locate(read_records(lines, JOBS)).rechunk())
        ids = np.array(jobs.ids.to_list(), object)
        row_of = {ids[row]: row for row, entry in enumerate(entries) if entry.record}
        fingerprints = _fingerprints(map(orjson.loads, lines), jobs, reads)
        arrays = ids, fingerprints, np.array(lines, object)
        return cls(jobs, numbers, checksums, Position(), 0, 0, reads, geocoder, past, row_of, *arrays)

    def _with(self, entries: Sequence[RawJob]) -> "JobTable":
        changed = self._of(entries, self.geocoder, self.past, self.reads)
        rows, count = self.rows(changed.numbers), len(self.ids)
        gone = {self.ids[row] for row in rows[rows >= 0] if self.row_of.get(self.ids[row]) == row}
        added = int((rows < 0).sum())
        rows[rows < 0] = count + np.arange(added)
        row_of, named = self.row_of, {id_: int(rows[place]) for id_, place in changed.row_of.items()}
        if named != {id_: row_of[id_] for id_ in gone}:
            row_of = row_of | named
            for id_ in gone - named.keys():
                del row_of[id_]
        table = self._of_columns(row_of, lambda old, new: _overwritten(old, rows, new, count + added), changed)
        table.jobs.keep_copies_of(self.jobs, rows)
        if not added:
            vars(table)["_row_by_number"] = self._row_by_number
        return table

    def _compacted(self) -> "JobTable":
        kept = np.count_nonzero(self.jobs.available(self.loaded_at))
        return self if len(self.ids) - kept <= max(PAST_SHARE * kept, LEAST_PAST) else self.tidied()

    @property
    def is_scattered(self) -> bool:
        """Whether so many jobs were added at its end that it should be `tidied`."""
        return len(self.ids) - self.arranged > max(SCATTERED_SHARE * len(self.ids), LEAST_SCATTERED)

    def tidied(self) -> "JobTable":
        kept = np.flatnonzero(self.jobs.available(self.loaded_at))
        return replace(self._arranged(kept), generation=self.generation + 1)

    def _arranged(self, kept: Ints) -> "JobTable":
        """These rows, by area and title. A seeker's candidates then lie close together in memory."""
        areas = (pl.col(axis) // AREA_DEGREES for axis in ("latitude", "longitude"))
        order = self.jobs.records[kept].select(pl.arg_sort_by(*areas, "title", maintain_order=True)).to_series()
        rows = kept[order.to_numpy()]
        row_of = {id_: row for row, id_ in enumerate(self.ids[rows].tolist()) if self.row_of.get(id_) == rows[row]}
        return replace(self._of_columns(row_of, lambda old: _taken(old, rows)), arranged=len(rows))

    def _of_columns(self, row_of: dict[str, int], make: Callable[..., Any], *others: "JobTable") -> "JobTable":
        """With each column made of this table's and the others'."""
        tables = self, *others
        jobs = Jobs(*(make(*(getattr(table.jobs, each.name) for table in tables)) for each in fields(Jobs)))
        names = "numbers", "checksums", "ids", "fingerprints", "_packed"
        arrays = {name: make(*(getattr(table, name) for table in tables)) for name in names}
        return replace(self, jobs=jobs, row_of=row_of, **arrays)


async def _read_wanted(
    connection: Connection, batches: AsyncIterator[Sequence[int]], also: Ints | None, now: float
) -> tuple[list[RawJob], int]:
    """Those of the jobs that can be shown or are among `also`, and the last number."""
    entries: list[RawJob] = []
    last = 0
    async for batch in batches:
        wanted = set() if also is None else set(also[slice(*also.searchsorted([batch[0], batch[-1] + 1]))].tolist())
        jobs = await read_jobs(connection, batch, wanted)
        entries += (job for job in jobs if job.number in wanted or not why_unavailable(_fields(job), now))
        last = batch[-1]
    return entries, last


def _taken(column: Any, rows: Ints) -> Any:
    if isinstance(column, pl.DataFrame):  # a selection shares its texts' buffers with the whole, and would keep them
        return pl.read_ipc(column[rows].write_ipc(None, compat_level=pl.CompatLevel.oldest()).getvalue())
    return column[rows] if isinstance(column, np.ndarray) else column.take(rows)


def _overwritten(old: Any, rows: Ints, new: Any, length: int) -> Any:
    """An array, a table or ragged rows, grown to `length`, with `new` at these rows. The old one is not changed."""
    if isinstance(old, np.ndarray):
        if length == len(old) and np.array_equal(old[rows], new, equal_nan=old.dtype != object):
            return old
        grown = np.concatenate([old, new[: length - len(old)]])
        grown[rows] = new
        return grown
    order = np.arange(length)
    order[rows] = len(old) + np.arange(len(rows))
    if not isinstance(old, pl.DataFrame):
        return old.extend(new).take(order)
    both = pl.concat([old, new], rechunk=False)
    if both.n_chunks() + 2 * len(rows) > MAX_CHUNKS or not length:
        return both[order]
    runs = np.split(order, np.flatnonzero(np.diff(order) != 1) + 1)
    return pl.concat([both.slice(int(run[0]), len(run)) for run in runs], rechunk=False)  # slices copy nothing


def _fingerprints(records: Iterable[Fields], jobs: Jobs, reads: Reads) -> Ints:
    ignored = {*UNSCORED_FIELDS, *(name for name in SCORERS_FIELDS if reads is not None and name not in reads)}
    attributes = [name.removeprefix("attributes.") for name in reads or () if name.startswith("attributes.")]

    def fingerprint(record: Fields, ad: int) -> int:
        scored = {name: value for name, value in record.items() if name not in ignored}
        if reads is not None:  # eligibility reads a title only to find copies
            scored[""] = [ad, *map(record.get("attributes", {}).get, attributes)]
        return crc32(orjson.dumps(scored, option=orjson.OPT_SORT_KEYS)) or 1

    return np.fromiter(map(fingerprint, records, jobs.ads.tolist()), np.uint32, len(jobs))
