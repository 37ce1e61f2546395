// A blocking HTTP client for small jobs nearby: a health check, or a sidecar's API. No TLS.
#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <variant>

#include "server/http/message.hpp"

namespace hiroba::http {

struct Call {
  std::string host;  // A name or an address, without brackets.
  std::uint16_t port = 80;
  Request request;  // A body is sent as JSON unless its headers say otherwise.
  // For everything after the look-up of the name; for a stream, until its header has arrived.
  std::chrono::milliseconds timeout{3000};
  std::stop_token stop;  // Lets another thread end the call at once.
};

// Why no whole response came, such as "127.0.0.1:9464: Connection refused".
struct Failure {
  std::string message;
};

// Any status is a Response. A body may have 1 MiB.
std::variant<Response, Failure> fetch(const Call& call);

// Gives `on_line` each line of a 2xx body as it arrives, until it returns false, the body ends or
// the server has been silent for `silence`. A line may have 1 MiB. The Response has no body.
std::variant<Response, Failure> fetch_lines(const Call& call, std::chrono::milliseconds silence,
                                            const std::function<bool(std::string_view)>& on_line);

}  // namespace hiroba::http
