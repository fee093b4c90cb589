"""A JSON array of any length, parsed strictly and a few rows at a time."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np
import orjson

from uncrowd.errors import BadInput, TooLarge
from uncrowd_client import limits

PIECE_BYTES = 256 * limits.KB
_RESUMED = b"[0"  # stands for the rows before a comma
_DEPTH_CHANGES = np.zeros(256, np.int8)
_DEPTH_CHANGES[list(b"[{")], _DEPTH_CHANGES[list(b"]}")] = 1, -1


def json_array(file: IO[bytes]) -> Iterator[list[Any]]:
    rows = lines = column = 0  # before the piece
    for piece, last in _pieces(file):
        found = _loads(piece if last else piece + b"]", lines, column)[bool(rows) :]
        yield found
        _, newline, last_line = piece.rpartition(b"\n")
        column = column * (not newline) + len(last_line.decode()) - len(_RESUMED)
        rows, lines = rows + len(found), lines + piece.count(b"\n")


def _pieces(file: IO[bytes]) -> Iterator[tuple[bytes, bool]]:
    """Arrays that lack their closing bracket, and then the last, which has it."""
    text = file.read(PIECE_BYTES).removeprefix(b"\xef\xbb\xbf")
    while more := file.read(max(min(len(text), limits.ROW_BYTES // 8), PIECE_BYTES)):
        if text.lstrip()[:1] not in b"[":
            raise _not_an_array()
        cut = _commas_between_rows(text).max(initial=0)
        if text[:cut].strip() not in (b"", b"[", _RESUMED):
            yield text[:cut], False
            text = _RESUMED + text[cut:]
        elif len(text) > limits.ROW_BYTES:
            raise TooLarge(f"has a row larger than {limits.ROW_BYTES // limits.MB} MB")
        text += more
    yield text, True


def _commas_between_rows(text: bytes) -> np.ndarray:
    codes = np.frombuffer(text.replace(b"\\\\", b"..").replace(b'\\"', b".."), np.uint8)
    outside = ~np.logical_xor.accumulate(codes == ord('"'))
    depths = np.cumsum(_DEPTH_CHANGES.take(codes) * outside, dtype=np.int32)
    return np.flatnonzero((codes == ord(",")) & outside & (depths == 1))


def _loads(piece: bytes, lines: int, column: int) -> list[Any]:
    try:
        rows = orjson.loads(piece)
    except orjson.JSONDecodeError as error:
        place = f"line {lines + error.lineno}, character {error.colno + column * (error.lineno == 1)}"
        raise BadInput(f"is not valid JSON with finite numbers: {error.msg}, at {place}") from None
    if not isinstance(rows, list):
        raise _not_an_array()
    return rows


def _not_an_array() -> BadInput:
    return BadInput("should be a JSON array of records")
