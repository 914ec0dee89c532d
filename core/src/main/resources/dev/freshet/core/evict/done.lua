#!lua flags=allow-oom
-- Removes keys from the queue after their second delete.
--
-- KEYS[1]  the sorted set
-- ARGV     the time by which they were due, in ms; then the keys
-- Returns  1
--
-- Race closed: a key that has changed again since it was read is due later, and must stay.
for i = 2, #ARGV do
  if tonumber(redis.call('ZSCORE', KEYS[1], ARGV[i]) or 0) <= tonumber(ARGV[1]) then
    redis.call('ZREM', KEYS[1], ARGV[i])
  end
end
return 1
