#!lua
-- Adds keys to the refresh queue, unless the queue is full.
--
-- KEYS[1]  the set
-- ARGV     the queue's size limit; its TTL in ms; then the entries' names
-- Returns  1 if added; 0 if dropped
--
-- Race closed: the size check and the insert are atomic, so concurrent invalidators cannot all
-- claim the same free space.
if redis.call('SCARD', KEYS[1]) >= tonumber(ARGV[1]) then
  return 0
end
redis.call('SADD', KEYS[1], unpack(ARGV, 3))
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return 1
