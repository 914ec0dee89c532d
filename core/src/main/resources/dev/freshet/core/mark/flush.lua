#!lua flags=allow-oom
-- Gives caches a new generation, which makes a miss of every entry that they hold on this shard.
--
-- KEYS[1]  the mark
-- ARGV     a fresh generation; the cause; the fingerprints, or none for every cache
-- Returns  1
--
-- Race closed: a load that is under way fills with the generation that it read before it began, so
-- a flush overtakes it without touching its lease.
local mark, generation, cause = KEYS[1], ARGV[1], ARGV[2]

if redis.call('HGET', mark, 'version') ~= '1' then
  redis.call('UNLINK', mark)
end
if #ARGV == 2 then
  for _, field in ipairs(redis.call('HKEYS', mark)) do
    if field:sub(1, 2) == 'g:' then
      redis.call('HSET', mark, field, generation)
    end
  end
end
for i = 3, #ARGV do
  redis.call('HSET', mark, 'g:' .. ARGV[i], generation)
end
redis.call('HSET', mark, 'version', '1', 'last-flush', cause)
redis.call('HINCRBY', mark, 'flushes', 1)
return 1
