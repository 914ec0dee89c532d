#!lua flags=allow-oom
-- Takes, renews or releases a job's lock, and reads or writes its ledger.
--
-- KEYS[1]  the job
-- ARGV     token; term in ms, or 0 to release; the key's TTL in ms; optionally, a new ledger
-- Returns  the ledger, which may be empty; nil if another holds the lock
--
-- Race closed: a process that was paused past its term must not write over its successor's ledger.
local token, term = ARGV[1], tonumber(ARGV[2])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

local holder, deadline, ledger = unpack(redis.call('HMGET', KEYS[1], 'holder', 'deadline', 'ledger'))
local left = (tonumber(deadline) or 0) - now
-- A deadline far ahead comes of a clock that was set back, and must not block the job.
if holder ~= token and left > 0 and left < 60000 then
  return nil
end
ledger = ARGV[4] or ledger or ''
redis.call('HSET', KEYS[1], 'holder', token, 'deadline', string.format('%d', now + term), 'ledger', ledger)
redis.call('PEXPIRE', KEYS[1], ARGV[3])
return ledger
