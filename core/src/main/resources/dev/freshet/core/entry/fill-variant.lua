#!lua
-- Stores a variant whose lease the caller still holds. The hash lives as long as its last variant.
--
-- KEYS[1]  the hash of a key's variants
-- ARGV     field; token; the entry; its TTL in ms
-- Returns  1 if stored; 0 if the lease is gone
--
-- Race closed: as in fill.lua. An invalidation deletes the hash, and with it every variant's lease.
local key, field, token = KEYS[1], ARGV[1], ARGV[2]
if (redis.call('HGET', key, field) or ''):sub(1, 17) ~= 'L' .. token then
  return 0
end
redis.call('HSET', key, field, ARGV[3])
redis.call('PEXPIRE', key, ARGV[4], 'GT')
return 1
