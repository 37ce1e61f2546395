// How a relay is named: hiroba://HOST:PORT/?key=BASE64URL
#pragma once

#include <string>
#include <string_view>

#include "protocol/crypto.hpp"

namespace hiroba::wire {

inline constexpr std::uint16_t kDefaultPort = 5000;

struct Url {
  std::string host;  // Without brackets.
  std::uint16_t port = kDefaultPort;
  std::optional<Key> key;
};

// Also takes a bare HOST or HOST:PORT. Parameters other than the key are ignored.
std::optional<Url> parse_url(std::string_view text);
std::string to_string(const Url& url);

std::optional<Key> parse_key(std::string_view base64url);

}  // namespace hiroba::wire
