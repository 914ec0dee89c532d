#!lua
-- Queues keys for a second delete, unless too many wait.
--
-- KEYS[1]  the sorted set
-- ARGV     the most that may wait; when the keys are due, in ms; then the keys
-- Returns  1 if added; 0 if dropped
--
-- Race closed: invalidators that add together cannot each find room for the same places.
if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[1]) then
  return 0
end
for i = 3, #ARGV do
  redis.call('ZADD', KEYS[1], ARGV[2], ARGV[i])
end
return 1
