// A client's copy of its room: who and what is there, and the shared properties.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hiroba/codes.hpp"
#include "hiroba/types.hpp"

namespace hiroba {

struct Property {
  std::string value;          // Any bytes.
  std::uint64_t version = 0;  // What set_property() takes as `expect`.
  EntityId by{};              // None: the server, or unknown.
  bool operator==(const Property&) const = default;
};

using Properties = std::map<std::string, Property, std::less<>>;

// A member, an NPC or an object.
struct Entity {
  EntityId id{};
  EntityType type{};
  Role role{};
  std::string key;  // A member's identity, an NPC's actor name or an object's key.
  std::string name;
  std::string avatar;  // Also an object's model.
  Properties properties;

  // The newest pose received or, for what this client moves, set. Client::pose() is the smooth one.
  std::optional<Pose> latest_pose;
  std::vector<std::uint8_t> opaque;  // The game's bytes that came with it.

  // Of objects only.
  bool takeable = false;
  bool lasting = false;
  EntityId owner{};
  EntityId parent{};  // If there is one, poses are relative to it.
  std::uint8_t point = 0;
  std::uint64_t placement = 0;  // Counts the changes of owner and parent.
};

struct RoomState {
  // From the latest welcome. These outlast the session.
  std::string name;
  std::string kind;
  std::string invite;    // A private room's code.
  std::string identity;  // Who the relay takes this client for.
  std::uint32_t tick_rate = 0;
  std::uint32_t capacity = 0;

  // These are emptied when a session ends, and arrive whole with the next.
  EntityId self{};
  bool muted = false;
  std::map<EntityId, Entity> entities;  // This client's own member too.
  Properties properties;
};

}  // namespace hiroba
