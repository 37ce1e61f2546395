-- A parkour runner whose moves are chosen by a state table. Each state is one action. The rules
-- say what follows what, and know nothing of how a move is made.
--
--   hiroba npc run examples/npcs/parkour.lua --visitors examples/npcs/parkour.visitors --ticks 600

local runner = npc("runner", { name = "Runner", avatar = "athlete", at = { 0, 0, 0 } })

-- Run to `from`, then clear the obstacle and come down at `to`.
local course = {
  { from = { 6, 0, 0 }, to = { 8, 1.5, 0 }, wall = true },
  { from = { 12, 1.5, 0 }, to = { 12, 1.5, 4 } },
  { from = { 6, 1.5, 4 }, to = { 3, 0, 4 } },
}

local moves = state_table("moves", {
  conditions = { "wall_ahead", "tired" },
  triggers = { "cheered" },
  states = {
    { name = "run", action = "approach" },
    { name = "vault", action = "vault" },
    { name = "leap", action = "leap" },
    { name = "rest", action = "rest", on_start = function(self) self:say("Phew.") end },
  },
  rules = {
    { from = "run", to = "vault", when = { "done", "wall_ahead" } },
    { from = "run", to = "leap", when = "done" },
    { from = { "vault", "leap" }, to = "rest", when = { "done", "tired" } },
    { from = { "vault", "leap", "rest" }, to = "run", when = "done" },
    { from = "rest", to = "run", when = "cheered" },
  },
})

function runner:init()
  self.next = 1
  self.moves = moves:start(self)
end

function runner:approach(machine)
  machine:set("wall_ahead", course[self.next].wall)
  self:run_to(course[self.next].from)
end

function runner:clear(machine, height)
  self:jump_to(course[self.next].to, { height = height })
  self.next = self.next % #course + 1
  machine:set("tired", self.next == 1)
end

function runner:vault(machine) self:clear(machine, 0.3) end
function runner:leap(machine) self:clear(machine, 1) end

function runner:rest() wait(10) end

function runner:take_heart()
  self.moves:set("cheered")
end

runner:on("chat", { priority = 10, contains = "go" }, "take_heart")
runner:on("reaction", { priority = 10, radius = 15 }, "take_heart")
