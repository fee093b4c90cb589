"""How records, events and scores are laid out in bytes. The Lua scripts read these names too."""

import re
import struct
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import Any, Literal
from zlib import crc32

import numpy as np
import orjson
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from uncrowd_client.records import EVENT_TYPES, EXCLUDING_TYPES, Fields, iso

FORMAT = 3
"""Raise it with any change to stored bytes or keys, and add a step to migrations.py."""
PAGE = 1000
"""The most events of one kind that a step reads for a seeker."""
SCRATCH_SECONDS = 600
"""Work in progress expires this long after its last write, so that a crash leaves nothing behind."""

Side = Literal["jobs", "seekers"]

LAPSED = "_lapsed"
"""Marks a record that a replace closed, and that may therefore reopen on its return."""

TYPE_CODES = {name: code for code, name in enumerate(EVENT_TYPES)}
FIRST_EXCLUDING = min(TYPE_CODES[name] for name in EXCLUDING_TYPES)
"""Events of this type and all later ones rule their job out."""

EVENT_HEAD = np.dtype(
    [
        ("seeker", ">u4"),
        ("type", "u1"),
        ("job", ">u4"),
        ("timestamp", ">i8"),  # as supplied, in epoch microseconds, or UNDATED
        ("form", "u1"),
        ("arrival", ">u4"),  # epoch seconds
        ("flags", "u1"),
        ("position", ">u2"),  # if it is not POSITIONED, the length of the id stands here
    ]
)
"""Big-endian, so that a sorted set keeps events in this order. The id's length, id and recommendation id follow."""
LIVE, POSITIONED, DAY_AHEAD, DAY_BEHIND = 1, 2, 4, 8
"""An event's flags. A live one is dated by its arrival, for want of a timestamp. The last two say that the service's
date then was not UTC's, so that undoing the event takes it off the day that counted it, in any later time zone."""
UNDATED = -(2**63)
UNNAMED, NAMED, RETIRED = range(3)
"""An event's form. A retired one is past retention, and stays only as an exclusion."""
IDENTITY_BYTES = EVENT_HEAD.fields["form"][1]  # type: ignore[index]
MADE_ID = re.compile(rf"auto-([0-9a-f]{{{2 * IDENTITY_BYTES}}})")
_EPOCH, _MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_OFFSET_STEP = 900  # seconds. Every zone's offset is a multiple of it
UNDO = 2**32
"""A seeker's activity grows by 1 for an event added, and by this for one undone."""

SEEKER_VERSION = np.dtype([("record", "<u4"), ("scores", "<u4"), ("activity", "<u8")])
"""What a seeker was like when they were read. Stored with their list, it tells whether that list is still theirs."""

LIST_HEAD = np.dtype([("weight", "<f4"), *SEEKER_VERSION.descr])
"""Starts a stored list. The weight is what the seeker's floor leaves to prices."""

SHOWN_HEAD = np.dtype(
    [("seeker", ">u4"), ("timestamp", ">i8"), ("length", ">u2"), ("arrival", ">u4"), ("request", ">u8")]
)
"""The impressions of one list are stored together: this head, their entries, and the recommendation id.

A list whose timestamp and arrival are 0 is retired: it only holds the open jobs that a seeker was shown long ago.
"""
SHOWN_ENTRY = np.dtype([("job", ">u4"), ("position", ">u2")])  # a position of 0 is unknown

SHOWING_HEAD = np.dtype([("seeker", ">u4"), ("arrival", ">u4"), ("job", ">u4"), ("rank", ">u2")])
"""A seeker's place in a recorded page of a job's candidates. The recommendation id follows."""

APPLICATION = np.dtype([("job", ">u4"), ("pending_since", ">u4"), ("seeker", ">u4")])
"""A pair with an application. The time is in epoch seconds, or 0 if it is undated or answered."""

DAY, EPOCH_DAY, NO_DAY = 86_400, _EPOCH.toordinal(), 0
"""A day's seconds, the number of the day 1970-01-01, and the day under which undated events are counted."""
COUNT_COLUMNS = {name: column for column, name in enumerate(("impression", "view", "click", "apply", "hire"))}
JOB_WEEK = np.dtype([("job", ">u4"), ("week", ">u4")])  # a week is a day's number // 7
COUNTED_WEEK = np.dtype([*JOB_WEEK.descr, ("counts", ">i4", (7, len(COUNT_COLUMNS)))])

SCORE_FIELDS = ("score", "p_apply", "p_accept")
SCORE_ENTRY = np.dtype([("job", "<u4"), *((name, "<f8") for name in SCORE_FIELDS)])  # NaN where not supplied
CHECKSUM_BYTES = 4


def struct_of(layout: np.dtype[Any]) -> struct.Struct:
    """The same layout, for packing one value at a time, which NumPy does slowly."""
    kinds = [kind for _, kind, *_ in layout.descr]
    codes = {"u1": "B", "u2": "H", "u4": "I", "u8": "Q", "i8": "q", "f4": "f"}
    return struct.Struct(kinds[0][0] + "".join(codes[kind[1:]] for kind in kinds))


_EVENT, _ID_LENGTH = struct_of(EVENT_HEAD), struct.Struct(">H")


