#include "protocol/sent_log.hpp"

#include <utility>

namespace hiroba::wire {
namespace {

using namespace std::chrono_literals;

// The 50 ms that the protocol gives a peer, and a frame or two.
constexpr Duration kAckAllowance = 80ms;
constexpr Duration kMinReorderWindow = 10ms;
// The peer sends at least every 500 ms, so even a packet that is not urgent is answered by then.
constexpr Duration kForgetAfter = 5s;
constexpr float kLossGain = 1.0F / 64;

}  // namespace

AckReport SentLog::handle_ack(const ReplayWindow& acked, Duration ack_delay, Time now) {
  AckReport report;
  // A missing packet is lost once one sent clearly later has arrived.
  Time lost_before = Time::min();
  for (const Entry& entry : entries_) {
    if (entry.packet.number != acked.largest()) continue;
    report.round_trip = std::max(Duration{}, now - entry.packet.sent_at - ack_delay);
    sample_round_trip(*report.round_trip);
    lost_before = entry.packet.sent_at - std::max(kMinReorderWindow, 2 * variation_);
  }

  for (Entry& entry : entries_) {
    if (entry.lost) continue;
    if (acked.contains(entry.packet.number)) {
      report.delivered_bytes += entry.packet.size;
      loss_ -= loss_ * kLossGain;
    } else if (entry.packet.sent_at < lost_before) {
      entry.lost = true;
      ++report.lost_packets;
      loss_ += (1 - loss_) * kLossGain;
    }
  }
  std::erase_if(entries_, [&](const Entry& entry) {
    return acked.contains(entry.packet.number) || (entry.lost && entry.reported);
  });
  return report;
}

std::optional<SentPacket> SentLog::poll_lost(Time now) {
  const Time overdue_before = now - round_trip_ - 4 * variation_ - kAckAllowance;
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    const SentPacket packet = entry->packet;
    const bool done =
        entry->lost || entries_.size() > kMaxPackets || now - packet.sent_at > kForgetAfter;
    if (!done && packet.sent_at >= overdue_before) break;
    const bool report = packet.urgent && !std::exchange(entry->reported, true);
    entry = done ? entries_.erase(entry) : entry + 1;
    if (report) return packet;
  }
  return std::nullopt;
}

Duration SentLog::unanswered_for(Time now) const {
  const auto oldest = std::ranges::find_if(
      entries_, [](const Entry& entry) { return entry.packet.urgent && !entry.lost; });
  return oldest == entries_.end() ? Duration{} : now - oldest->packet.sent_at;
}

void SentLog::sample_round_trip(Duration sample) {
  if (!std::exchange(sampled_, true)) {
    round_trip_ = sample;
    variation_ = sample / 2;
    return;
  }
  variation_ += (std::chrono::abs(sample - round_trip_) - variation_) / 4;
  round_trip_ += (sample - round_trip_) / 8;
}

}  // namespace hiroba::wire
