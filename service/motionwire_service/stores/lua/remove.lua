-- Drop the session KEYS[1], and return its owner. ARGV[1], if given, is the time of the gap that this
-- leaves in the owner's feed.

local key = KEYS[1]
local shard, session = string.match(key, '^(.-}:)session:(.*)$')
local owner, rank, indexes = unpack(redis.call('HMGET', key, 'owner', 'rank', 'indexes'))
redis.call('UNLINK', key, key .. ':log', key .. ':segments', key .. ':verdicts')
redis.call('ZREM', shard .. 'deadlines', session)
redis.call('ZREM', shard .. 'deadlines:2', session)
if owner and ARGV[1] then redis.call('HSET', shard .. 'audit', 'gap:' .. owner, ARGV[1]) end
for _, index in ipairs(cjson.decode(indexes or '[]')) do redis.call('ZREM', index, rank) end
return owner or ''
