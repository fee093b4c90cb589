-- Required by every script that changes primary data. It stops the script while the data has another format, or while
-- somebody else has closed the gate. Connection appends the two arguments that it takes.
local ticks = require("ticks")
local log_length, gate_token = tonumber(table.remove(ARGV)), table.remove(ARGV)
local format, epoch = unpack(call("HMGET", K.meta, "format", "epoch"))
if format and tonumber(format) ~= formats.FORMAT then error({err = "FORMAT differs"}) end
if (call("GET", K.gate) or gate_token) ~= gate_token then error({err = "GATED for a moment"}) end
if not epoch then call("HSET", K.meta, "format", formats.FORMAT, "epoch", table.concat(call("TIME"), ".")) end

local changes, tick_of, noted, sizes = {}, {}, {}, {}
changes.logs = {
  jobs = K.job_changes, seekers = K.seeker_changes, applications = K.application_changes, counts = K.count_changes,
}

-- Tells readers that something about this job or seeker has changed.
function changes.note(stream, number)
  local log = changes.logs[stream]
  if not tick_of[stream] then
    tick_of[stream], noted[stream], sizes[stream] = ticks.next(stream), {}, call("ZCARD", log)
  end
  if noted[stream][number] then return end
  noted[stream][number] = true
  local size = sizes[stream] + call("ZADD", log, tick_of[stream], number)
  if size > sizes[stream] and size > log_length then
    size = size - 1
    call("HSET", K.meta, stream .. "_floor", call("ZPOPMIN", log)[2])
  end
  sizes[stream] = size
end
return changes
