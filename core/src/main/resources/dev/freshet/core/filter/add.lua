#!lua flags=allow-oom
-- Sets keys' bits in the block in use and in the block being built. Each new key reduces the
-- remaining capacity of the block in use.
--
-- KEYS     the block in use; the block being built
-- ARGV     for each key: first and step (see BloomPosition)
-- Returns  1
--
-- Races closed: a block that was evicted must not be recreated with only these bits, and a block
-- that is sealed concurrently must not miss them.
local function add(block)
  local header = redis.call('GETRANGE', block, 0, 41)
  if #header < 42 or header:byte(1) ~= 1 then
    -- A missing or unreadable block cannot be kept current, so no reader may rely on it.
    redis.call('UNLINK', block)
    return
  end
  local hashes, bits, room = struct.unpack('>xBI4i4', header)
  local left = room
  for at = 1, #ARGV, 2 do
    local first, step, known = tonumber(ARGV[at]), tonumber(ARGV[at + 1]), 1
    for i = 0, hashes - 1 do
      known = known * redis.call('SETBIT', block, 42 * 8 + (first + i * step + i * i) % bits, '1')
    end
    left = left - 1 + known
  end
  -- Only the block in use counts new keys: to a block being built, every key looks new.
  if block == KEYS[1] and left < room then
    redis.call('SETRANGE', block, 6, struct.pack('>i4', math.max(left, -1)))
  end
end

add(KEYS[1])
add(KEYS[2])
return 1
