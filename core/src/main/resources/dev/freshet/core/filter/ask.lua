#!lua flags=no-writes
-- Asks blocks whether keys are certainly absent.
--
-- KEYS     blocks
-- ARGV     for each: the generation in the caller's mark; a key's first and step (see BloomPosition)
-- Returns  for each: 1 if absent; 0 if the key may exist
--
-- Race closed: between reading the header and reading the bits, a block could be replaced by a
-- block of another size.
local function denies(block, generation, first, step)
  local header = redis.call('GETRANGE', block, 0, 41)
  if #header < 42 or header:byte(1) ~= 1 or header:sub(11, 26) ~= generation then
    return 0
  end
  local hashes, bits = struct.unpack('>xBI4', header)
  for i = 0, hashes - 1 do
    if redis.call('GETBIT', block, 42 * 8 + (first + i * step + i * i) % bits) == 0 then
      return 1
    end
  end
  return 0
end

local denied = {}
for i, block in ipairs(KEYS) do
  denied[i] = denies(block, ARGV[3 * i - 2], tonumber(ARGV[3 * i - 1]), tonumber(ARGV[3 * i]))
end
return denied
