// When to send poses: once a tick, as late as will still make that tick.
//
//        opening        cut-off
//   --------|--wait--|-margin-|------------------ ... a period later, the same again
//
// A packet's sending time plus its Lead is a cut-off: a moment at which sending would just have
// made the tick. The margin covers the jitter of the path, and the wait is how long the caller may
// take to call update(). So the first update() after the opening is the last before the margin.
#pragma once

#include <array>

#include "hiroba/types.hpp"

namespace hiroba::client {

class TickLock {
 public:
  TickLock(Duration period, Time now) : period_(period), cut_off_(now), opening_(now) {}

  Time opening() const { return opening_; }
  // Uses this tick's turn. The caller may have taken `wait` to notice that it had come.
  void take_turn(Time now, Duration wait);

  void handle_sent(std::uint32_t packet, Time now) { sent_[packet % sent_.size()] = {packet, now}; }
  void handle_lead(std::uint32_t packet, Duration lead);

 private:
  struct Sent {
    std::uint32_t packet = ~0U;
    Time at;
  };

  Duration advance() const;

  Duration period_;
  Time cut_off_;  // Any one of them.
  Time opening_;
  Duration deviation_{};
  Duration wait_{};
  bool locked_ = false;
  std::array<Sent, 32> sent_;
};

}  // namespace hiroba::client
