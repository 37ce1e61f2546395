// The seam between rooms and whatever runs their NPCs, so that neither a room nor a worker knows
// Lua.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "server/base/settings.hpp"

namespace hiroba::room {

class Room;

using ActionArgument = std::variant<std::monostate, bool, double, std::string, EntityId>;

// An operator's request to an actor.
struct ActionRequest {
  std::string actor;
  std::string action;
  int priority = 0;
  bool queue = false;
  std::vector<ActionArgument> arguments;
};

// A room's running script. The room owns it, and destroys it before its entities and its scheduler.
class Script {
 public:
  virtual ~Script() = default;

  // Around the scheduler's turns, once a tick.
  virtual void before_turns() = 0;
  virtual void after_turns() = 0;

  // Why the request was refused, such as "busy", or nothing if it was taken.
  virtual std::optional<std::string> request(const ActionRequest& request) = 0;
};

// One for each worker.
class ScriptEngine {
 public:
  virtual ~ScriptEngine() = default;

  // Called before every tick of a room that has had a member or was opened by the operator. Starts
  // the kind's script, or swaps in a reloaded one, if the worker's budget at `now` allows.
  virtual void refresh(Room& room, Time now) = 0;
};

}  // namespace hiroba::room
