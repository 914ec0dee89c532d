#!lua
-- Joins what a scan found with the changes since the block was begun, and puts that into use.
--
-- KEYS     the block in use; the one that has been begun
-- ARGV     the header that it was begun with; the scan's bits; the TTL in ms
-- Returns  1 if sealed; 0 if the begun block is gone or another's
--
-- Race closed: a begun block that was evicted, or lost in a failover, has missed changes.
if redis.call('GETRANGE', KEYS[2], 0, 41) ~= ARGV[1] then
  return 0
end
redis.call('SET', KEYS[1], ARGV[2])
redis.call('BITOP', 'OR', KEYS[1], KEYS[1], KEYS[2])
redis.call('PEXPIRE', KEYS[1], ARGV[3])
redis.call('UNLINK', KEYS[2])
return 1
