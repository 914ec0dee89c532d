#!lua flags=allow-oom
-- Adds one client's counts of loads and their findings to the shard's counts for all clients.
--
-- KEYS[1]  the shard's findings
-- ARGV     how long a field is kept, in ms; the length of a window, in ms; the most fields that the
--          hash may hold; then pairs of field and amount
-- Returns  1
--
-- A value is: the total; the time of the last addition; the count in the window of that time; the
-- count in the window before. Redis 7.0 cannot expire a field, so each call deletes the oldest field
-- of a small sample, if that field is due.
local key, life, window, limit = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function parse(value)
  local total, last, current, previous = (value or ''):match('^(%d+) (%d+) (%d+) (%d+)')
  return tonumber(total) or 0, tonumber(last) or 0, tonumber(current) or 0, tonumber(previous) or 0
end

local function deleteOldestOfSample(ifBefore)
  local sample, oldest = redis.call('HRANDFIELD', key, 8, 'WITHVALUES'), nil
  for i = 1, #sample, 2 do
    local _, last = parse(sample[i + 1])
    if last < ifBefore then
      oldest, ifBefore = sample[i], last
    end
  end
  if oldest then
    redis.call('HDEL', key, oldest)
  end
end

deleteOldestOfSample(now - life)
for i = 4, #ARGV, 2 do
  local field, amount = ARGV[i], tonumber(ARGV[i + 1])
  local value = redis.call('HGET', key, field)
  if not value and redis.call('HLEN', key) >= limit then
    deleteOldestOfSample(math.huge)
  end
  local total, last, current, previous = parse(value)
  local passed = math.floor(now / window) - math.floor(last / window)
  if passed > 0 then
    current, previous = 0, passed == 1 and current or 0
  end
  redis.call('HSET', key, field,
    string.format('%d %d %d %d', total + amount, now, current + amount, previous))
end
redis.call('PEXPIRE', key, life)
return 1
