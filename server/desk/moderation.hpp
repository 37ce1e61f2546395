// Kicks, mutes and bans, from the operator and from members who may moderate.
#pragma once

#include "server/desk/registry.hpp"

namespace hiroba::desk {

// With a `room` they hold there alone, and otherwise on the whole relay. Both take effect at once.
std::variant<Sanction, SanctionError> impose(Registry& registry, RoomRecord* room,
                                             Sanction sanction, Instant now);
std::optional<SanctionError> lift(Registry& registry, RoomRecord* room, std::uint64_t id,
                                  Instant now);

Status moderate(Registry& registry, Log& log, const mail::Moderate& order, Instant now);

}  // namespace hiroba::desk
