-- Drop from the hash KEYS[1] what was to be kept only until before ARGV[1].

local kept = KEYS[1]
for _, name in ipairs(redis.call('ZRANGE', kept .. ':until', '-inf', '(' .. ARGV[1], 'BYSCORE')) do
  redis.call('HDEL', kept, name)
  redis.call('ZREM', kept .. ':until', name)
end
