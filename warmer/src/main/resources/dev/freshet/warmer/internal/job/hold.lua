#!lua flags=allow-oom
-- Takes, renews or releases a job's lock, and reads or writes the job's state (the 'ledger' field).
--
-- KEYS[1]  the job's hash
-- ARGV     the holder's token; the lock's term in ms, or 0 to release; the key's TTL in ms;
--          optionally, a new state
-- Returns  the state, which may be empty; nil if another process holds the lock
--
-- Race closed: a process that was paused past its term must not overwrite the next holder's state.
local token, term = ARGV[1], tonumber(ARGV[2])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local holder, deadline, ledger = unpack(redis.call('HMGET', KEYS[1], 'holder', 'deadline', 'ledger'))
local left = (tonumber(deadline) or 0) - now
-- A deadline far ahead means that the clock was set back, and must not block the job.
if holder ~= token and left > 0 and left < 60000 then
  return nil
end
ledger = ARGV[4] or ledger or ''
redis.call('HSET', KEYS[1], 'holder', token, 'deadline', string.format('%d', now + term), 'ledger', ledger)
redis.call('PEXPIRE', KEYS[1], ARGV[3])
return ledger
