-- Keep what is named ARGV[1] in the hash KEYS[1] until ARGV[2] at least. If there is nothing of that
-- name, store ARGV[3], and without that return 0.

local kept, name = KEYS[1], ARGV[1]
redis.call('HDEL', kept, '')  -- lets the next writes through in a full Redis
if ARGV[3] then redis.call('HSETNX', kept, name, ARGV[3]) end
if redis.call('HEXISTS', kept, name) == 0 then return 0 end
redis.call('ZADD', kept .. ':until', 'GT', ARGV[2], name)
return 1
