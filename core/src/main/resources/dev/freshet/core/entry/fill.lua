#!lua
-- Stores an entry if the caller still holds the lease.
--
-- KEYS[1]  the entry's key
-- ARGV     token; the entry; its TTL in ms
-- Returns  1 if stored; 0 if the lease is gone
--
-- Race closed: a loader reads a row, the row changes, the invalidation arrives, and only then does
-- the loader store what it read. The invalidation has deleted the lease, so the fill is refused.
if redis.call('GETRANGE', KEYS[1], 0, 16) ~= 'L' .. ARGV[1] then
  return 0
end
redis.call('SET', KEYS[1], ARGV[2], 'PX', ARGV[3])
return 1
