#!lua
-- Takes leases, and keeps any entry readable behind its lease.
--
-- KEYS     entries' keys
-- ARGV     for each: token; term in ms; the first 28 bytes of the entry that the caller saw
-- Returns  for each: 1 if taken; 0 if another holds the lease or the entry has changed
--
-- Race closed: between a reader's miss and this call, another process may take the lease, load
-- and fill. Comparing with what the reader saw keeps that from causing a second load.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local function take(key, token, term, seen)
  local lease = string.format('L%s%013d', token, now + term)
  if redis.call('SET', key, lease, 'NX', 'PX', term) then
    return 1
  end

  local entry = redis.pcall('GET', key) or ''
  if type(entry) == 'table' then
    if not entry.err:find('WRONGTYPE') then
      error(entry)
    end
    -- A reader that uses variants for this key has left a hash here. Replace it.
    redis.call('SET', key, lease, 'PX', term)
    return 1
  end
  if #entry >= 30 and entry:sub(1, 1) == 'L' then
    local deadline = tonumber(entry:sub(18, 30)) or 0
    -- A deadline far ahead means damage or a clock that was set back, and must not block the key.
    if deadline > now and deadline < now + 2 * term then
      return 0
    end
    entry = entry:sub(31)
  end
  if entry:sub(1, 28) ~= seen then
    return 0
  end
  redis.call('SET', key, lease .. entry, 'KEEPTTL')
  redis.call('PEXPIRE', key, term, 'GT')
  return 1
end

local taken = {}
for i, key in ipairs(KEYS) do
  taken[i] = take(key, ARGV[3 * i - 2], ARGV[3 * i - 1], ARGV[3 * i])
end
return taken
