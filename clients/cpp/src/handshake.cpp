#include "clients/cpp/src/handshake.hpp"

namespace hiroba::client {
namespace {

constexpr std::chrono::milliseconds kRepeatInterval{250};
constexpr std::chrono::seconds kStepTimeout{2};

bool is_usable(const wire::Admission& admission) {
  return admission.tick_rate > 0 && admission.tick_rate <= 1000 &&
         admission.options.datagram_size >= wire::kMinDatagramSize;
}

}  // namespace

wire::Knock make_knock(const std::optional<wire::Key>& relay_key, Random& random) {
  return {.nonce = random.next<wire::Nonce>(),
          .key_id = relay_key ? wire::key_id_of(*relay_key) : wire::KeyId{}};
}

Handshake::Handshake(const std::optional<wire::Key>& relay_key, wire::JoinRequest request,
                     const wire::Key& device_secret, Random& random, Time now)
    : relay_key_(relay_key),
      request_(std::move(request)),
      device_secret_(device_secret),
      random_(random),
      knock_(make_knock(relay_key, random)),
      datagram_(wire::encode_handshake(knock_)),
      send_at_(now),
      expires_at_(now + kStepTimeout) {}

bool Handshake::fits(wire::JoinRequest request) {
  if (request.token.empty()) request.guest_secret.emplace();
  return wire::encode_handshake(wire::Hello{}).size() + wire::kNoiseOverhead +
             wire::encode_join_request(request).size() <=
         wire::kMaxHandshakeSize;
}

bool Handshake::handle(const wire::HandshakeMessage& message, Time now) {
  if (outcome_) return false;
  if (const auto* cookie = std::get_if<wire::Cookie>(&message)) return handle_cookie(*cookie, now);
  if (const auto* welcome = std::get_if<wire::Welcome>(&message)) return handle_welcome(*welcome);
  const auto* hint = std::get_if<wire::Hint>(&message);
  if (hint == nullptr || hint->nonce != knock_.nonce) return false;
  // A forger must not be able to make a game say "banned".
  if (hint->reason != Reason::wrong_version && hint->reason != Reason::wrong_key &&
      hint->reason != Reason::busy) {
    return false;
  }
  hint_ = hint->reason;
  return true;
}

bool Handshake::handle_cookie(const wire::Cookie& cookie, Time now) {
  if (noise_ || cookie.nonce != knock_.nonce) return false;
  if (relay_key_ && cookie.public_key != *relay_key_) {
    hint_ = Reason::wrong_key;
    return false;
  }
  if (request_.token.empty()) {
    request_.guest_secret = wire::guest_secret_for(device_secret_, cookie.public_key);
  }
  wire::NoiseInitiator noise(wire::prologue(knock_, cookie), cookie.public_key,
                             wire::KeyPair::generate(random_));
  const auto message = noise.write_message_1(wire::encode_join_request(request_));
  if (!message) return false;

  noise_ = noise;
  boot_id_ = cookie.boot_id;
  datagram_ = wire::encode_handshake(wire::Hello{knock_, cookie.cookie, *message});
  send_at_ = now;
  expires_at_ = now + kStepTimeout;
  return true;
}

bool Handshake::handle_welcome(const wire::Welcome& welcome) {
  if (!noise_ || welcome.nonce != knock_.nonce) return false;
  const auto payload = noise_->read_message_2(welcome.noise);
  if (!payload) return false;

  const auto answer = wire::parse_join_answer(*payload);
  const auto* admission = answer ? std::get_if<wire::Admission>(&*answer) : nullptr;
  if (admission != nullptr && is_usable(*admission)) {
    outcome_.emplace(Admitted{*admission, noise_->keys(), boot_id_});
  } else if (answer && admission == nullptr) {
    outcome_.emplace(std::get<wire::Refusal>(*answer));
  } else {
    outcome_.emplace(wire::Refusal{Reason::protocol_error, "the welcome is malformed"});
  }
  return true;
}

Bytes Handshake::poll_datagram(Time now) {
  if (outcome_ || now < send_at_) return {};
  send_at_ = now + kRepeatInterval;
  return datagram_;
}

}  // namespace hiroba::client
