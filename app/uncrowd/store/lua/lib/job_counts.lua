-- Each job's events by day and type. `job_counts` has a row for each JOB_WEEK, and `job_weeks` keeps those in order.
local in_pages = require("in_pages")
local KEY, COUNT, AROUND_COUNT, BYTES = formats.JOB_WEEK, ">i4", ">c0i4c0", 4
local counts, columns, width = {}, {}, 0
local keys, starts, steps, waiting = {}, {}, {}, 0 -- of what is yet to be counted
for name, column in pairs(formats.COUNT_COLUMNS) do columns[formats.TYPE_CODES[name]], width = column, width + 1 end

-- `job` is its number, and `code` the type of the event. Call `store` after the last one.
function counts.add(job, code, day, step)
  if not columns[code] then return end
  local weekday = day % 7
  waiting = waiting + 1
  keys[waiting] = struct.pack(KEY.format, job, (day - weekday) / 7)
  starts[waiting], steps[waiting] = (weekday * width + columns[code]) * BYTES, step
end

-- Gives the changed rows by their keys.
function counts.store()
  local held, rows, fields, new = in_pages("HMGET", K.job_counts, keys), {}, {}, {}
  local empty = string.rep("\0", 7 * width * BYTES)
  for place, key in ipairs(keys) do
    local row, start = rows[key] or held[place], starts[place]
    if not row then row, new[#new + 1], new[#new + 2] = empty, "0", key end
    local count, rest = struct.unpack(COUNT, row, start + 1)
    rows[key] = struct.pack(AROUND_COUNT, row:sub(1, start), count + steps[place], row:sub(rest))
  end
  local length = 0
  for key, row in pairs(rows) do length, fields[length + 1], fields[length + 2] = length + 2, key, row end
  in_pages("HSET", K.job_counts, fields)
  in_pages("ZADD", K.job_weeks, new)
  return rows
end
return counts
