#!lua
-- Takes a stamp: creates it if it is missing, and otherwise reads it.
--
-- KEYS[1]  the stamp
-- ARGV     a fresh token; how long the stamp must last, in ms; a longer TTL to give it
-- Returns  the stamp's token
--
-- Race closed: a loader reads a row, the row changes, and the invalidation deletes the stamp before
-- the loader stores what it read. A stamp that is created again has a new token, so the entry's
-- token never matches again (rule 10).
--
-- A change of TTL notifies every client that tracks the stamp, so the TTL is given room.

local stamp, fresh, needed, ttl = KEYS[1], ARGV[1], ARGV[2], ARGV[3]

local token = redis.pcall('GET', stamp)
if type(token) ~= 'string' or #token ~= 16 or token:find('%X') then
  redis.call('SET', stamp, fresh, 'PX', ttl)
  return fresh
end
if redis.call('PTTL', stamp) < tonumber(needed) then
  redis.call('PEXPIRE', stamp, ttl)
end
return token
