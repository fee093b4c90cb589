"""The change streams: for jobs and for seekers, a capped sorted set of numbers by the tick of their last change."""

import secrets
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass

from uncrowd.errors import Unavailable
from uncrowd.store.connection import BATCH_ROWS, Connection, Script, batched
from uncrowd.store.formats import Side

GATE_MILLISECONDS = 2000
OPEN_ROUNDS = 3
MAX_ROUNDS = 12

_SINCE = Script(
    "read",
    """
local side, epoch, tick = unpack(ARGV)
local meta = call('HMGET', K.meta, 'epoch', side .. '_tick', side .. '_floor', side .. '_replaces')
local whole = (meta[1] or '') == epoch and tonumber(tick) >= tonumber(meta[3] or 0)
return {meta[1] or '', meta[2] or 0, meta[4] or 0, whole and call('ZRANGEBYSCORE', K.log, '(' .. tick, '+inf')}
""",
)
_TRIM = Script(
    "upkeep",
    """
local last = call('ZREVRANGEBYSCORE', K.log, ARGV[2], 0, 'WITHSCORES', 'LIMIT', 0, 1)[2]
if not last then return end
call('ZREMRANGEBYSCORE', K.log, 0, last)
call('HSET', K.meta, ARGV[1] .. '_floor', last)
""",
)
_NUMBERS = Script(
    "read",
    """
local found, numbers = call('ZRANGEBYSCORE', K.ids, '(' .. ARGV[1], '+inf', 'WITHSCORES', 'LIMIT', 0, ARGV[2]), {}
for place = 2, #found, 2 do numbers[place / 2] = tonumber(found[place]) end
return numbers
""",
)
_CLOSE_GATE = Script("upkeep", "return call('SET', K.gate, ARGV[1], 'PX', ARGV[2], 'NX')")
_OPEN_GATE = Script("upkeep", "if call('GET', K.gate) == ARGV[1] then call('DEL', K.gate) end")


def ids_key(side: Side) -> str:
    return f"{side[:-1]}_ids"


@dataclass(frozen=True)
class Position:
    epoch: str = ""  # changes when a restore renumbers everything
    tick: int = -1
    replaces: int = 0


class ChangeStream:
    def __init__(self, link: Connection, side: Side) -> None:
        self._link = link
        self.side = side
        self._keys = {"log": f"{side[:-1]}_changes", "ids": ids_key(side)}

    async def since(self, position: Position | None) -> tuple[Position, list[int] | None]:
        """Where the stream stands, and who changed after `position`: None if that is no longer known."""
        position = position or Position()
        epoch, tick, replaces, changed = await self._link.run(
            _SINCE, self.side, position.epoch, position.tick, keys=self._keys
        )
        return Position(epoch.decode(), int(tick), int(replaces)), None if changed is None else sorted(
            map(int, changed)
        )

    async def numbers_after(self, number: int, count: int) -> list[int]:
        return await self._link.run(_NUMBERS, number, count, keys=self._keys)

    async def batches(self, numbers: Sequence[int] | None = None) -> AsyncIterator[Sequence[int]]:
        """These numbers in bounded batches; without any, every number in use."""
        if numbers is not None:
            for batch in batched(numbers):
                yield batch
            return
        last = 0
        while batch := await self.numbers_after(last, BATCH_ROWS):
            yield batch
            last = batch[-1]

    async def trim(self, tick: int) -> None:
        await self._link.run(_TRIM, self.side, tick, keys=self._keys)


class Overtaken(Exception):
    """More changed during a copy than the streams remember, so it must start again."""


class Copy:
    """A consistent copy made while writes go on: visit everything, then what changed meanwhile, until nothing did.

    If writes keep coming, the last rounds hold them at a gate for the few milliseconds that catching up takes.
    """

    def __init__(self, link: Connection, sides: Sequence[Side]) -> None:
        self._link = link
        self._streams = [ChangeStream(link, side) for side in sides]
        self._rounds = 0
        self.positions: dict[Side, Position] = {}
        self.token = secrets.token_hex(8)

    async def visits(self) -> AsyncIterator[tuple[Side, Sequence[int]]]:
        """Batches to copy. When they end, the copy is that of `positions`; call again to catch up once more."""
        while True:
            self._rounds += 1
            if self._rounds > MAX_ROUNDS:
                raise Overtaken
            if self._rounds > OPEN_ROUNDS:
                await self._link.run(_CLOSE_GATE, self.token, GATE_MILLISECONDS)
            due = [(stream, await self._due(stream)) for stream in self._streams]
            if all(numbers == [] for _, numbers in due):
                return
            for stream, numbers in due:
                async for batch in stream.batches(numbers):
                    yield stream.side, batch

    async def _due(self, stream: ChangeStream) -> list[int] | None:
        before = self.positions.get(stream.side)
        self.positions[stream.side], changed = await stream.since(before)
        if before and changed is None:
            raise Overtaken
        return changed

    async def release(self) -> None:
        await self._link.run(_OPEN_GATE, self.token)


def too_busy(what: str) -> Unavailable:
    return Unavailable(f"Records change faster than {what} can follow. Try again once the running import has ended.")
