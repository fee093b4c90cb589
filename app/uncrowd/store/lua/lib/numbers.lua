-- Every job and seeker gets a number when first mentioned, and no number is used twice.
local changes = require("changes")
local numbers, ensured = {}, {}
local erasure_keys

local function is_erased(id)
  erasure_keys = erasure_keys or call("SMEMBERS", K.erasure_keys)
  for _, key in ipairs(erasure_keys) do
    if tonumber(call("HGET", K.erased, redis.sha1hex(key .. id)) or 0) > 0 then return true end
  end
  return false
end

-- False for an erased seeker.
function numbers.of(side, id)
  local ids = side == "jobs" and K.job_ids or K.seeker_ids
  local number = call("ZSCORE", ids, id)
  if number then return number end
  if side == "seekers" and is_erased(id) then return false end
  number = call("HINCRBY", K.meta, side .. "_numbered", 1)
  call("ZADD", ids, number, id)
  return number
end

-- A job that an event or a score names keeps its number for ever. Also says whether the job has a record.
function numbers.mention_job(id)
  local number = numbers.of("jobs", id)
  local has_record = call("HEXISTS", K.jobs, number) == 1
  -- Of a job with a record, only a backup need hear this, and every process would read the job again.
  if call("SADD", K.mentioned, number) == 1 then changes.note(has_record and "counts" or "jobs", number) end
  return number, has_record
end

-- The same for many, whose numbers it gives. Nearly all have been mentioned before, so it asks for them together.
function numbers.mention_jobs(ids)
  local found = call("ZMSCORE", K.job_ids, unpack(ids))
  for place, id in ipairs(ids) do found[place] = found[place] or numbers.mention_job(id) end
  for place, mentioned in ipairs(call("SMISMEMBER", K.mentioned, unpack(found))) do
    if mentioned == 0 then numbers.mention_job(ids[place]) end
  end
  return found
end

function numbers.ensure_seeker(id, number)
  if ensured[number] then return end
  ensured[number] = true
  if call("HSETNX", K.seekers, number, cjson.encode({id = id})) == 1 then changes.note("seekers", number) end
end
return numbers
