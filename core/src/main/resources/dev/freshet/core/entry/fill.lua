#!lua
-- Stores entries whose leases the caller still holds.
--
-- KEYS     entries' keys
-- ARGV     for each: token; the entry; its TTL in ms, or an empty string for no TTL
-- Returns  for each: 1 if stored; 0 if the lease is gone
--
-- Race closed: a loader reads a row, the row changes, the invalidation arrives, and only then does
-- the loader store what it read. The invalidation has deleted the lease, so the fill is refused.
local function fill(key, token, entry, ttl)
  -- A reader that uses variants for this key may have replaced the lease with a hash.
  local lease = redis.pcall('GETRANGE', key, '0', '16')
  if type(lease) == 'table' and not lease.err:find('WRONGTYPE') then
    error(lease)
  elseif lease ~= 'L' .. token then
    return 0
  elseif ttl == '' then
    redis.call('SET', key, entry)
  else
    redis.call('SET', key, entry, 'PX', ttl)
  end
  return 1
end

local stored = {}
for i, key in ipairs(KEYS) do
  stored[i] = fill(key, ARGV[3 * i - 2], ARGV[3 * i - 1], ARGV[3 * i])
end
return stored
