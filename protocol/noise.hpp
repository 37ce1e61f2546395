// Noise_NK_25519_ChaChaPoly_SHA256, under the names of the Noise specification (revision 34).
//
//   <- s
//   ...
//   -> e, es      message 1
//   <- e, ee      message 2
#pragma once

#include <vector>

#include "protocol/crypto.hpp"

namespace hiroba::wire {

// What a handshake message adds to its payload.
inline constexpr std::size_t kNoiseOverhead = sizeof(Key) + kTagSize;

struct SessionKeys {
  Key send{};
  Key receive{};
};

// Both messages have one shape: an ephemeral key, one Diffie-Hellman, and an encrypted payload.
class SymmetricState {
 public:
  SymmetricState(Bytes prologue, const Key& responder_static);

  // Nothing if `theirs` is not a usable key.
  std::optional<std::vector<std::uint8_t>> write_message(const KeyPair& ephemeral,
                                                         const Key& theirs, Bytes payload);
  // The payload. If there is none, the state is as it was.
  std::optional<std::vector<std::uint8_t>> read_message(const Key& secret, Bytes message);

  // The initiator's keys. The responder's are the same, swapped.
  SessionKeys split() const;

 private:
  void mix_hash(Bytes data);
  Key mix_key(const Key& material);

  Key chaining_key_{};
  Key hash_{};
};

class NoiseInitiator {
 public:
  NoiseInitiator(Bytes prologue, const Key& responder_static, const KeyPair& ephemeral)
      : state_(prologue, responder_static),
        remote_static_(responder_static),
        ephemeral_(ephemeral) {}

  // Call once: a second message under the same ephemeral key would repeat a nonce.
  auto write_message_1(Bytes payload) {
    return state_.write_message(ephemeral_, remote_static_, payload);
  }
  auto read_message_2(Bytes message) { return state_.read_message(ephemeral_.secret, message); }
  SessionKeys keys() const { return state_.split(); }

 private:
  SymmetricState state_;
  Key remote_static_;
  KeyPair ephemeral_;
};

class NoiseResponder {
 public:
  NoiseResponder(Bytes prologue, const KeyPair& own_static)
      : state_(prologue, own_static.public_key), static_secret_(own_static.secret) {}

  std::optional<std::vector<std::uint8_t>> read_message_1(Bytes message);
  // Call once, after a message 1 was read.
  std::vector<std::uint8_t> write_message_2(const KeyPair& ephemeral, Bytes payload);
  SessionKeys keys() const;

 private:
  SymmetricState state_;
  Key static_secret_;
  Key remote_ephemeral_{};
};

}  // namespace hiroba::wire
