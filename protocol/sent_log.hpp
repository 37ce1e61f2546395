// The packets in flight. From acknowledgements it learns their fate, the round trip and the loss.
#pragma once

#include <vector>

#include "protocol/replay_window.hpp"

namespace hiroba::wire {

struct SentPacket {
  Time sent_at;
  std::uint64_t stream_offset = 0;
  std::uint32_t number = 0;
  std::uint16_t size = 0;
  std::uint16_t stream_size = 0;
  bool urgent = false;  // It holds more than an Ack and a Credit, so the peer answers promptly.
};

// What one Ack showed.
struct AckReport {
  std::optional<Duration> round_trip;
  std::size_t delivered_bytes = 0;
  std::size_t lost_packets = 0;
};

class SentLog {
 public:
  static constexpr std::size_t kMaxPackets = 256;

  SentLog() { entries_.reserve(8); }

  void add(const SentPacket& packet) { entries_.push_back({packet}); }
  AckReport handle_ack(const ReplayWindow& acked, Duration ack_delay, Time now);

  // A packet whose contents should be sent again, because it is lost or overdue. Each comes once.
  // Call until there is none before sending, which also keeps the log within its bound.
  std::optional<SentPacket> poll_lost(Time now);

  // Smoothed, as in RFC 6298.
  Duration round_trip() const { return round_trip_; }
  Duration round_trip_variation() const { return variation_; }
  // The share of recent packets that were lost, 0..1.
  float loss() const { return loss_; }
  // How long the oldest packet that needs an answer has had none.
  Duration unanswered_for(Time now) const;
  // For a prefetch.
  const void* storage() const { return entries_.data(); }

 private:
  struct Entry {
    SentPacket packet;
    bool lost = false;
    // An overdue packet stays on after it is reported: its late Ack is how a slower path is learnt.
    bool reported = false;
  };

  void sample_round_trip(Duration sample);

  std::vector<Entry> entries_;  // By number.
  Duration round_trip_ = std::chrono::milliseconds(100);
  Duration variation_ = std::chrono::milliseconds(25);
  float loss_ = 0;
  bool sampled_ = false;
};

}  // namespace hiroba::wire
