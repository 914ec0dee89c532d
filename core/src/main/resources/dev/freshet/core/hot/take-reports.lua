#!lua flags=allow-oom
-- Empties a shard's stream of read counts, and keeps it open for more.
--
-- KEYS[1]  the stream
-- ARGV     for how many ms clients may go on adding to it
-- Returns  for each report, oldest first: for how many ms it has waited, and the report
--
-- Race closed: two detectors that poll at the same time must not both forward a report, which would
-- count its reads twice.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local reports = {}
for i, entry in ipairs(redis.call('XRANGE', KEYS[1], '-', '+')) do
  reports[i] = {now - tonumber(entry[1]:match('^%d+')), entry[2][2]}
end
redis.call('XADD', KEYS[1], 'MAXLEN', 0, '*', 'r', '')
redis.call('PEXPIRE', KEYS[1], ARGV[1])
return reports
