// The front desk's two clocks: the steady one for time-outs, the calendar for tokens and bans.
#pragma once

#include "hiroba/types.hpp"

namespace hiroba::desk {

using UnixTime = std::chrono::sys_seconds;

struct Instant {
  Time steady;
  UnixTime wall;
};

}  // namespace hiroba::desk
