#!lua flags=allow-oom
-- Renews blocks' TTLs, and tells which need no rebuilding.
--
-- KEYS     blocks
-- ARGV     for each: the current generation; the minimum number of hash functions; the TTL in ms
-- Returns  for each: 1 if the generation matches, and the block has enough hashes and room, else 0
--
-- Race closed: none; one round trip serves for all blocks.
local function tend(block, generation, hashes, ttl)
  local header = redis.call('GETRANGE', block, 0, 41)
  if #header < 42 or header:byte(1) ~= 1 or header:sub(11, 26) ~= generation then
    return 0
  end
  if redis.call('PTTL', block) < ttl * 0.9 then
    redis.call('PEXPIRE', block, ttl)
  end
  local has, _, room = struct.unpack('>xBI4i4', header)
  return (has >= hashes and room >= 0) and 1 or 0
end

local sound = {}
for i, block in ipairs(KEYS) do
  sound[i] = tend(block, ARGV[3 * i - 2], tonumber(ARGV[3 * i - 1]), ARGV[3 * i])
end
return sound
