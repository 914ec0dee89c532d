#!lua flags=allow-oom
-- Adds one client's counts to the shard's totals for all clients.
--
-- KEYS[1]  the shard's usage
-- ARGV     the key's TTL in ms; then pairs of field and amount
-- Returns  1
for i = 2, #ARGV, 2 do
  redis.call('HINCRBY', KEYS[1], ARGV[i], ARGV[i + 1])
end
redis.call('PEXPIRE', KEYS[1], ARGV[1])
return 1
