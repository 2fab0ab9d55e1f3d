-- One consistent view of the session KEYS[1]. ARGV says whether to give the snapshot, and from where
-- to give the log, the segments and the verdicts. An empty value leaves that part out.

local key = KEYS[1]
local fields = redis.call('HMGET', key, 'header', 'status', 'stamp', 'owner')
if not fields[4] then return false end

local function numbered(name, from)
  return from == '' and {} or redis.call('ZRANGE', key .. name, from, '+inf', 'BYSCORE')
end

local last = redis.call('XREVRANGE', key .. ':log', '+', '-', 'COUNT', 1)[1]
return {
  fields[1] or '', fields[2] or '', fields[3] or '',
  last and last[2][4] or '',
  ARGV[1] ~= '' and redis.call('HGET', key, 'snapshot') or '',
  ARGV[2] == '' and {} or redis.call('XRANGE', key .. ':log', ARGV[2] .. '-1', '+'),
  numbered(':segments', ARGV[3]),
  numbered(':verdicts', ARGV[4]),
  fields[4],
}
