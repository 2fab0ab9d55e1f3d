-- Drop from the feeds of the shard KEYS[1] what was stored before the millisecond ARGV[1].

local shard, before = KEYS[1], ARGV[1]
for _, owner in ipairs(redis.call('SMEMBERS', shard .. 'owners')) do
  redis.call('XTRIM', shard .. 'feed:' .. owner, 'MINID', before)
end
redis.call('ZREMRANGEBYSCORE', shard .. 'erased', '-inf', '(' .. before)
for _, name in ipairs(redis.call('ZRANGE', shard .. 'published', '-inf', '(' .. before, 'BYSCORE')) do
  redis.call('UNLINK', shard .. 'published:' .. name)
  redis.call('ZREM', shard .. 'published', name)
end
