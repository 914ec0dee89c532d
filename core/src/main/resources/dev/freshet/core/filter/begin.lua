#!lua
-- Creates an empty block, at its full size so that adding to it takes no memory.
--
-- KEYS[1]  the block
-- ARGV     its header; its length; its TTL in ms
-- Returns  1
--
-- Race closed: the header has a new token, so a build that was under way can no longer seal.
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[3])
redis.call('SETRANGE', KEYS[1], ARGV[2] - 1, '\0')
return 1
