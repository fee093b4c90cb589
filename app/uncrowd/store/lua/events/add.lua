#!lua
-- Stores distinct events. One that is held already is replaced if it differs.
-- Keys: event_totals, events, impressions, jobs, job_ids, meta
-- Arguments: the service's offset from UTC in seconds; JSON lists of the events' seeker ids, job ids and fields in
--   `event_totals`; then each event's bytes
-- Result: the counts of an Outcome, and the places, from 0, of the events whose id belongs to another pair
local event_time, events = require("event_time"), require("events")
local log, numbers, ranges = require("event_log"), require("numbers"), require("ranges")
local EVENT, now = formats.EVENT_HEAD, tonumber(call("TIME")[1])
local arrival, todays_flag = EVENT.arrival:pack(now), event_time.day_flag_at(now, ARGV[1])
local seeker_ids, job_ids, total_fields = unpack(cjson.decode(ARGV[2]))
local jobs, seekers, has_events, totals = numbers.mention_jobs(job_ids), {}, {}, {}
-- An event up to its flags. Its time stays bytes, since Lua's numbers would round it.
local HEAD = EVENT.format:gsub(EVENT.timestamp.format, "c8"):sub(1, -#EVENT.position.format - 1)
local WHOLE, UNDATED = HEAD .. "c0", EVENT.timestamp:pack(formats.UNDATED)
local numbered = tonumber(call("HGET", K.meta, "seekers_numbered") or 0) -- a later number is new, and has no events
local all_recorded = call("HLEN", K.jobs) == call("ZCARD", K.job_ids)
local accepted, duplicates, unknown_jobs, erased, clashes = 0, 0, 0, 0, {}

local function meet_seeker(id)
  local number = numbers.of("seekers", id)
  seekers[id] = number and tonumber(number)
  local seeker = number and seekers[id] <= numbered and EVENT.seeker:pack(number)
  has_events[id] = seeker and ranges.count(K.events, seeker) + ranges.count(K.impressions, seeker) > 0
end

-- With the seeker, the job and the arrival filled in; and its id.
local function completed(sent, seeker, job)
  local _, code, _, timestamp, form, _, flags, rest = struct.unpack(HEAD, sent)
  flags = flags + (timestamp == UNDATED and todays_flag or 0)
  local event = struct.pack(WHOLE, seeker, code, job, timestamp, form, now, flags, sent:sub(rest))
  return event, form == formats.NAMED and events.id(event) or ""
end

local function as_sent(event)
  local flags = EVENT.flags:pack(EVENT.flags:number(event) - event_time.day_flag(event))
  return EVENT.flags:replace(EVENT.arrival:replace(event, arrival), flags)
end

local function pair_of(event) return EVENT.seeker:bytes(event) .. EVENT.job:bytes(event) end

for place, seeker_id in ipairs(seeker_ids) do
  local job, total = jobs[place], total_fields[place]
  if seekers[seeker_id] == nil then meet_seeker(seeker_id) end
  if seekers[seeker_id] then
    local event, id = completed(ARGV[place + 2], seekers[seeker_id], job)
    local earlier, remove
    if id ~= "" or has_events[seeker_id] then earlier, remove = log.find(id, event) end
    local clashing = earlier and pair_of(earlier) ~= pair_of(event)
    if clashing then
      table.insert(clashes, place - 1)
    elseif earlier then
      local corrected = EVENT.timestamp:prefix(earlier) ~= EVENT.timestamp:prefix(event) -- another type or time
      if corrected then accepted = accepted + 1 else duplicates = duplicates + 1 end
      if as_sent(earlier) ~= as_sent(event) then
        log.undo(earlier, remove)
        log.add(event)
      end
    else
      numbers.ensure_seeker(seeker_id, seekers[seeker_id])
      log.add(event)
      accepted, totals[total] = accepted + 1, (totals[total] or 0) + 1
    end
    if not (clashing or all_recorded or call("HEXISTS", K.jobs, job) == 1) then unknown_jobs = unknown_jobs + 1 end
  else
    erased = erased + 1
  end
end
log.finish()
for total, count in pairs(totals) do call("HINCRBY", K.event_totals, total, count) end
return {accepted, duplicates, unknown_jobs, erased, clashes}
