-- When an event happened. Days are those of the service's time zone, numbered as by Python's `date.toordinal`.
local EVENT, DAY = formats.EVENT_HEAD, formats.DAY
local DAY_FLAGS, SHIFTS = formats.DAY_AHEAD + formats.DAY_BEHIND, {[formats.DAY_AHEAD] = 1, [formats.DAY_BEHIND] = -1}
local event_time = {}

-- In epoch seconds, or nil if it is undated.
function event_time.seconds(timestamp, arrival, flags)
  if timestamp ~= formats.UNDATED then return timestamp / 1e6 end
  return bit.band(flags, formats.LIVE) > 0 and arrival or nil
end

function event_time.day_at(seconds) return math.floor(seconds / DAY) + formats.EPOCH_DAY end

-- The flag that leads from the UTC date to the local one, and 0 where they are the same.
function event_time.day_flag(event) return bit.band(EVENT.flags:number(event), DAY_FLAGS) end

-- That flag for a moment, in a zone that is `offset` seconds ahead of UTC.
function event_time.day_flag_at(seconds, offset)
  local shift = event_time.day_at(seconds + offset) - event_time.day_at(seconds)
  return shift > 0 and formats.DAY_AHEAD or shift < 0 and formats.DAY_BEHIND or 0
end

function event_time.day(timestamp, arrival, flags)
  local seconds = event_time.seconds(timestamp, arrival, flags)
  if not seconds then return formats.NO_DAY end
  return event_time.day_at(seconds) + (SHIFTS[bit.band(flags, DAY_FLAGS)] or 0)
end

local function first_day_of(year)
  local past = year - 1
  return 365 * past + math.floor(past / 4) - math.floor(past / 100) + math.floor(past / 400) + 1
end

-- Such as 2026-03-01. Redis's Lua has no calendar.
function event_time.date(day)
  local year = math.floor(day / 365) + 1
  while first_day_of(year) > day do year = year - 1 end
  local left, leap = day - first_day_of(year), first_day_of(year + 1) - first_day_of(year) - 365
  for month, length in ipairs({31, 28 + leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}) do
    if left < length then return string.format("%04d-%02d-%02d", year, month, left + 1) end
    left = left - length
  end
end
return event_time
