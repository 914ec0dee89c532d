#!lua
-- Queues keys for a second delete, unless the queue is full.
--
-- KEYS[1]  the sorted set
-- ARGV     the queue's size limit; when the keys are due, in ms; then the keys
-- Returns  1 if added; 0 if dropped
--
-- Race closed: the size check and the insert are atomic, so concurrent invalidators cannot all
-- claim the same free space.
if redis.call('ZCARD', KEYS[1]) >= tonumber(ARGV[1]) then
  return 0
end
for i = 3, #ARGV do
  redis.call('ZADD', KEYS[1], ARGV[2], ARGV[i])
end
return 1
