#!lua flags=allow-oom
-- Renews the lease of one variant or, for a term of 0, gives it up.
--
-- KEYS[1]  the hash of a key's variants
-- ARGV     field; token; term in ms
-- Returns  1 if done; 0 if the lease is gone
--
-- Races closed: as in renew-lease.lua and release-lease.lua.
local key, field, token, term = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3])
local held = redis.call('HGET', key, field) or ''
if held:sub(1, 17) ~= 'L' .. token then
  return 0
end
local entry = held:sub(31)
if term > 0 then
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  redis.call('HSET', key, field, string.format('L%s%013d', token, now + term) .. entry)
  redis.call('PEXPIRE', key, term, 'GT')
elseif entry == '' then
  redis.call('HDEL', key, field)
else
  redis.call('HSET', key, field, entry)
end
return 1
