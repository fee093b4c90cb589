"""JSON as an array, as an object around an array, or as one object a line."""

import re
from collections.abc import Callable, Iterator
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
_WRAPPERS = frozenset({"resultats", "items", "data", "results", "records", "rows"})
_PEEK_EVENTS = 10_000
TOO_DEEP = f"is nested more than {limits.NESTING} levels deep"

Expand: TypeAlias = Callable[[Any], list[Any]]
"""The records that one JSON value holds."""


def open_json(source: Source, kind: str, expand: Expand) -> RawTable:
    path = "" if source.ending in LINES_ENDINGS else _path_to_records(source, _WRAPPERS | {kind})
    if not path and (source.ending in LINES_ENDINGS or _is_one_object_a_line(source)):
        return object_table("JSON Lines", source, lambda: _expanded(json_lines(source), expand))
    return object_table(
        "JSON", source, lambda: enumerate((row for _, row in _expanded(_items(source, path), expand)), 1)
    )


def json_lines(source: Source) -> Numbered:
    for number, line in enumerate(Lines(source.text()), 1):
        if line.strip():
            try:
                yield number, orjson.loads(line.lstrip("\ufeff"))
            except orjson.JSONDecodeError as error:
                yield number, Unreadable(f"is not valid JSON: {error.msg}, at character {error.colno}", line.strip())


def _expanded(values: Numbered, expand: Expand) -> Numbered:
    for number, value in values:
        try:
            check_nesting(value, limits.NESTING + 1)  # the record itself is one level
        except ValueError:
            yield number, Unreadable(TOO_DEEP)
        else:
            yield from ((number, record) for record in expand(value))


def _path_to_records(source: Source, wrappers: frozenset[str]) -> str:
    """Where the array of records is, as ijson names it, or "" if each top-level value is a record."""
    previous = ""
    for _, (path, event, _) in zip(range(_PEEK_EVENTS), _events(source), strict=False):
        if event == "start_array" and not path:
            return "item"
        is_wrapper = previous == "start_array" and event in ("start_map", "end_array")
        if is_wrapper and (name := path.removesuffix(".item")) in wrappers:
            return f"{name}.item"
        if event == "end_map" and not path:
            break
        previous = event
    return ""


def _events(source: Source) -> Iterator[tuple[str, str, Any]]:
    try:
        for path, event, value in ijson.parse(_utf8(source), buf_size=limits.KB, multiple_values=True):
            if path.count(".") > 4 * limits.NESTING:
                raise TooLarge(TOO_DEEP)
            yield path, event, value
    except ijson.JSONError:
        return  # the full reading reports it, with its place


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
