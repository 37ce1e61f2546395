// HTTP requests and responses as plain values, so that only the transport includes Beast.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace hiroba::http {

using Headers = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method = "GET";
  std::string target = "/";  // The path and the query, still percent-encoded.
  Headers headers;           // The server gives their names in lower case.
  std::string body;

  // Empty if there is none.
  std::string_view header(std::string_view name) const {
    for (const auto& [key, value] : headers) {
      if (key == name) return value;
    }
    return {};
  }
};

struct Response {
  int status = 200;
  std::string content_type;
  std::string body;
  Headers headers;
};

// HOST:PORT, with an IPv6 address in brackets.
inline std::string authority(const std::string& host, std::uint16_t port) {
  return (host.find(':') == std::string::npos ? host : "[" + host + "]") + ":" +
         std::to_string(port);
}

}  // namespace hiroba::http
