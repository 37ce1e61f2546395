#include "server/http/client.hpp"

#include <array>
#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <limits>
#include <optional>
#include <sstream>

namespace hiroba::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using Clock = std::chrono::steady_clock;
using boost::system::error_code;
using boost::system::system_error;

constexpr std::size_t kMaxBodyBytes = 1 << 20;

// One request on one connection. Each step blocks until the deadline, and throws if it fails.
class Conversation {
 public:
  explicit Conversation(const Call& call) : call_(call) {
    parser_.body_limit(std::numeric_limits<std::uint64_t>::max());
    parser_.skip(call.request.method == "HEAD");
  }

  // Up to the end of the response's header.
  Response start() {
    const auto addresses =
        asio::ip::tcp::resolver(io_).resolve(call_.host, std::to_string(call_.port), {});
    allow(call_.timeout);
    await([&](auto done) { asio::async_connect(socket_, addresses, done); });
    const std::string text = serialize();
    await([&](auto done) { asio::async_write(socket_, asio::buffer(text), done); });
    while (!parser_.is_header_done()) read_some();

    const auto& head = parser_.get();
    return {.status = static_cast<int>(head.result_int()),
            .content_type = std::string(head[beast::http::field::content_type])};
  }

  void allow(std::chrono::milliseconds time) { deadline_ = Clock::now() + time; }
  bool finished() const { return parser_.is_done(); }

  // Appends the next piece of the body.
  void read_into(std::string& text) {
    if (text.size() > kMaxBodyBytes) throw system_error(asio::error::message_size);
    auto& body = parser_.get().body();
    body.data = piece_.data();
    body.size = piece_.size();
    read_some();
    text.append(piece_.data(), piece_.size() - body.size);
  }

 private:
  std::string serialize() const {
    const Request& request = call_.request;
    beast::http::request_header<> head;
    head.method_string(request.method);
    head.target(request.target);
    head.set("Host", authority(call_.host, call_.port));
    head.set("Connection", "close");
    if (request.method != "GET") head.set("Content-Length", std::to_string(request.body.size()));
    if (!request.body.empty()) head.set("Content-Type", "application/json");
    for (const auto& [name, value] : request.headers) head.set(name, value);
    std::ostringstream out;
    out << head << request.body;
    return out.str();
  }

  void read_some() {
    await([&](auto done) { beast::http::async_read_some(socket_, buffer_, parser_, done); });
  }

  void await(const auto& begin) {
    std::optional<error_code> result;
    begin([&result](error_code error, const auto& /*value*/) { result = error; });
    io_.restart();
    {
      const std::stop_callback on_stop(call_.stop, [this] { io_.stop(); });
      io_.run_until(deadline_);
    }
    // An operation that is still pending is destroyed with `io_`, and never completes.
    if (call_.stop.stop_requested()) throw system_error(asio::error::operation_aborted);
    if (!result) throw system_error(asio::error::timed_out);
    if (*result && *result != beast::http::error::need_buffer) throw system_error(*result);
  }

  const Call& call_;
  asio::io_context io_{1};
  asio::ip::tcp::socket socket_{io_};
  beast::flat_buffer buffer_{kMaxBodyBytes};
  beast::http::response_parser<beast::http::buffer_body> parser_;
  std::array<char, 4096> piece_{};
  Clock::time_point deadline_;
};

Failure describe(const Call& call, const std::string& what) {
  return {authority(call.host, call.port) + ": " + what};
}

// Consumes the whole lines of `text`. False if the reader has had enough.
bool take_lines(std::string& text, const std::function<bool(std::string_view)>& on_line) {
  std::size_t start = 0;
  for (std::size_t end = 0; (end = text.find('\n', start)) != std::string::npos; start = end + 1) {
    std::string_view line = std::string_view(text).substr(start, end - start);
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (!on_line(line)) return false;
  }
  text.erase(0, start);
  return true;
}

}  // namespace

std::variant<Response, Failure> fetch(const Call& call) try {
  Conversation conversation(call);
  Response response = conversation.start();
  while (!conversation.finished()) conversation.read_into(response.body);
  return response;
} catch (const system_error& error) {
  return describe(call, error.code().message());
}

std::variant<Response, Failure> fetch_lines(
    const Call& call, std::chrono::milliseconds silence,
    const std::function<bool(std::string_view)>& on_line) try {
  Conversation conversation(call);
  Response response = conversation.start();
  if (response.status / 100 != 2) return response;

  std::string text;
  while (!conversation.finished()) {
    conversation.allow(silence);
    conversation.read_into(text);
    if (!take_lines(text, on_line)) return response;
  }
  if (!text.empty()) on_line(text);
  return response;
} catch (const system_error& error) {
  return describe(call, error.code().message());
}

}  // namespace hiroba::http
