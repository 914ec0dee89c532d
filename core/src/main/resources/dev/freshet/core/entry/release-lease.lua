#!lua flags=allow-oom
-- Releases a lease, so that waiting readers need not wait for it to expire.
--
-- KEYS[1]  the entry's key
-- ARGV     token
-- Returns  1 if released; 0 if the lease is gone
--
-- Race closed: a slow holder must not release the lease of a reader that has taken over.
if redis.call('GETRANGE', KEYS[1], 0, 16) ~= 'L' .. ARGV[1] then
  return 0
end
local entry = redis.call('GETRANGE', KEYS[1], 30, -1)
if entry == '' then
  redis.call('UNLINK', KEYS[1])
else
  redis.call('SET', KEYS[1], entry, 'KEEPTTL')
end
return 1
