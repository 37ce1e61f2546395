// One attempt to join: knock, cookie, hello, welcome, under one nonce and one ephemeral key.
#pragma once

#include "protocol/handshake.hpp"
#include "protocol/join.hpp"
#include "protocol/noise.hpp"

namespace hiroba::client {

struct Admitted {
  wire::Admission admission;
  wire::SessionKeys keys;
  wire::BootId boot_id{};
};

class Handshake {
 public:
  using Outcome = std::variant<Admitted, wire::Refusal>;

  // Without a token, the request is made as the guest that `device_secret` stands for.
  Handshake(const std::optional<wire::Key>& relay_key, wire::JoinRequest request,
            const wire::Key& device_secret, Random& random, Time now);

  static bool fits(wire::JoinRequest request);

  // False if the datagram is not an answer to this attempt.
  bool handle(const wire::HandshakeMessage& message, Time now);
  // The datagram to send now, if any.
  Bytes poll_datagram(Time now);
  Time next_deadline() const { return std::min(send_at_, expires_at_); }

  const std::optional<Outcome>& outcome() const { return outcome_; }
  bool expired(Time now) const { return now >= expires_at_; }
  // Why there may have been no answer. Anyone on the path could have said so.
  Reason hint() const { return hint_; }
  const wire::Nonce& nonce() const { return knock_.nonce; }

 private:
  bool handle_cookie(const wire::Cookie& cookie, Time now);
  bool handle_welcome(const wire::Welcome& welcome);

  std::optional<wire::Key> relay_key_;
  wire::JoinRequest request_;
  wire::Key device_secret_;
  Random& random_;
  wire::Knock knock_;
  wire::BootId boot_id_{};
  std::optional<wire::NoiseInitiator> noise_;
  std::vector<std::uint8_t> datagram_;  // The knock, and then the hello.
  Time send_at_;
  Time expires_at_;
  Reason hint_ = Reason::unreachable;
  std::optional<Outcome> outcome_;
};

wire::Knock make_knock(const std::optional<wire::Key>& relay_key, Random& random);

}  // namespace hiroba::client
