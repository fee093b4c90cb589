"""The daily upkeep: old events, abandoned batches, unused numbers, and getting erasures onto the disk."""

import logging

from redis.exceptions import ResponseError

from uncrowd.market.market import DAY
from uncrowd.store import lua
from uncrowd.store.changes import ChangeStream, ids_key
from uncrowd.store.connection import Script, batched
from uncrowd.store.formats import RETIRED
from uncrowd.store.store import Store
from uncrowd.store.writes import NO_GATE

log = logging.getLogger(__name__)

SEEKERS_PER_STEP = 100

# An event that rules a job out leaves its seeker, type and job behind, which also keep a hire from counting twice.
_RETIRE = Script(
    "upkeep",
    lua.WRITING,
    lua.EVENT_READING,
    lua.EVENT_INDEXING,
    f"""
local cutoff, retired = tonumber(ARGV[2]), 0
local remains = '\\128' .. string.rep('\\0', 7) .. string.char({RETIRED}) .. string.rep('\\0', 7)
for place = 3, #ARGV do
  for _, event in ipairs(events_of(ARGV[place], 0)) do
    if event:byte(18) ~= {RETIRED} and struct.unpack('>I4', event, 19) < cutoff then
      unindex(event)
      if event:byte(5) >= FIRST_EXCLUDING then index(event:sub(1, 9) .. remains) end
      note('seekers', ARGV[place])
      retired = retired + 1
    end
  end
end
return retired
""",
)
_DROP_UNUSED = Script(
    "upkeep",
    """
if call('EXISTS', K.batches) == 1 then return end
for place = 2, #ARGV do
  local number = ARGV[place]
  local mentioned = ARGV[1] == 'jobs' and call('SISMEMBER', K.mentioned, number) == 1
  if not mentioned and call('HEXISTS', K.table, number) == 0 then call('ZREMRANGEBYSCORE', K.ids, number, number) end
end
""",
)


async def sweep(store: Store, now: float, event_days: float) -> int:
    """Gives the number of events dropped: those that arrived more than `event_days` ago."""
    link, retired = store.link, 0
    await store.batches.discard_idle(now)
    for stream in ChangeStream(link, "jobs"), ChangeStream(link, "seekers"):
        async for numbers in stream.batches():
            await link.run(
                _DROP_UNUSED, stream.side, *numbers, keys={"ids": ids_key(stream.side), "table": stream.side}
            )
            for some in batched(numbers, SEEKERS_PER_STEP) if stream.side == "seekers" else ():
                retired += await link.run(_RETIRE, NO_GATE, now - event_days * DAY, *some)
    await _rewrite_log(store, retired)
    return retired


async def _rewrite_log(store: Store, retired: int) -> None:
    """Redis's append-only file holds whatever was ever written, until it is rewritten."""
    erasures, rewritten = await store.link.call("HMGET", "meta", "erasures", "erasures_rewritten")
    if int(erasures or 0) == int(rewritten or 0) and not retired:
        return
    try:
        if (await store.link.info("persistence")).get("aof_enabled") == "1":
            await store.link.send("BGREWRITEAOF")
    except ResponseError as error:
        log.warning("Redis did not rewrite its append-only file, so erased data may remain on its disk: %s", error)
    else:
        await store.link.call("HSET", "meta", "erasures_rewritten", erasures or 0)
