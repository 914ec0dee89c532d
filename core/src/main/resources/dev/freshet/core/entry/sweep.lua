#!lua flags=allow-oom
-- Deletes entries that will neither expire nor be served again.
--
-- KEYS     keys that are named like entries
-- ARGV     for each: the 8 bytes of its cache's generation, or an empty string if the mark has none
-- Returns  for each: 1 if deleted, else 0
--
-- Race closed: a lease that was taken since the scan must stay, or its load would be wasted.
-- Another program's key must stay too, so a key is deleted only if it has an entry's header whose
-- expiry means "never".
local now = redis.call('TIME')[1] * 1000

local function sweep(key, generation)
  if redis.call('PTTL', key) ~= -1 or redis.call('TYPE', key).ok ~= 'string' then
    return 0
  end
  local header = redis.call('GETRANGE', key, 0, 57)
  if header:sub(1, 1) == 'L' then
    if (tonumber(header:sub(18, 30)) or 0) > now then
      return 0
    end
    header = header:sub(31)
  end
  if header:byte(1) ~= 1 or header:sub(23, 28) ~= string.rep('\255', 6) then
    return 0
  end
  return header:sub(7, 14) == generation and 0 or redis.call('UNLINK', key)
end

local deleted = {}
for i, key in ipairs(KEYS) do
  deleted[i] = sweep(key, ARGV[i])
end
return deleted
