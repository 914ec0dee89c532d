#!lua flags=allow-oom
-- Sets one field, even while Redis is out of memory, which is when an operator is likely to need it.
--
-- KEYS[1]  a hash with a field for each cache
-- ARGV     field; value
-- Returns  1 if the field is new, else 0
return redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
