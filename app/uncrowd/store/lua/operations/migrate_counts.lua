#!lua flags=allow-oom
-- Counts a page of the events or shown lists that a format without `job_counts` stored. Their days are UTC's.
-- Keys: meta, events, impressions
-- Arguments: the set's name
-- Result: whether there was anything to count
local counts, event_time, shown = require("job_counts"), require("event_time"), require("shown")
local EVENT, HEAD, ENTRY = formats.EVENT_HEAD, formats.SHOWN_HEAD, formats.SHOWN_ENTRY
local are_events, cursor = ARGV[1] == "events", ARGV[1] .. "_counted"
local format, start = unpack(call("HMGET", K.meta, "format", cursor))
if tonumber(format) == formats.FORMAT then return false end -- another process has finished
local page = call("ZRANGEBYLEX", are_events and K.events or K.impressions, start or "-", "+", "LIMIT", 0, formats.PAGE)
for _, held in ipairs(page) do
  if not are_events then
    local day = event_time.day_at(HEAD.timestamp:number(held) / 1e6)
    for entry in shown.entries(held) do counts.add(ENTRY.job:number(entry), formats.TYPE_CODES.impression, day, 1) end
  else
    local _, code, job, timestamp, form, arrival, flags = struct.unpack(EVENT.format, held)
    if form ~= formats.RETIRED then counts.add(job, code, event_time.day(timestamp, arrival, flags), 1) end
  end
end
counts.store()
if #page > 0 then call("HSET", K.meta, cursor, "(" .. page[#page]) end
return #page > 0
