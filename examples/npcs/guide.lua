-- A guide who holds a conversation with one member at a time. Others wait their turn in the queue.
--
--   hiroba npc run examples/npcs/guide.lua --visitors examples/npcs/guide.visitors --ticks 900

local HOME = { 0, 0, 0 }
local sights = include("guide_sights.lua")
local guide = npc("guide", { name = "Guide", avatar = "guide", at = HOME })

-- The answer in lower case, or nil if the member says nothing or leaves.
function guide:ask(member, question)
  self:face(member)
  self:whisper(member, question)
  local reply = wait_for("chat", { from = member, timeout = 20 })
  return reply and reply.text:lower()
end

local function sight_named_in(answer)
  for _, sight in ipairs(sights) do
    for _, word in ipairs(sight.words) do
      if answer:find(word, 1, true) then return sight end
    end
  end
end

function guide:show(member, sight)
  if sight.kind then
    self:whisper(member, "Off you go, then.")
    member:go_to({ kind = sight.kind })
    return false
  end
  self:whisper(member, "Follow me.")
  self:walk_to(sight.at)
  if not wait_for("near", { from = member, radius = 4, timeout = 20 }) then return false end
  self:whisper(member, sight.story)
  return true
end

function guide:converse(member)
  local answer = self:ask(member, "Hello, " .. member.name .. ". Fountain, tower or game?")
  while answer do
    local sight = sight_named_in(answer)
    if sight then
      answer = self:show(member, sight) and self:ask(member, "Anything else?")
    elseif answer:find("%f[%a]no%f[%A]") or answer:find("bye") then
      self:whisper(member, "Enjoy your stay.")
      break
    else
      answer = self:ask(member, "I know the fountain, the tower and the game. Or say no.")
    end
  end
  request(1, self, "walk_to", HOME) -- Below the next conversation, which may interrupt it.
end

-- Unasked, the guide starts a conversation only once with each member.
function guide:offer(member)
  if member.was_offered_a_tour then return end
  member.was_offered_a_tour = true
  self:converse(member)
end

function guide:welcome(member)
  self:whisper(member, "Welcome. Come over if you would like a tour.")
end

guide:on("join", { priority = 20 }, "welcome")
guide:on("near", { priority = 10, radius = 2, ttl = 1 }, "offer")
guide:on("interact", { priority = 10, ttl = 30 }, "converse")
