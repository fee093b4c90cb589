-- An event's pair as a member of `applications`, or nil if the seeker has not applied to the job.
local event_time, ranges = require("event_time"), require("ranges")
local EVENT, TYPES = formats.EVENT_HEAD, formats.TYPE_CODES

return function(event)
  if EVENT.type:number(event) < TYPES.apply then return nil end
  local seeker, job, since = EVENT.seeker:bytes(event), EVENT.job:bytes(event), 0
  local function held(code, count) return ranges.last(K.events, seeker .. EVENT.type:pack(code) .. job, count) end
  local applied = held(TYPES.apply, 16)
  if #applied == 0 then return nil end
  if #held(TYPES.reject, 1) + #held(TYPES.hire, 1) == 0 then
    for _, each in ipairs(applied) do
      local _, _, _, timestamp, _, arrival, flags = struct.unpack(EVENT.format, each)
      since = math.max(since, event_time.seconds(timestamp, arrival, flags) or 0)
    end
  end
  return job .. formats.APPLICATION.pending_since:pack(math.min(math.ceil(since), 2 ^ 32 - 1)) .. seeker
end
