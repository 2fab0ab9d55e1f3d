-- Drop from the feed of the shard KEYS[1] what owner ARGV[1] published for session ARGV[2].

local shard, name = KEYS[1], ARGV[1] .. ':' .. ARGV[2]
local erased = 0
for _, id in ipairs(redis.call('LRANGE', shard .. 'published:' .. name, 0, -1)) do
  erased = erased + redis.call('XDEL', shard .. 'feed:' .. ARGV[1], id)
  -- A cursor may name it.
  redis.call('ZADD', shard .. 'erased', string.match(id, '^%d+'), ARGV[1] .. ':' .. id)
end
redis.call('UNLINK', shard .. 'published:' .. name)
redis.call('ZREM', shard .. 'published', name)
return erased
