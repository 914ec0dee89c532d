#!lua
-- Takes the lease on a key, and keeps any entry readable behind it.
--
-- KEYS[1]  the entry's key
-- ARGV     token; term in ms; the first 28 bytes of the entry that the caller saw
-- Returns  1 if taken; 0 if another holds the lease or the entry has changed
--
-- Race closed: between a reader's miss and this call, another process may take the lease, load
-- and fill. Comparing with what the reader saw keeps that from causing a second load.
local token, term, seen = ARGV[1], tonumber(ARGV[2]), ARGV[3]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local entry = redis.call('GET', KEYS[1]) or ''
if #entry >= 30 and entry:sub(1, 1) == 'L' then
  local deadline = tonumber(entry:sub(18, 30)) or 0
  -- A deadline far ahead is damage or a clock that was set back, and must not block the key.
  if deadline > now and deadline < now + 2 * term then
    return 0
  end
  entry = entry:sub(31)
end
if entry:sub(1, 28) ~= seen then
  return 0
end

local ttl = math.max(redis.call('PTTL', KEYS[1]), term)
redis.call('SET', KEYS[1], 'L' .. token .. string.format('%013.0f', now + term) .. entry, 'PX', ttl)
return 1
