// hiroba-bench-core ROOMS: what the core alone costs for each sealed member and tick, as JSON.

#include <cstdio>
#include <string>

#include "loadtest/core/rig.hpp"

namespace {

using hiroba::bench::Rig;
using std::chrono::steady_clock;

// Rooms times ticks, so that every size takes about as long.
constexpr std::size_t kRoomTicks = 30'000;

void measure(std::size_t rooms) {
  Rig rig({.rooms = rooms});
  const std::uint64_t poses_before = rig.poses_received();
  const std::size_t ticks = kRoomTicks / rooms + 1;
  std::chrono::duration<double, std::micro> spent{};
  for (std::size_t tick = 0; tick < ticks; ++tick) {
    rig.run_tick([&](const auto& work) {
      const auto start = steady_clock::now();
      work();
      spent += steady_clock::now() - start;
    });
  }
  const auto member_ticks = static_cast<double>(ticks * rooms * Rig::kMembers);
  const auto poses = static_cast<double>(rig.poses_received() - poses_before);
  std::printf("{\"cpu_us\": %f, \"delivery_percent\": %f}\n", spent.count() / member_ticks,
              100 * poses / (member_ticks * (Rig::kMembers - 1)));
}

}  // namespace

int main(int argc, char** argv) {
  const long rooms = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
  if (rooms <= 0) {
    std::fputs("Usage: hiroba-bench-core ROOMS\n", stderr);
    return 2;
  }
  measure(rooms);
}
