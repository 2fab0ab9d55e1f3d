-- Have a writer vouch for the shards in KEYS, or else record that they lost writes.
-- ARGV holds the writer, the time, the seconds that others have to vouch, whether the writer is
-- leaving, and for each shard the last mark that it was told is stored there.
-- Returns each shard's birth, last loss, and number of writers that have yet to vouch.
--
-- A restart or a failover may lose writes, and only those who wrote them can tell. So when Redis is
-- another process, every writer that was alive must vouch. One that does not counts as a loss.

local HEARTBEAT_S, ALIVE_S, FORGOTTEN_S = 4, 10, 86400
local writer, now, patience, leaving = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3]), ARGV[4] ~= ''
local info = redis.pcall('INFO', 'server')  -- which not every user may run
local process = type(info) == 'string' and string.match(info, 'run_id:(%w+)')

local function doubt_the_living(shard)
  local newest = redis.call('ZRANGE', shard .. 'writers', -1, -1, 'WITHSCORES')[2] or 0
  local living = redis.call('ZRANGE', shard .. 'writers', newest - ALIVE_S, '+inf', 'BYSCORE')
  for _, other in ipairs(living) do
    if other ~= writer then redis.call('SADD', shard .. 'doubted', other) end
  end
  redis.call('HSET', shard .. 'audit', 'process', process, 'changed_at', ARGV[2])
end

local function forget(shard, name)
  redis.call('ZREM', shard .. 'writers', name)
  redis.call('HDEL', shard .. 'marks', name)
end

local function audit(shard, mark, first)
  local record, writers = shard .. 'audit', shard .. 'writers'
  redis.call('SREM', shard .. 'doubted', writer)  -- lets the next writes through in a full Redis
  redis.call('HSETNX', record, 'born', ARGV[2])
  if process and process ~= redis.call('HGET', record, 'process') then doubt_the_living(shard) end
  if tonumber(redis.call('HGET', shard .. 'marks', writer) or 0) < tonumber(mark) then
    redis.call('HSET', record, 'lost_at', ARGV[2])
    redis.call('HSET', shard .. 'marks', writer, mark)
  end
  local doubted = redis.call('SMEMBERS', shard .. 'doubted')
  if #doubted > 0 and (patience == 0 or now >= redis.call('HGET', record, 'changed_at') + patience) then
    redis.call('HSET', record, 'lost_at', ARGV[2])
    redis.call('DEL', shard .. 'doubted')
    for _, other in ipairs(doubted) do redis.call('ZADD', writers, now - 2 * ALIVE_S, other) end
    doubted = {}
  end
  if leaving then
    forget(shard, writer)
  -- The first shard is always written, so that a WAIT can follow.
  elseif first or now > (redis.call('ZSCORE', writers, writer) or 0) + HEARTBEAT_S then
    redis.call('ZADD', writers, ARGV[2], writer)
    for _, other in ipairs(redis.call('ZRANGE', writers, '-inf', now - FORGOTTEN_S, 'BYSCORE')) do
      forget(shard, other)
    end
  end
  local born, lost_at = unpack(redis.call('HMGET', record, 'born', 'lost_at'))
  return {born, lost_at or '0', #doubted}
end

local found = {}
for number = 1, #ARGV - 4 do found[number] = audit(KEYS[number], ARGV[4 + number], number == 1) end
return found
