#!lua
-- Merges a table scan's bits with the changes since begin.lua, and puts the result into use.
--
-- KEYS     the block in use; the block being built
-- ARGV     the header given to begin.lua; the scan's bits; the TTL in ms
-- Returns  1 if sealed; 0 if the block being built is gone, or belongs to another build
--
-- Race closed: a block that was evicted or lost in a failover during its build has missed changes,
-- and must not be sealed.
if redis.call('GETRANGE', KEYS[2], 0, 41) ~= ARGV[1] then
  return 0
end
redis.call('SET', KEYS[1], ARGV[2])
redis.call('BITOP', 'OR', KEYS[1], KEYS[1], KEYS[2])
redis.call('PEXPIRE', KEYS[1], ARGV[3])
redis.call('UNLINK', KEYS[2])
return 1
