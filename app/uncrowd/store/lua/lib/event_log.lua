-- Adding and undoing an event, with all that follows from it: the counts, the seeker's activity and the streams.
local changes, events, ranges = require("changes"), require("events"), require("ranges")
local counts, event_time, listed = require("job_counts"), require("event_time"), require("listed_events")
local EVENT, TYPES = formats.EVENT_HEAD, formats.TYPE_CODES
local DAILY = {[TYPES.apply] = ":applications", [TYPES.hire] = ":hires"}
local in_pages = require("in_pages")
local log, activity, plain = {}, {}, {}
local daily = {[TYPES.apply] = {}, [TYPES.hire] = {}}

-- A job's hires count distinct seekers, so only a pair's first hire, or the undoing of its last, moves the count.
local function count_hire(event, job, step)
  if ranges.count(K.events, EVENT.job:prefix(event)) > 0 then return end
  call("HINCRBY", K.hires, job, step)
  changes.note("jobs", job)
end

-- `step` is 1 or -1. The seeker's activity grows by `acted`, unless the event is an impression. Gives its type and form.
local function count(event, step, acted)
  local seeker, code, job, timestamp, form, arrival, flags = struct.unpack(EVENT.format, event)
  if code == TYPES.hire then count_hire(event, job, step) end
  activity[seeker] = (activity[seeker] or 0) + (code == TYPES.impression and 0 or acted)
  if form ~= formats.RETIRED then
    local day, days = event_time.day(timestamp, arrival, flags), daily[code]
    counts.add(job, code, day, step)
    if days and day ~= formats.NO_DAY then days[day] = (days[day] or 0) + step end
  end
  return code, form
end

function log.add(event)
  local code, form = count(event, 1, 1)
  if code == TYPES.impression and listed.gather(event) then return end
  if code >= TYPES.apply or form == formats.NAMED then return events.add(event) end
  plain[#plain + 1], plain[#plain + 2] = "0", event -- no index holds it
end

-- `remove` is the function that `find` gave with the event.
function log.undo(event, remove)
  remove(event)
  if count(event, -1, formats.UNDO) == TYPES.impression then call("HINCRBY", K.meta, "removals", 1) end
end

-- Call it once, after the last `add` or `undo`. What many events share is written only now.
function log.finish()
  in_pages("ZADD", K.events, plain)
  listed.store_gathered()
  local rows = counts.store()
  if call("EXISTS", K.backing_up) == 1 then -- only a backup follows this stream, and noting is a tenth of the work
    for key in pairs(rows) do changes.note("counts", formats.JOB_WEEK.job:number(key)) end
  end
  for code, days in pairs(daily) do
    for day, step in pairs(days) do call("HINCRBY", K.days, event_time.date(day) .. DAILY[code], step) end
  end
  for seeker, acted in pairs(activity) do
    if acted > 0 then call("HINCRBY", K.activity, seeker, acted) end
    changes.note("seekers", seeker)
  end
end

-- The stored event with this id or, without an id, with this event's seeker, type, job and timestamp.
function log.find(id, event)
  if id ~= "" then return call("HGET", K.event_ids, id), events.remove end
  local held = ranges.last(K.events, EVENT.form:prefix(event), 1)[1]
  if held then return held, events.remove end
  return listed.find(event)
end
return log
