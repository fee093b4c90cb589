"""How each field is read from cells. These are the rules of the record models, applied to whole columns."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

import polars as pl

from uncrowd.files import aliases
from uncrowd.files.cells.conventions import Conventions
from uncrowd.files.cells.numbers import read_numbers, read_vectors
from uncrowd.files.cells.text import read_choice, read_ids, read_text, read_words
from uncrowd.files.cells.times import read_times
from uncrowd.files.options import TableKind
from uncrowd.market import limits


@dataclass(frozen=True)
class FieldReader:
    family: Literal["text", "list", "choice", "number", "time"]
    expected: str  # completes "should be"
    read: Callable[[pl.Series, Conventions], pl.Series]


def _text(longest: int) -> FieldReader:
    return FieldReader("text", f"text of at most {longest:,} characters", lambda cells, _: read_text(cells, longest))


def _number(expected: str, low: float = -math.inf, high: float = math.inf, *, whole: bool = False) -> FieldReader:
    return FieldReader("number", expected, lambda cells, style: read_numbers(cells, style, low, high, whole=whole))


def _choice(choices: Mapping[str, str]) -> FieldReader:
    return FieldReader("choice", f"one of {', '.join(choices)}", lambda cells, _: read_choice(cells, choices))


def _boolean(choices: Mapping[str, str]) -> FieldReader:
    return FieldReader("choice", "yes or no", lambda cells, _: read_choice(cells, choices) == "true")


def _time(*, expiry: bool = False) -> FieldReader:
    expected = "a date or a time, such as 2026-03-31 or 2026-03-31T09:00:00Z"
    return FieldReader("time", expected, lambda cells, style: read_times(cells, style, expiry=expiry))


_ID = FieldReader(
    "text",
    f"an id of at most {limits.ID_CHARACTERS} characters (no total, and no number that a spreadsheet rounded)",
    lambda cells, _: read_ids(cells),
)
_WORDS = FieldReader(
    "list",
    f"a list of at most {limits.LIST_ITEMS:,} items, each of at most {limits.TEXT_CHARACTERS:,} characters",
    lambda cells, _: read_words(cells),
)
_VECTOR = FieldReader(
    "list",
    f"1 to {limits.VECTOR_LENGTH:,} finite numbers separated by ';', none beyond {limits.VECTOR_MAGNITUDE:g}",
    lambda cells, _: read_vectors(cells),
)
_READERS = {
    **dict.fromkeys(("id", "seeker_id", "job_id"), _ID),
    **dict.fromkeys(("skills", "contract_types", "blocked_employers"), _WORDS),
    **dict.fromkeys(("p_apply", "p_accept"), _number("a probability from 0 to 1", 0, 1)),
    **dict.fromkeys(("posted_at", "timestamp"), _time()),
    "expires_at": _time(expiry=True),
    "description": _text(limits.DESCRIPTION_CHARACTERS),
    "url": _text(limits.URL_CHARACTERS),
    "vector": _VECTOR,
    "capacity": _number(f"a whole number from 0 to {limits.CAPACITY:,}", 0, limits.CAPACITY, whole=True),
    "rank": _number("a whole number from 1", 1, limits.CAPACITY, whole=True),
    "latitude": _number("a number from -90 to 90", -90, 90),
    "longitude": _number("a number from -180 to 180", -180, 180),
    "max_distance_km": _number("a finite number from 0", 0),
    "score": _number("a finite number"),
    "remote": _boolean(aliases.REMOTE),
    "discoverable": _boolean(aliases.BOOLEANS),
    "type": _choice(aliases.EVENT_WORDS),
}


def field_reader(kind: TableKind, field: str) -> FieldReader:
    if field == "status":
        return _choice(aliases.JOB_STATUSES if kind == "jobs" else aliases.SEEKER_STATUSES)
    return _READERS.get(field) or _text(limits.TEXT_CHARACTERS)
