-- Applies a page of changes and moves the checkpoint, in one step or not at all.
-- A tombstone has no fields, so the facts of every document are remembered in `docs`.
-- `sources` lists the documents behind each string, hash or set member, and `owned` every key that
-- was written here: no other is ever touched.
local state, docs, sources, owned = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local expected, checkpoint, changes = ARGV[1], ARGV[2], cjson.decode(ARGV[3])
local call = redis.call

if (call('GET', state) or '') ~= expected then
  return false
end

local blocked = {}

local function slot_of(fact)
  return fact[1] == 'set' and fact[2] .. ' ' .. fact[3][1] or fact[2]
end

local function write(fact)
  local kind, key, value = fact[1], fact[2], fact[3]
  local new = call('SADD', owned, key) == 1
  if new and call('EXISTS', key) == 1 then
    call('SREM', owned, key)
    blocked[#blocked + 1] = key
  elseif kind == 'string' then
    call('SET', key, value[1])
  else
    if not new and (kind == 'hash' or call('TYPE', key).ok ~= 'set') then
      call('DEL', key)
    end
    call(kind == 'hash' and 'HSET' or 'SADD', key, unpack(value))
  end
end

local function erase(fact)
  local key = fact[2]
  if call('SISMEMBER', owned, key) == 1 then
    if fact[1] == 'set' and call('TYPE', key).ok == 'set' then
      call('SREM', key, fact[3][1])
    else
      call('DEL', key)
    end
    if call('EXISTS', key) == 0 then
      call('SREM', owned, key)
    end
  end
end

-- Sets a slot from the documents that give it now. `id` has just changed, and may be one of them.
local function settle(slot, id, fact)
  local listed = cjson.decode(call('HGET', sources, slot) or '[]')
  listed[#listed + 1] = id
  local ids, seen, best, best_text = {}, {}, nil, ''
  for _, source in ipairs(listed) do
    for _, given in ipairs(seen[source] and {} or cjson.decode(call('HGET', docs, source) or '[]')) do
      if slot_of(given) == slot then
        ids[#ids + 1] = source
        local text = table.concat(given[3])
        if #text > #best_text or (#text == #best_text and text > best_text) then
          best, best_text = given, text
        end
      end
    end
    seen[source] = true
  end
  if best then
    call('HSET', sources, slot, cjson.encode(ids))
    write(best)
  else
    call('HDEL', sources, slot)
    erase(fact)
  end
end

for _, change in ipairs(changes) do
  local id, facts = change[1], change[2]
  local before = call('HGET', docs, id)
  if #facts > 0 then
    call('HSET', docs, id, cjson.encode(facts))
  elseif before then
    call('HDEL', docs, id)
  end
  local alone, settled = cjson.encode({id}), {}
  for _, fact in ipairs(facts) do
    local slot = slot_of(fact)
    settled[slot] = true
    if call('HSETNX', sources, slot, alone) == 1 or call('HGET', sources, slot) == alone then
      write(fact)
    else
      settle(slot, id, fact)
    end
  end
  for _, fact in ipairs(before and cjson.decode(before) or {}) do
    if not settled[slot_of(fact)] then
      settle(slot_of(fact), id, fact)
    end
  end
end

if checkpoint ~= expected then
  call('SET', state, checkpoint)
end
return blocked
