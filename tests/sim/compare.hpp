// A client's copy of a room, held against the relay's.
#pragma once

#include "hiroba/room_state.hpp"
#include "server/room/room.hpp"

namespace hiroba::sim {

// The same, but for the wire's rounding to millimetres.
bool is_near(Vec3 a, Vec3 b);

// The first way in which they differ, or empty.
std::string find_difference(const RoomState& copy, const room::Room& room);

}  // namespace hiroba::sim
