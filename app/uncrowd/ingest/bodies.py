"""The bodies of bulk requests. JSON must use the fields' own names and types; CSV is read as a file would be.

A body is checked to its end before any of it is written. The records of a short JSON body wait in memory, and the
store drops their duplicates. Any others wait in a spool.
"""

import io
import json
import math
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import tzinfo
from email.message import Message
from functools import partial
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import orjson
import polars as pl
from pydantic import TypeAdapter, ValidationError

from uncrowd.errors import BadInput, TooLarge
from uncrowd.ingest.formats.delimited import open_delimited
from uncrowd.ingest.formats.json_ import TOO_DEEP, json_lines
from uncrowd.ingest.formats.json_array import json_array
from uncrowd.ingest.formats.objects import NOT_AN_OBJECT, Numbered, Unreadable
from uncrowd.ingest.formats.source import Source, check_encoding
from uncrowd.ingest.mapping.aliases import ids_of
from uncrowd.ingest.mapping.columns import header_fit
from uncrowd.ingest.options import Reading
from uncrowd.ingest.records.checking import Checker, to_changes
from uncrowd.ingest.rows import ROW, Rejection, Rejections
from uncrowd.ingest.spool import IDENTITY, Spool
from uncrowd_client import limits
from uncrowd_client.records import MODELS, Fields, Kind, first_fault
from uncrowd_client.values import Id

JSON, JSON_LINES, CSV = MEDIA_TYPES = ("application/json", "application/x-ndjson", "text/csv")
_SYNONYMS = {
    **dict.fromkeys(("application/ndjson", "application/jsonl", "application/x-jsonl"), JSON_LINES),
    **dict.fromkeys(("application/jsonlines", "application/x-jsonlines", "application/json-lines"), JSON_LINES),
    **dict.fromkeys(("application/csv", "text/tab-separated-values"), CSV),
}
_ID = TypeAdapter(Id)
_VALIDATORS = {kind: TypeAdapter(model).validator.validate_python for kind, model in MODELS.items()}
_PACKED = "packed"  # the column of a spooled table that holds whole records as JSON

LISTED_REJECTIONS = 10_000
HELD_BYTES = 512 * limits.KB
STEP_ROWS, STEP_SECONDS = 100, 0.001


class UnsupportedType(BadInput):
    """The body's Content-Type is none of MEDIA_TYPES."""


class Part(NamedTuple):
    records: list[Fields]
    rows: list[int]  # the number of each record's row


class BulkBody:
    """Call `check_some` until it is done, then write the `parts`. `staged` keeps the ids of rejected rows."""

    def __init__(
        self, kind: Kind, file: IO[bytes], content_type: str, timezone: tzinfo, spool: IO[bytes], *, staged: bool
    ) -> None:
        header = Message()
        header["Content-Type"] = content_type or JSON
        self._media_type = _SYNONYMS.get(header.get_content_type(), header.get_content_type())
        if self._media_type not in MEDIA_TYPES:
            raise UnsupportedType(f"Content-Type must be one of {', '.join(MEDIA_TYPES)}")
        encoding = check_encoding(header.get_content_charset("utf-8"))
        self._source = Source(file, file.seek(0, io.SEEK_END), encoding=encoding)
        self._kind, self._timezone, self._held = kind, timezone, Part([], [])
        self.unread: dict[str, int] = {}
        self._steps = self._check_csv() if self._media_type == CSV else self._check_json()
        self.spool, self.rejections = Spool(kind, spool), Rejections(LISTED_REJECTIONS, remember_ids=staged)

    @property
    def is_quick(self) -> bool:
        """Whether every step is short, as it is without tables and a spool."""
        return self._media_type != CSV and self._source.size <= HELD_BYTES

    def check_some(self) -> bool:
        """Whether more is left to check."""
        deadline = time.monotonic() + STEP_SECONDS
        try:
            return any(time.monotonic() > deadline for _ in self._steps)
        except UnicodeError:
            encoding = self._source.encoding.upper()
            raise BadInput(f"the body is not {encoding} text; name its charset in Content-Type") from None
        except BadInput as error:
            where_options_are = " (with `uncrowd import`)" if " --" in str(error) else ""
            raise type(error)(f"the body{':' * (self._media_type != JSON)} {error}{where_options_are}") from None

    def parts(self) -> Iterator[Part]:
        """At least one."""
        self.spool.finish()
        if not self.spool.count:
            yield self._held
        for chunk in self.spool.chunks():
            records = list(map(orjson.loads, chunk[_PACKED])) if _PACKED in chunk.columns else to_changes(chunk)
            yield Part(records, chunk[ROW].to_list())

    def _check_csv(self) -> Iterator[None]:
        reading = Reading(timezone=self._timezone)
        table = open_delimited(self._source, partial(header_fit, self._kind, reading))
        checker = Checker(self._kind, self._source, table, reading, clearing=True)
        self.unread = checker.warnings.unread
        for batch in checker.batches():
            self.spool.add(batch.records)
            self.rejections.add(batch.rejections)
            yield

    def _check_json(self) -> Iterator[None]:
        rows: Numbered = json_lines(self._source)
        if self._media_type == JSON:
            rows = enumerate(chain.from_iterable(json_array(self._source.binary())), 1)
        spooled_to = 0
        while step := list(islice(rows, STEP_ROWS)):
            self._check_rows(step)
            if self._source.file.tell() - spooled_to > HELD_BYTES:
                spooled_to = self._source.file.tell()
                self._spool_held()
            yield
        if spooled_to:
            self._spool_held()

    def _check_rows(self, rows: list[tuple[int, Any]]) -> None:
        if self.rejections.is_full:  # a row without an id need only be counted
            first_id, given = ids_of(self._kind)[0], len(rows)
            rows = [(number, row) for number, row in rows if type(row) is dict and first_id in row]
            self.rejections.add_unlisted(given - len(rows))
        rejections, validate = [], _VALIDATORS[self._kind]
        for number, row in rows:
            if isinstance(row, Unreadable):
                _refuse_non_finite(number, row.text)
                rejections.append(Rejection(number, None, row.message))
            elif not isinstance(row, dict):
                rejections.append(Rejection(number, None, NOT_AN_OBJECT))
            else:
                try:
                    self._held.records.append(validate(row).changes(self._timezone))
                    self._held.rows.append(number)
                except ValidationError as error:
                    rejections.append(Rejection(number, *first_fault(error), _readable_identity(self._kind, row)))
        self.rejections.add(rejections)

    def _spool_held(self) -> None:
        (records, rows), self._held = self._held, Part([], [])
        keys = [pl.Series(name, [record.get(name) for record in records], pl.String) for name in IDENTITY[self._kind]]
        packed = pl.Series(_PACKED, [orjson.dumps(record).decode() for record in records], pl.String)
        self.spool.add(pl.DataFrame([*keys, packed, pl.Series(ROW, rows, pl.Int64)]))


def _readable_identity(kind: Kind, row: dict[str, Any]) -> tuple[str, ...] | None:
    with suppress(ValidationError):
        return tuple(_ID.validate_python(row.get(name)) for name in ids_of(kind))
    return None


def _refuse_non_finite(row: int, line: str) -> None:
    """A broken line is one rejected row, but NaN or infinity fails the whole body, as it does in an array."""

    def check(number: str) -> None:
        if not math.isfinite(float(number)):
            raise BadInput(f"row {row} holds {number[:30]}, but numbers must be finite")

    try:
        json.loads(line, parse_constant=check, parse_float=check, parse_int=check)
    except json.JSONDecodeError:
        return
    except RecursionError:
        raise TooLarge(f"row {row} {TOO_DEEP}") from None
