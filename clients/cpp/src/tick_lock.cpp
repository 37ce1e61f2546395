#include "clients/cpp/src/tick_lock.hpp"

#include <algorithm>

namespace hiroba::client {
namespace {

constexpr std::chrono::milliseconds kLeastMargin{1};
// How often a busy relay reads its socket. A lead is short by up to this much.
constexpr Duration kReadInterval = std::chrono::milliseconds(2);

// In [0, period).
Duration phase_of(Duration offset, Duration period) { return (offset % period + period) % period; }

}  // namespace

// With more jitter than a tick can hold, the middle of the tick is the safest place.
Duration TickLock::advance() const {
  if (!locked_) return {};
  return std::min(std::min(kLeastMargin + 3 * deviation_, period_ / 2) + wait_, period_);
}

void TickLock::take_turn(Time now, Duration wait) {
  // After an idle tick nobody was watching for the opening, so the wait says nothing.
  if (now - opening_ < period_) {
    wait_ += (std::min(wait, period_) - wait_) / (wait > wait_ ? 4 : 32);
  }
  // Half a period past the last opening, so that a shift of the phase never gives a tick two turns.
  const Time after = std::max(now, opening_ + period_ / 2);
  opening_ = after + period_ - phase_of(after - (cut_off_ - advance()), period_);
}

void TickLock::handle_lead(std::uint32_t packet, Duration lead) {
  const Sent& sent = sent_[packet % sent_.size()];
  if (sent.packet != packet) return;
  const Time sample = sent.at + lead;
  if (!locked_) {
    locked_ = true;
    cut_off_ = sample;
    deviation_ = kReadInterval / 4;
    return;
  }
  Duration error = phase_of(sample - cut_off_ + period_ / 2, period_) - period_ / 2;
  cut_off_ = sample - error;
  // A relay that is behind reports no lead however early the pose was. Chasing that in full would
  // shorten every tick, and send it more just when it has too much.
  if (lead == Duration{}) error = std::max(error, -kReadInterval);
  cut_off_ += error / 8;
  deviation_ += (std::chrono::abs(error) - deviation_) / 8;
}

}  // namespace hiroba::client
