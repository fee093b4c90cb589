"""Stored seekers as arrays, each with their events and scores."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, chain
from typing import Any, Self

import numpy as np
import orjson
import polars as pl
from numpy.typing import NDArray

from uncrowd.arrays import Ints
from uncrowd.market.keys import id_keys
from uncrowd.market.one_seeker import OneSeeker
from uncrowd.market.places.geocoder import Geocoder
from uncrowd.market.ragged import Ragged
from uncrowd.market.schema import SEEKERS, conform, to_row
from uncrowd.market.seekers import EVENT, IMPRESSION, SCORE, Seekers
from uncrowd.memo import Memo
from uncrowd.mirror.job_table import JobTable, read_records
from uncrowd.scoring.scorer import JOB_TEXTS
from uncrowd.store import formats
from uncrowd.store.changes import ChangeStream
from uncrowd.store.connection import Connection
from uncrowd.store.events.history import Histories, RawSeeker
from uncrowd_client.records import Fields

PART_ROWS = 20_000
MANY_PAIRS = 100_000
KEPT_PROFILES, KEPT_PROFILE_BYTES, KEPT_PROFILE_SECONDS = 2048, 16_000, 600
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
    return _events(profiles), _scores(profiles), _excluded(profiles)


def one_seeker(
    id_: str, fields: Fields, geocoder: Geocoder, events: Ragged, scores: Ragged, excluded: Ragged
) -> Seekers:
    """Their record holds no id, and their key stands for it."""
    return profile_arrays(fields, geocoder).with_events(events, keys=id_keys([id_]), scores=scores, excluded=excluded)


def profile_arrays(fields: Fields, geocoder: Geocoder) -> Seekers:
    """Of one record, without its id. They are remembered, since a visit asks for list after list."""
    fields = fields | {"id": "-"}
    return _remembered(fields, partial(_new_profile, fields, geocoder), geocoder)


async def forget_profiles_in_time() -> None:
    """No process hears of an erasure, so each clears what it remembers. Runs until it is cancelled."""
    while True:
        await asyncio.sleep(KEPT_PROFILE_SECONDS)
        _PROFILES.clear()


def _new_profile(fields: Fields, geocoder: Geocoder) -> Seekers:
    """Most of the work goes into the limits, which many seekers share."""
    located = geocoder.located(fields)
    own = {name: value for name in _OWN_FIELDS if (value := located.pop(name, None)) is not None}
    return OneSeeker.of(_remembered(located, lambda: Seekers.from_records(to_row("seekers", located))), own)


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
    return seekers.but(events=events, withheld=withheld, scores=scores, excluded=excluded)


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
    starts = np.array([0, *accumulate(len(row) // dtype.itemsize for row in rows)])
    return Ragged(starts, np.frombuffer(b"".join(rows), dtype))


def _events(profiles: Sequence[RawSeeker]) -> Ragged:
    """Each seeker's in order of time. The undated come first, in order of arrival."""
    held = _unpacked([profile.events for profile in profiles], formats.EVENT_HEAD)
    if formats.RETIRED in held.values["form"].tobytes():
        held = held.where(held.values["form"] != formats.RETIRED)
    heads, events = held.values, np.empty(len(held.values), EVENT)
    events["job"], events["type"], events["time"] = heads["job"], heads["type"], formats.event_seconds(heads)
    events["position"] = heads["position"] * (heads["flags"] & formats.POSITIONED > 0)
    starts, owners, arrivals = held.starts, held.owners, heads["arrival"]
    if any(profile.shown for profile in profiles):
        shown = _impressions(profiles)
        starts, owners = starts + shown.starts, np.concatenate([owners, shown.owners])
        events, arrivals = np.concatenate([events, shown.values]), np.append(arrivals, np.zeros(len(shown.values)))
    stored_order = np.arange(len(events), 0, -1)  # Redis gave each seeker's last first
    return Ragged(starts, events.take(np.lexsort((stored_order, arrivals, np.fmax(events["time"], -np.inf), owners))))


def _impressions(profiles: Sequence[RawSeeker]) -> Ragged:
    shown = _unpacked([profile.shown for profile in profiles], formats.SHOWN_ENTRY)
    lists = np.frombuffer(b"".join(profile.shown_heads for profile in profiles), formats.SHOWN_HEAD)
    events = np.empty(len(shown.values), EVENT)
    events["job"], events["type"], events["position"] = shown.values["job"], IMPRESSION, shown.values["position"]
    events["time"] = (lists["timestamp"] / 1e6).repeat(lists["length"])
    return Ragged(shown.starts, events)


def _scores(profiles: Sequence[RawSeeker]) -> Ragged:
    if not any(profile.scores for profile in profiles):
        return Ragged.empty(len(profiles), SCORE)
    given = _unpacked([profile.scores[formats.CHECKSUM_BYTES :] for profile in profiles], formats.SCORE_ENTRY)
    entries, scores = given.values, given.values.astype(SCORE)
    with np.errstate(divide="ignore"):
        implied = np.log(entries["p_apply"]) + np.log(entries["p_accept"])
    np.copyto(scores["score"], implied, where=np.isnan(entries["score"]))
    return Ragged(given.starts, scores)


def _excluded(profiles: Sequence[RawSeeker]) -> Ragged:
    """Each job once, rising."""
    rows = [sorted(set(np.frombuffer(profile.excluded or b"", _NUMBER).tolist())) for profile in profiles]
    return Ragged(np.array([0, *accumulate(map(len, rows))]), np.fromiter(chain.from_iterable(rows), np.int32))
