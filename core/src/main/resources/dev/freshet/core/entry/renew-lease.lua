#!lua flags=allow-oom
-- Extends a lease's deadline.
--
-- KEYS[1]  the entry's key
-- ARGV     token; term in ms
-- Returns  1 if renewed; 0 if the lease is gone
--
-- Race closed: a renewal that arrives after an invalidation must not bring the lease back.
local token, term = ARGV[1], tonumber(ARGV[2])
if redis.call('GETRANGE', KEYS[1], 0, 16) ~= 'L' .. token then
  return 0
end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
redis.call('SETRANGE', KEYS[1], 17, string.format('%013.0f', now + term))
redis.call('PEXPIRE', KEYS[1], term, 'GT')
return 1
