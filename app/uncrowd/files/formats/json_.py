"""JSON as an array, as an object around an array, or as one object a line."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice, pairwise
from types import SimpleNamespace
from typing import Any, TypeAlias

import ijson
import orjson

from uncrowd.errors import BadInput, TooLarge
from uncrowd.files.formats.lines import Lines
from uncrowd.files.formats.objects import Numbered, Unreadable, object_table
from uncrowd.files.rows import RawTable
from uncrowd.files.source import Source
from uncrowd.market import limits
from uncrowd.market.values import check_nesting

LINES_ENDINGS = (".jsonl", ".ndjson")
_WRAPPERS = frozenset({"resultats", "postings", "users", "items", "data", "results", "records", "rows"})
_PEEK_EVENTS = 10_000
_DEPTH_CHANGES = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
TOO_DEEP = f"is nested more than {limits.NESTING} levels deep"

Expand: TypeAlias = Callable[[Any], list[Any]]
"""The records that one JSON value holds."""


def open_json(source: Source, kind: str, expand: Expand) -> RawTable:
    named_lines = source.ending in LINES_ENDINGS
    path = _path_to_records(source, frozenset({"resultats"}) if named_lines else _WRAPPERS | {kind})
    if not path and (named_lines or _is_one_object_a_line(source)):
        return object_table("JSON Lines", source, lambda: _expanded(json_lines(source), expand))
    # The parser that builds records takes memory in the square of the depth, so the depth is checked first.
    if any(depth > 2 * limits.NESTING for depth, _, _ in _events(source)):
        raise TooLarge(TOO_DEEP)

    def records() -> Numbered:
        return enumerate((record for _, record in _expanded(_items(source, path), expand)), 1)

    return object_table("JSON", source, records)


def json_lines(source: Source) -> Numbered:
    for number, line in enumerate(Lines(source.text()), 1):
        if line.strip():
            try:
                yield number, orjson.loads(line.lstrip("\ufeff"))
            except orjson.JSONDecodeError as error:
                yield number, Unreadable(f"is not valid JSON: {error.msg}, at character {error.colno}", line.strip())


def _expanded(values: Numbered, expand: Expand) -> Numbered:
    number = found = 0
    for number, value in values:
        try:
            check_nesting(value, limits.NESTING + 1)  # the record itself is one level
        except ValueError:
            value = Unreadable(TOO_DEEP)
        for record in expand(value):
            found += 1
            yield number, record
    if number and not found:
        raise BadInput("is JSON-LD, but holds no JobPosting")


def _path_to_records(source: Source, wrappers: frozenset[str]) -> str:
    """Where the array of records is, as ijson names it, or "" if each top-level value is a record."""
    key = None
    for (depth, event, value), (_, following, _) in pairwise(islice(_events(source), _PEEK_EVENTS)):
        if depth == 0:
            break
        if (depth, event) == (1, "start_array"):
            return "item"
        if (depth, event) == (1, "map_key"):
            key = value
        if (depth, event) == (2, "start_array") and key in wrappers and following in ("start_map", "end_array"):
            return f"{key}.item"
    return ""


def _events(source: Source) -> Iterator[tuple[int, str, Any]]:
    """Each token, with the depth after it. A syntax error is left to the full reading, which knows its row."""
    depth = 0
    with suppress(ijson.JSONError):
        for event, value in ijson.basic_parse(_utf8(source), use_float=True, multiple_values=True):
            depth += _DEPTH_CHANGES.get(event, 0)
            yield depth, event, value


def _is_one_object_a_line(source: Source) -> bool:
    lines = filter(None, map(str.strip, source.text().read(limits.ROW_BYTES).split("\n", 100)))
    return next(lines, "").endswith("}") and next(lines, "").startswith("{")


def _items(source: Source, path: str) -> Numbered:
    number = 0
    try:
        for number, value in enumerate(ijson.items(_utf8(source), path, use_float=True, multiple_values=True), 1):
            yield number, value
    except ijson.JSONError as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        reason = re.sub(r"\s+", " ", reason.split("(right here)")[0]).strip()
        raise BadInput(f"is not valid JSON at row {number + 1}: {reason}") from None


def _utf8(source: Source) -> SimpleNamespace:
    text = source.text()
    return SimpleNamespace(read=lambda size: text.read(size // 4).encode())
