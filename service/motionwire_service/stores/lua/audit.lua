-- Have a writer vouch for the shards in KEYS, or else record that they lost writes.
-- ARGV holds the request, as JSON, and then two values for each shard: the last mark that the writer
-- was told is stored there, and nothing or its testimony, which is JSON of how many frames it was
-- told are stored for each session.
-- Returns each shard's birth, its last loss, the number of writers that have yet to vouch, and
-- whether this one is asked for its testimony.
--
-- A restart or a failover may lose writes, and only those who wrote them can tell. So when Redis is
-- another process, or a mark is missing, every writer that was alive must testify. If one does not,
-- any session may have lost writes.

local HEARTBEAT_S, ALIVE_S, FORGOTTEN_S = 4, 10, 86400
local request = cjson.decode(ARGV[1])
local writer, now = request.writer, tonumber(request.now)
local info = redis.pcall('INFO', 'server')  -- which not every user may run
local process = type(info) == 'string' and string.match(info, 'run_id:(%w+)')

local function doubt_the_living_if_changed(shard)
  local record = shard .. 'audit'
  local last, lost_at, examined = unpack(redis.call('HMGET', record, 'process', 'lost_at', 'examined'))
  local running, lost_at = process or last or '', lost_at or '0'
  if running == last and lost_at == examined then return end
  local newest = redis.call('ZRANGE', shard .. 'writers', -1, -1, 'WITHSCORES')[2] or 0
  local living = redis.call('ZRANGE', shard .. 'writers', newest - ALIVE_S, '+inf', 'BYSCORE')
  for _, other in ipairs(living) do redis.call('SADD', shard .. 'doubted', other) end
  redis.call('HSET', record, 'process', running, 'examined', lost_at, 'changed_at', request.now)
end

local function give_up(record, unknown_before)
  redis.call('HSET', record, 'lost_at', request.now, 'examined', request.now)
  redis.call('HSET', record, 'unknown_before', unknown_before)
end

local function hear(shard, testimony)
  for session, frames in pairs(testimony) do
    local key = shard .. 'session:' .. session
    local stamp, known = unpack(redis.call('HMGET', key, 'stamp', 'acknowledged'))
    if stamp and tonumber(frames) > (tonumber(known) or 0) then
      redis.call('HSET', key, 'acknowledged', frames)
    end
  end
  -- The shard has all that the writer wrote before its heartbeat.
  if tonumber(redis.call('ZSCORE', shard .. 'writers', writer) or 0) < request.remembers_from then
    give_up(shard .. 'audit', request.now)
  end
  redis.call('SREM', shard .. 'doubted', writer)
  redis.call('ZADD', shard .. 'writers', request.now, writer)
end

local function still_doubted(shard)
  local doubted = redis.call('SMEMBERS', shard .. 'doubted')
  local changed_at = redis.call('HGET', shard .. 'audit', 'changed_at')
  if #doubted == 0 or (request.patience > 0 and now < changed_at + request.patience) then
    return #doubted
  end
  give_up(shard .. 'audit', changed_at)
  redis.call('DEL', shard .. 'doubted')
  for _, other in ipairs(doubted) do
    redis.call('ZADD', shard .. 'writers', now - 2 * ALIVE_S, other)
  end
  return 0
end

local function forget(shard, name)
  redis.call('ZREM', shard .. 'writers', name)
  redis.call('HDEL', shard .. 'marks', name)
end

local function audit(shard, mark, testimony)
  local record, writers = shard .. 'audit', shard .. 'writers'
  redis.call('HDEL', record, '')  -- lets the next writes through in a full Redis
  redis.call('HSETNX', record, 'born', request.now)
  if tonumber(redis.call('HGET', shard .. 'marks', writer) or 0) < tonumber(mark) then
    redis.call('HSET', record, 'lost_at', request.now)
    redis.call('HSET', shard .. 'marks', writer, mark)
  end
  doubt_the_living_if_changed(shard)
  if testimony ~= '' then hear(shard, cjson.decode(testimony)) end
  local doubted = still_doubted(shard)
  local heartbeat = redis.call('ZSCORE', writers, writer)
  local asked = not heartbeat or redis.call('SISMEMBER', shard .. 'doubted', writer) == 1
  if request.leaving then
    forget(shard, writer)
  elseif not asked and now > heartbeat + HEARTBEAT_S then
    redis.call('ZADD', writers, request.now, writer)
    for _, other in ipairs(redis.call('ZRANGE', writers, '-inf', now - FORGOTTEN_S, 'BYSCORE')) do
      forget(shard, other)
    end
  end
  local born, lost_at, gap_at =
    unpack(redis.call('HMGET', record, 'born', 'lost_at', 'gap:' .. request.owner))
  if tonumber(gap_at or 0) > tonumber(lost_at or 0) then lost_at = gap_at end
  return {born, lost_at or '0', doubted, asked and 1 or 0}
end

local found = {}
for number = 1, (#ARGV - 1) / 2 do
  found[number] = audit(KEYS[number], ARGV[2 * number], ARGV[2 * number + 1])
end
redis.call('HSET', KEYS[1] .. 'audit', 'audited_at', request.now)  -- so that a WAIT can follow
return found
