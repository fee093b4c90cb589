#!lua
-- Stores served lists as impressions. These may come with every request, so no change stream hears of them.
-- Keys: seeker_ids, seekers, impressions, event_totals
-- Arguments: the request's tag as bytes; the service's offset from UTC in seconds; then for each list its seeker id,
--   recommendation id, field in `event_totals`, first position, length, and job ids
-- Result: the number of impressions stored
local counts, event_time = require("job_counts"), require("event_time")
local numbers, ranges, shown = require("numbers"), require("ranges"), require("shown")
local HEAD, ENTRY = formats.SHOWN_HEAD, formats.SHOWN_ENTRY
local request, offset, place, stored = ARGV[1], ARGV[2], 3, 0

local function jobs_of_this_request(seeker)
  local jobs = {}
  for _, list in ipairs(request ~= HEAD.request:pack(0) and ranges.last(K.impressions, seeker, formats.PAGE) or {}) do
    if HEAD.request:bytes(list) == request then
      for entry in shown.entries(list) do jobs[ENTRY.job:number(entry)] = true end
    end
  end
  return jobs
end

while place <= #ARGV do
  local seeker_id, recommendation, total, first_position, length = unpack(ARGV, place, place + 4)
  local number = call("ZSCORE", K.seeker_ids, seeker_id)
  if number and call("HEXISTS", K.seekers, number) == 1 then
    local seeker, now = HEAD.seeker:pack(number), call("TIME")
    local entries, held = {}, jobs_of_this_request(seeker)
    for rank = 1, tonumber(length) do
      local job = tonumber((numbers.mention_job(ARGV[place + 4 + rank])))
      if not held[job] then
        table.insert(entries, ENTRY:pack({job = job, position = first_position + rank - 1}))
        counts.add(job, formats.TYPE_CODES.impression, event_time.day_at(now[1] + offset), 1)
      end
    end
    if #entries > 0 then
      local head = {seeker = seeker, timestamp = now[1] * 1e6 + now[2], arrival = tonumber(now[1]), request = request}
      shown.add(shown.pack(head, entries, recommendation))
      call("HINCRBY", K.event_totals, total, #entries)
      stored = stored + #entries
    end
  end
  place = place + 5 + length
end
counts.store()
return stored
