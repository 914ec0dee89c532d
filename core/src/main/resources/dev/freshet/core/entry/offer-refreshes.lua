#!lua
-- Adds keys to those that wait for a refresh, unless too many do.
--
-- KEYS[1]  the set
-- ARGV     the most that may wait; for how many ms; then the entries' names
-- Returns  1 if added; 0 if dropped
--
-- Race closed: invalidators that add together cannot each find room for the same places.
if redis.call('SCARD', KEYS[1]) >= tonumber(ARGV[1]) then
  return 0
end
redis.call('SADD', KEYS[1], unpack(ARGV, 3))
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return 1
