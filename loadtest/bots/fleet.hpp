// Runs a plan's bots against its target, on the calling thread.
#pragma once

#include <functional>

#include "loadtest/bots/report.hpp"

namespace hiroba::bots {

enum class Phase { joining, measuring, draining };

struct Progress {
  Phase phase{};
  Seconds elapsed{};  // In this phase.
  std::size_t present = 0;
  std::uint64_t poses_received = 0;
};

struct Hooks {
  // At the start of each phase, and every second.
  std::function<void(const Progress&)> on_progress;
  // Asked often. A run that is stopped still reports what it has measured.
  std::function<bool()> should_stop;
};

// The plan must have no fault. Throws std::runtime_error if the run cannot start.
Report run(const Plan& plan, const Hooks& hooks = {});

}  // namespace hiroba::bots
