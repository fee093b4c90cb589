"""Keeping every stored vector the same length."""

from collections.abc import Sequence

import orjson

from uncrowd.market.records import Fields
from uncrowd.store.changes import ChangeStream
from uncrowd.store.connection import Connection


async def vector_length(link: Connection, rows: Sequence[Fields]) -> int | None:
    """The length that these rows' vectors must have. The first vector sets it, until no record has one any more."""
    lengths = [len(row["vector"]) for row in rows if row.get("vector")]
    if not lengths:
        return None
    stored = await link.call("HGET", "meta", "vector_length")
    if stored is None:
        await link.call("HSETNX", "meta", "vector_length", lengths[0])
    elif int(stored) not in lengths and not await _any_vector(link):
        await link.call("HSET", "meta", "vector_length", lengths[0])
    else:
        return int(stored)
    return int(await link.call("HGET", "meta", "vector_length"))


def wrong_vectors(rows: Sequence[Fields], length: int | None) -> list[tuple[int, str, str]]:
    return [
        (index, "vector", f"has {len(vector)} numbers, but the other vectors have {length}")
        for index, row in enumerate(rows)
        if (vector := row.get("vector")) and len(vector) != length
    ]


async def _any_vector(link: Connection) -> bool:
    for stream in ChangeStream(link, "jobs"), ChangeStream(link, "seekers"):
        async for numbers in stream.batches():
            records = await link.call("HMGET", stream.side, *numbers)
            if any("vector" in orjson.loads(record) for record in records if record):
                return True
    return False
