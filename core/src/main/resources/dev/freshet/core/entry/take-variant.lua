#!lua
-- Takes the lease of one variant, and keeps any entry readable behind it.
--
-- KEYS[1]  the hash of a key's variants
-- ARGV     field; token; term in ms; the first 28 bytes of the entry that the caller saw; the most
--          variants that the hash may hold
-- Returns  1 if taken; 0 if another holds the lease or the entry has changed
--
-- Race closed: as in take-lease.lua. Every field begins as a lease, so only this script has to
-- enforce the limit on variants.
local key, field, token, term, seen = KEYS[1], ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local held = redis.pcall('HGET', key, field)
if type(held) == 'table' then
  if not held.err:find('WRONGTYPE') then
    return held
  end
  -- A reader that uses no variants for this key has left a plain entry here. Replace it.
  redis.call('UNLINK', key)
  held = false
end
local entry = held or ''
if #entry >= 30 and entry:sub(1, 1) == 'L' then
  local deadline = tonumber(entry:sub(18, 30)) or 0
  if deadline > now and deadline < now + 2 * term then
    return 0
  end
  entry = entry:sub(31)
end
if held and entry:sub(1, 28) ~= seen then
  return 0
end
if not held and redis.call('HLEN', key) >= tonumber(ARGV[5]) then
  redis.call('HDEL', key, redis.call('HRANDFIELD', key))
end
redis.call('HSET', key, field, string.format('L%s%013d', token, now + term) .. entry)
redis.call('PEXPIRE', key, term, 'NX')
redis.call('PEXPIRE', key, term, 'GT')
return 1
