-- Create or commit to sessions. KEYS begins with one session's hash for each commit.
-- ARGV[1] is JSON with, for each: the stamp to replace, the new stamp, the log entries, and `extra`
-- or false. An entry is its end and the sizes of its frames and its update. ARGV[2] has those bytes
-- in order, and after a commit's entries its snapshot.
-- Returns the number and stored stamp of each commit that was refused.

local function create(key, shard, new)
  local indexes = {}
  redis.call('HSET', key, 'header', new.header, 'owner', new.owner, 'rank', new.rank)
  for i, label in ipairs(new.labels) do
    indexes[i] = shard .. 'sessions:' .. new.owner .. ':' .. label
    redis.call('ZADD', indexes[i], 0, new.rank)
  end
  redis.call('HSET', key, 'indexes', cjson.encode(indexes))
end

local function put(key, index, body)
  redis.call('ZREMRANGEBYSCORE', key, index, index)
  redis.call('ZADD', key, index, body)
end

local function publish(key, shard, session, body)
  local owner = redis.call('HGET', key, 'owner')
  local id = redis.call('XADD', shard .. 'feed:' .. owner, '*', 's', body)
  redis.call('SADD', shard .. 'owners', owner)
  -- Outlives the session, so that deleting it later can still find its place in the feed.
  redis.call('RPUSH', shard .. 'published:' .. owner .. ':' .. session, id)
  redis.call('ZADD', shard .. 'published', string.match(id, '^%d+'), owner .. ':' .. session)
end

-- See `audit.lua`. A new mark would hide that the last one is missing, so that is looked for here too.
local function mark(shard, writer, acknowledged, number, now)
  local stored = tonumber(redis.call('HGET', shard .. 'marks', writer) or 0)
  if stored < acknowledged then redis.call('HSET', shard .. 'audit', 'lost_at', now) end
  if stored < number then redis.call('HSET', shard .. 'marks', writer, number) end
end

local function extend(key, extra, snapshot)
  local shard, session = string.match(key, '^(.-}:)session:(.*)$')
  if extra.new then create(key, shard, extra.new) end
  if extra.mark then mark(shard, unpack(extra.mark)) end
  if extra.header then redis.call('HSET', key, 'header', extra.header) end
  for _, segment in ipairs(extra.segments) do
    put(key .. ':segments', segment[1], segment[2])
    publish(key, shard, session, segment[2])
  end
  for _, verdict in ipairs(extra.verdicts) do put(key .. ':verdicts', verdict[1], verdict[2]) end
  if extra.status then
    redis.call('HSET', key, 'status', extra.status)
    if snapshot ~= '' then redis.call('HSET', key, 'snapshot', snapshot) end
    redis.call('XTRIM', key .. ':log', 'MINID', extra.keep_from .. '-1')
    -- An empty stream still refuses ids below its last.
    if redis.call('XLEN', key .. ':log') == 0 then redis.call('DEL', key .. ':log') end
    -- Out of sight of a server of format 1, which would expire the session unsettled.
    redis.call('ZADD', shard .. 'deadlines:2', extra.deadline, session)
    redis.call('ZREM', shard .. 'deadlines', session)
  end
end

local at = 0
local function take(size)
  at = at + size
  return string.sub(ARGV[2], at - size + 1, at)
end

local refused = {}
for number, plan in ipairs(cjson.decode(ARGV[1])) do
  local key, held, stamp, entries, extra = KEYS[number], unpack(plan)
  for _, entry in ipairs(entries) do
    entry[2] = take(entry[2])
    entry[3] = take(entry[3])
  end
  local snapshot = extra and take(extra.snapshot_bytes)
  local stored = redis.call('HGET', key, 'stamp') or ''
  if stored == held or (held == '*' and stored ~= '') then
    -- A full Redis lets a script go on if its first write frees memory, so sessions still expire.
    if extra and extra.drop_snapshot then redis.call('HDEL', key, 'snapshot') end
    redis.call('HSET', key, 'stamp', stamp)
    for _, entry in ipairs(entries) do
      redis.call('XADD', key .. ':log', entry[1], 'f', entry[2], 'u', entry[3])
    end
    if extra then extend(key, extra, snapshot) end
  elseif stored ~= stamp then
    refused[#refused + 1] = {number - 1, stored}
  end
end
return refused
