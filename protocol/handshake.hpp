// The datagrams of the handshake.
//
//   knock    0e 00 01 | version u8 | nonce 8 | key id 8 | 60 zero bytes
//   cookie   0e 00 02 | nonce 8 | boot id 8 | public key 32 | cookie 20
//   hello    0e 00 03 | version u8 | nonce 8 | key id 8 | cookie 20 | Noise message 1
//   welcome  0e 00 04 | nonce 8 | Noise message 2
//   hint     0e 00 05 | nonce 8 | reason u8 | count u8 | versions
#pragma once

#include <variant>
#include <vector>

#include "hiroba/codes.hpp"
#include "protocol/bytes.hpp"
#include "protocol/crypto.hpp"

namespace hiroba::wire {

inline constexpr std::uint8_t kVersion = 1;
inline constexpr std::size_t kMaxHandshakeSize = 900;
// Longer than either reply, so that a forged source address gains nothing.
inline constexpr std::size_t kKnockSize = 80;
inline constexpr std::chrono::seconds kCookieLifetime{10};

using Nonce = std::array<std::uint8_t, 8>;
using BootId = std::array<std::uint8_t, 8>;
using KeyId = std::array<std::uint8_t, 8>;  // All zeros asks for the relay's current key.
using CookieBytes = std::array<std::uint8_t, 20>;

struct Knock {
  std::uint8_t version = kVersion;
  Nonce nonce{};
  KeyId key_id{};
};

struct Cookie {
  Nonce nonce{};
  BootId boot_id{};
  Key public_key{};
  CookieBytes cookie{};
};

struct Hello {
  Knock knock;
  CookieBytes cookie{};
  Bytes noise;
};

struct Welcome {
  Nonce nonce{};
  Bytes noise;
};

struct Hint {
  Nonce nonce{};
  Reason reason{};
  Bytes versions;
};

using HandshakeMessage = std::variant<Knock, Cookie, Hello, Welcome, Hint>;

// What is returned points into `datagram`.
std::optional<HandshakeMessage> parse_handshake(Bytes datagram);
std::vector<std::uint8_t> encode_handshake(const HandshakeMessage& message);

// The two datagrams, which bind the Noise handshake to everything that was said in clear.
std::vector<std::uint8_t> prologue(const Knock& knock, const Cookie& cookie);

inline KeyId key_id_of(const Key& public_key) { return Reader(public_key).fixed<KeyId>(); }

}  // namespace hiroba::wire
