"""Stored seekers as arrays, each with their events and scores."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import orjson
import polars as pl
from numpy.typing import NDArray

from uncrowd.arrays import Ints, distinct
from uncrowd.market.geography import on_sphere
from uncrowd.market.keys import id_keys
from uncrowd.market.places.geocoder import Geocoder
from uncrowd.market.ragged import Ragged
from uncrowd.market.schema import SEEKERS, conform, to_row, with_fields
from uncrowd.market.seekers import EVENT, SCORE, Seekers
from uncrowd.memo import Memo
from uncrowd.mirror.job_table import JobTable, read_records
from uncrowd.scoring.scorer import JOB_TEXTS
from uncrowd.store import formats
from uncrowd.store.changes import ChangeStream
from uncrowd.store.connection import Connection
from uncrowd.store.events.history import Histories, RawSeeker
from uncrowd_client.records import EVENT_TYPES, Fields

PART_ROWS = 20_000
MANY_PAIRS = 100_000
KEPT_PROFILES, KEPT_PROFILE_BYTES = 2048, 16_000
_PROFILES = Memo[Seekers](KEPT_PROFILES)
_OWN_FIELDS = *JOB_TEXTS, "vector", "attributes", "location", "latitude", "longitude"
_NUMBER = np.dtype(">u4")


@dataclass(frozen=True)
class SeekerTable:
    numbers: Ints
    versions: NDArray[Any]
    records: pl.DataFrame
    events: Ragged  # of EVENT, here with job numbers in place of rows
    scores: Ragged  # of SCORE, likewise
    excluded: Ragged  # of job numbers

    @classmethod
    async def load(
        cls, connection: Connection, numbers: Sequence[int] | None = None, discoverable: bool = False
    ) -> Self:
        """Read in a stream, so that only the arrays are ever whole."""
        # Redis passes over the records that lack this text; the exact test follows.
        wanted = '"discoverable":true' if discoverable else ""
        parts: list[Self] = []
        profiles: list[RawSeeker] = []
        async for batch in ChangeStream(connection, "seekers").batches(numbers):
            rows = await connection.run_over("seekers/read_for_scoring", batch, wanted)
            for profile in map(RawSeeker._make, filter(None, rows)):
                if profile.excluded is None:
                    whole = await Histories(connection).excluded(profile.number)
                    profile = profile._replace(excluded=whole.astype(_NUMBER).tobytes())
                if not discoverable or formats.unpack_record(profile.record).get("discoverable"):
                    profiles.append(profile)
            if len(profiles) >= PART_ROWS:
                parts.append(await asyncio.to_thread(cls.of, profiles))
                profiles = []
        return await asyncio.to_thread(lambda: cls._joined([*parts, cls.of(profiles)]))

    @classmethod
    def of(cls, profiles: Sequence[RawSeeker]) -> Self:
        return cls(
            np.array([profile.number for profile in profiles], np.int64),
            np.array([profile.version for profile in profiles], formats.SEEKER_VERSION),
            read_records([profile.record for profile in profiles], SEEKERS),
            *pairs_of(profiles),
        )

    def seekers(self, geocoder: Geocoder) -> Seekers:
        """They name jobs by number: see `in_table`."""
        return Seekers.from_records(geocoder.locate(self.records), self.events, self.scores, self.excluded)

    @classmethod
    def _joined(cls, parts: Sequence[Self]) -> Self:
        def stacked(rows: list[Ragged]) -> Ragged:
            return Ragged.of_lengths(
                np.concatenate([r.lengths for r in rows]), np.concatenate([r.values for r in rows])
            )

        records = pl.concat([part.records for part in parts], rechunk=False)
        used = [column.name for column in records if column.count() or column.name == "id"]
        return cls(
            np.concatenate([part.numbers for part in parts]),
            np.concatenate([part.versions for part in parts]),
            conform(records[used].rechunk(), SEEKERS),  # which adds the other columns without giving them room
            stacked([part.events for part in parts]),
            stacked([part.scores for part in parts]),
            stacked([part.excluded for part in parts]),
        )


def pairs_of(profiles: Sequence[RawSeeker]) -> tuple[Ragged, Ragged, Ragged]:
    """Their events, scores and exclusions, by job number."""
    entries = _unpacked([profile.scores[formats.CHECKSUM_BYTES :] for profile in profiles], formats.SCORE_ENTRY)
    excluded = _unpacked([profile.excluded or b"" for profile in profiles], _NUMBER)
    pairs = distinct(excluded.owners << 32 | excluded.values)
    scores = Ragged(entries.starts, _scores(entries.values))
    return _events(profiles), scores, Ragged.group(pairs >> 32, pairs.astype(np.int32), len(profiles))


def one_seeker(
    id_: str, fields: Fields, geocoder: Geocoder, events: Ragged, scores: Ragged, excluded: Ragged
) -> Seekers:
    """Their record holds no id, and their key stands for it."""
    return profile_arrays(fields, geocoder).with_events(events, keys=id_keys([id_]), scores=scores, excluded=excluded)


def profile_arrays(fields: Fields, geocoder: Geocoder) -> Seekers:
    """Of one record, without its id. They are remembered, since a visit asks for list after list."""
    fields = fields | {"id": "-"}
    return _remembered(fields, partial(_new_profile, fields, geocoder), geocoder)


def _new_profile(fields: Fields, geocoder: Geocoder) -> Seekers:
    """Most of the work goes into the limits, which many seekers share."""
    located = geocoder.located(fields)
    own = {name: value for name in _OWN_FIELDS if (value := located.pop(name, None)) is not None}
    limits = _remembered(located, lambda: Seekers.from_records(to_row("seekers", located)))
    home = on_sphere(*np.array([[own.get("latitude", np.nan)], [own.get("longitude", np.nan)]]))
    return limits.with_events(limits.events, records=with_fields(limits.records, "seekers", own), places=home)


def _remembered(fields: Fields, make: Callable[[], Seekers], geocoder: Geocoder | None = None) -> Seekers:
    key = orjson.dumps(fields), geocoder
    if (known := _PROFILES.get(key)) is None:
        known = _PROFILES.keep(key, make()) if len(key[0]) <= KEPT_PROFILE_BYTES else make()
    return known


async def in_table(seekers: Seekers, table: JobTable) -> Seekers:
    """With `JobTable.rows_or_past` for job numbers. The table must have been read after the seekers."""

    async def with_rows(pairs: Ragged) -> Ragged:
        many = len(pairs.values) > MANY_PAIRS
        return await asyncio.to_thread(_with_rows, pairs, table) if many else _with_rows(pairs, table)

    events, withheld, scores = [await with_rows(pairs) for pairs in (seekers.events, seekers.withheld, seekers.scores)]
    excluded = await excluded_rows(seekers.excluded, table)
    return replace(seekers, events=events, withheld=withheld, scores=scores, excluded=excluded)


async def excluded_rows(numbers: Ragged, table: JobTable) -> Ragged:
    if not len(numbers.values):
        return numbers
    rows = await table.rows_or_copies(numbers.values)
    return Ragged(numbers.starts, rows).where(rows >= 0)


def _with_rows(pairs: Ragged, table: JobTable) -> Ragged:
    if not len(pairs.values):
        return pairs
    values = pairs.values.copy()
    values["job"] = table.rows_or_past(values["job"])
    return Ragged(pairs.starts, values)


def _unpacked(rows: Sequence[bytes], dtype: np.dtype[Any]) -> Ragged:
    lengths = np.fromiter(map(len, rows), np.int64, len(rows)) // dtype.itemsize
    return Ragged.of_lengths(lengths, np.frombuffer(b"".join(rows), dtype))


def _events(profiles: Sequence[RawSeeker]) -> Ragged:
    """Each seeker's in order of time. The undated come first, in order of arrival."""
    held = _unpacked([profile.events for profile in profiles], formats.EVENT_HEAD)
    held = held.where(held.values["form"] != formats.RETIRED)
    shown = _unpacked([profile.shown for profile in profiles], formats.SHOWN_ENTRY)
    lists = np.frombuffer(b"".join(profile.shown_heads for profile in profiles), formats.SHOWN_HEAD)

    events = np.empty(len(held.values) + len(shown.values), EVENT)
    (single, listed), heads = np.split(events, [len(held.values)]), held.values
    single["job"], single["type"], single["time"] = heads["job"], heads["type"], formats.event_seconds(heads)
    single["position"] = np.where(heads["flags"] & formats.POSITIONED, heads["position"], 0)
    listed["job"], listed["position"] = shown.values["job"], shown.values["position"]
    listed["type"] = EVENT_TYPES.index("impression")
    listed["time"] = np.repeat(lists["timestamp"] / 1e6, lists["length"])
    owners, arrivals = np.concatenate([held.owners, shown.owners]), np.zeros(len(events), np.uint32)
    arrivals[: len(heads)] = heads["arrival"]
    stored_order = -np.arange(len(events))  # Redis gave each seeker's last first
    order = np.lexsort((stored_order, arrivals, np.nan_to_num(events["time"], nan=-np.inf)))
    return Ragged.group(owners[order], events[order], len(profiles))


def _scores(entries: NDArray[Any]) -> NDArray[Any]:
    scores = entries.astype(SCORE)
    with np.errstate(divide="ignore"):
        implied = np.log(entries["p_apply"]) + np.log(entries["p_accept"])
    np.copyto(scores["score"], implied, where=np.isnan(entries["score"]))
    return scores
