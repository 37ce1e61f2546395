// `hiroba npc run`: tries a script with no network.
#pragma once

#include <cstdint>
#include <string>

namespace hiroba::app {

struct NpcRunOptions {
  std::string script;
  std::string visitors;  // A file of cues, or empty.
  std::int64_t ticks = 300;
  std::uint64_t seed = 1;
  bool trace = false;
};

// The exit code: 0, 1 if an action failed, or 2 if the script or the visitors could not be used.
int run_npc(const NpcRunOptions& options);

}  // namespace hiroba::app