def newer_format(what: str, found: int) -> str:
    return f"{what} has format {found}, from a newer Uncrowd; this one reads up to format {FORMAT}. Upgrade it."


def pack_record(fields: Fields) -> bytes:
    """Copied, since orjson's own bytes hold on to a buffer of 4 kB or more, and records are kept by the million."""
    return memoryview(orjson.dumps(fields)).tobytes()


def unpack_record(packed: bytes) -> Fields:
    """The record as its owner supplied it."""
    fields: Fields = orjson.loads(packed)
    fields.pop(LAPSED, None)
    return fields


def pack_event(event: Fields, live: bool, timezone: tzinfo) -> bytes:
    """Redis fills in the seeker, the job and the arrival."""
    supplied, position, name = event.get("timestamp"), event.get("position"), (event.get("id") or "").encode()
    timestamp = (datetime.fromisoformat(supplied) - _EPOCH) // _MICROSECOND if supplied else UNDATED
    form, flags = NAMED if name else UNNAMED, LIVE * live + POSITIONED * bool(position) + _day_flag(timestamp, timezone)
    head = _EVENT.pack(0, TYPE_CODES[event["type"]], 0, timestamp, form, 0, flags, position or len(name))
    return head + _ID_LENGTH.pack(len(name)) * bool(position) + name + (event.get("recommendation_id") or "").encode()


def head_of_made_id(event_id: str, timezone: tzinfo) -> bytes:
    """As much of an event as finds it, by an id of our own making. Empty for any other id."""
    if not (made := MADE_ID.fullmatch(event_id)):
        return b""
    seeker, code, job, timestamp, *_ = _EVENT.unpack(bytes.fromhex(made[1]).ljust(_EVENT.size, b"\0"))
    return _EVENT.pack(seeker, code, job, timestamp, UNNAMED, 0, _day_flag(timestamp, timezone), 0)


def _day_flag(timestamp: int, timezone: tzinfo) -> int:
    return _day_flag_at(timestamp // 10**6 // _OFFSET_STEP * _OFFSET_STEP, timezone)


@lru_cache(2**16)
def _day_flag_at(seconds: int, timezone: tzinfo) -> int:
    try:
        day = datetime.fromtimestamp(seconds, timezone).toordinal()
    except (ValueError, OverflowError):  # UNDATED, for one, is in no calendar
        return 0
    return (0, DAY_AHEAD, DAY_BEHIND)[day - EPOCH_DAY - seconds // DAY]


def request_tag(request_id: str | None) -> int:
    """What stored impressions keep of a request id; 0 for none."""
    return 0 if request_id is None else xxh3_64_intdigest(request_id.encode()) or 1


def shown_as_events(lists: Iterable[bytes]) -> Iterator[bytes]:
    for packed in lists:
        seeker, timestamp, length, arrival, _ = np.frombuffer(packed, SHOWN_HEAD, 1).item()
        entries = np.frombuffer(packed, SHOWN_ENTRY, length, SHOWN_HEAD.itemsize)
        texts = _ID_LENGTH.pack(0) + packed[SHOWN_HEAD.itemsize + entries.nbytes :]
        facts = timestamp, UNNAMED if arrival else RETIRED, arrival, POSITIONED
        for job, place in entries.tolist():
            yield _EVENT.pack(seeker, TYPE_CODES["impression"], job, *facts, place) + texts


def event_heads(events: Iterable[bytes]) -> NDArray[Any]:
    return np.frombuffer(b"".join(event[: EVENT_HEAD.itemsize] for event in events), EVENT_HEAD)


def event_seconds(heads: NDArray[Any]) -> NDArray[np.float64]:
    """When each event happened, or NaN."""
    arrivals = np.where(heads["flags"] & LIVE, heads["arrival"], np.nan)
    return np.where(heads["timestamp"] != UNDATED, heads["timestamp"] / 1e6, arrivals)


def unpack_event(packed: bytes, seeker_id: str, job_id: str) -> Fields:
    _, code, _, timestamp, _, _, flags, position = _EVENT.unpack_from(packed)
    name_length, texts = position, packed[_EVENT.size :]
    if flags & POSITIONED:
        (name_length,), texts = _ID_LENGTH.unpack_from(texts), texts[_ID_LENGTH.size :]
    return {
        "id": texts[:name_length].decode() or f"auto-{packed[:IDENTITY_BYTES].hex()}",
        "seeker_id": seeker_id,
        "job_id": job_id,
        "type": EVENT_TYPES[code],
        "timestamp": None if timestamp == UNDATED else iso(_EPOCH + timestamp * _MICROSECOND),
        "recommendation_id": texts[name_length:].decode() or None,
    } | ({"position": position} if flags & POSITIONED and position else {})


def pack_scores(entries: NDArray[Any]) -> bytes:
    """One seeker's scores by rising job number, the last of each job winning, behind their checksum."""
    _, last = np.unique(entries["job"][::-1], return_index=True)
    packed = entries[::-1][last].tobytes()
    return struct.pack("<I", crc32(packed)) + packed if packed else b""


def unpack_scores(packed: bytes | None) -> NDArray[Any]:
    return np.frombuffer((packed or b"")[CHECKSUM_BYTES:], SCORE_ENTRY)
