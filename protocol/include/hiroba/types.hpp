// The vocabulary that the relay and its clients share: bytes, time, ids and poses.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <type_traits>

namespace hiroba {

using Bytes = std::span<const std::uint8_t>;
using MutableBytes = std::span<std::uint8_t>;

using Duration = std::chrono::nanoseconds;
using Time = std::chrono::time_point<std::chrono::steady_clock, Duration>;

// A member, an NPC or an object. A room never reuses an id.
enum class EntityId : std::uint64_t { none = 0 };
// A room's ticks count from 0. One that was skipped still has its number.
enum class Tick : std::uint64_t {};

// The number behind an id or a code.
template <class Enum>
  requires std::is_enum_v<Enum>
constexpr auto raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

// Metres along Unity's axes: left-handed, y up.
struct Vec3 {
  float x = 0;
  float y = 0;
  float z = 0;
  bool operator==(const Vec3&) const = default;
};

struct Quat {
  float x = 0;
  float y = 0;
  float z = 0;
  float w = 1;
  bool operator==(const Quat&) const = default;
};

struct Pose {
  Vec3 position;
  Quat rotation;
  std::uint8_t state = 0;      // The game's own, for animation.
  std::uint8_t teleports = 0;  // Counts modulo 8. Nobody interpolates across a change.
  bool operator==(const Pose&) const = default;
};

}  // namespace hiroba
