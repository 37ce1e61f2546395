#include "server/http/server.hpp"

#include <pthread.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>
#include <thread>

namespace hiroba::http {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using asio::ip::tcp;
using boost::system::error_code;

class Connection;

// What the connections of one server have in common. Only its thread touches it.
struct Shared {
  Handler& handler;
  ServerLimits limits;
  std::shared_ptr<Reply::Gate> gate;
  std::map<std::uint64_t, std::shared_ptr<Connection>> connections;
};

std::string address_of(const tcp::socket& socket) {
  error_code ignored;
  const asio::ip::address address = socket.remote_endpoint(ignored).address();
  if (address.is_v4() || !address.to_v6().is_v4_mapped()) return address.to_string();
  return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6()).to_string();
}

// Reads a request, waits for the handler, writes the answer, and starts again.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(std::uint64_t id, tcp::socket socket, Shared& shared)
      : id_(id),
        shared_(shared),
        socket_(std::move(socket)),
        timer_(socket_.get_executor()),
        peer_(address_of(socket_)) {}

  void read_request() {
    head_only_ = false;
    parser_.emplace();
    parser_->header_limit(shared_.limits.header_bytes);
    parser_->body_limit(shared_.limits.body_bytes);
    wait_for_client(shared_.limits.client_time);
    read_more();
  }

  void answer(std::uint64_t turn, const Response& response, std::chrono::milliseconds pause,
              Reply::Next next) {
    if (turn != turn_) return;
    ++turn_;
    if (head_only_) next = nullptr;
    output_ = streaming_ ? "" : format_head(response, next != nullptr);
    if (!head_only_) append_body(response.body, next == nullptr);
    next_ = std::move(next);
    pause_ = pause;
    wait_for_client(shared_.limits.client_time);
    write(&Connection::after_answer);
  }

  void close() {
    error_code ignored;
    socket_.close(ignored);
    timer_.cancel();
    next_ = nullptr;
    shared_.connections.erase(id_);
  }

  // Since when the client has kept the server waiting; the greatest time if it has not.
  Clock::time_point idle_since() const { return idle_since_; }
  bool owes_answer() const { return owes_answer_ && !streaming_; }

 private:
  using Step = void (Connection::*)();

  // A completion that goes on to `step`, or ends the connection.
  auto then(Step step) {
    return [self = shared_from_this(), step](error_code error, std::size_t /*bytes*/) {
      if (error || !self->socket_.is_open()) return self->close();
      (self.get()->*step)();
    };
  }

  // Replaces the connection's one alarm. A cancelled wait can still succeed, hence the count.
  void set_alarm(std::chrono::milliseconds time, Step step) {
    timer_.expires_after(time);
    timer_.async_wait([self = shared_from_this(), step, alarm = ++alarm_](error_code error) {
      if (!error && alarm == self->alarm_ && self->socket_.is_open()) (self.get()->*step)();
    });
  }

  void wait_for_client(std::chrono::milliseconds time) {
    idle_since_ = Clock::now();
    set_alarm(time, &Connection::close);
  }

  void write(Step step) { asio::async_write(socket_, asio::buffer(output_), then(step)); }

  void read_more() {
    beast::http::async_read_some(
        socket_, input_, *parser_,
        [self = shared_from_this(), had_header = parser_->is_header_done()](
            error_code error, std::size_t /*bytes*/) { self->after_read(error, had_header); });
  }

  void after_read(error_code error, bool had_header) {
    using Error = beast::http::error;
    if (!socket_.is_open()) return;
    if (error == Error::header_limit || error == Error::buffer_overflow) {
      return refuse(431, "the request's header is too large");
    }
    if (error == Error::body_limit) return refuse(413, "the request's body is too large");
    if (error == Error::end_of_stream || error == Error::partial_message) return close();
    if (error.category() == make_error_code(Error::bad_method).category()) {
      return refuse(400, "this is not an HTTP/1.1 request: " + error.message());
    }
    if (error) return close();
    if (parser_->is_done()) return dispatch();
    if (had_header || !beast::iequals(parser_->get()["Expect"], "100-continue")) return read_more();
    output_ = "HTTP/1.1 100 Continue\r\n\r\n";
    write(&Connection::read_more);
  }

  void dispatch() {
    auto message = parser_->release();
    keep_alive_ = message.keep_alive() && message.version() >= 11;
    chunked_ = message.version() >= 11;
    head_only_ = message.method() == beast::http::verb::head;
    Request request{.method = head_only_ ? "GET" : std::string(message.method_string()),
                    .target = std::string(message.target()),
                    .body = std::move(message.body())};
    for (const auto& field : message) {
      std::string name(field.name_string());
      for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
      request.headers.emplace_back(std::move(name), std::string(field.value()));
    }
    shared_.handler.handle(request, peer_, wait_for_handler());
  }

  Reply wait_for_handler() {
    owes_answer_ = true;
    idle_since_ = Clock::time_point::max();
    set_alarm(shared_.limits.handler_time, &Connection::give_up);
    return {shared_.gate, id_, turn_};
  }

  void give_up() {
    if (streaming_) return close();
    refuse(503, "the relay did not answer in time; a change may still take effect");
  }

  void refuse(int status, std::string_view message) {
    keep_alive_ = false;
    answer(turn_, shared_.handler.refuse(status, message), {}, nullptr);
  }

  std::string format_head(const Response& response, bool streams) {
    beast::http::response_header<> head;
    head.result(static_cast<unsigned>(response.status));
    for (const auto& [name, value] : response.headers) head.set(name, value);
    if (!response.content_type.empty()) head.set("Content-Type", response.content_type);
    if (streams) {
      streaming_ = true;
      keep_alive_ = false;
      if (chunked_) head.set("Transfer-Encoding", "chunked");
      discard_input();
    } else if (response.status != 204 && !head_only_) {
      head.set("Content-Length", std::to_string(response.body.size()));
    }
    if (!keep_alive_) head.set("Connection", "close");
    std::ostringstream out;
    out << head;
    return out.str();
  }

  void append_body(const std::string& body, bool last) {
    if (!streaming_ || !chunked_) {
      output_ += body;
      return;
    }
    std::ostringstream out;
    if (!body.empty()) out << std::hex << body.size() << "\r\n" << body << "\r\n";
    if (last) out << "0\r\n\r\n";
    output_ += out.str();
  }

  void after_answer() {
    owes_answer_ = false;
    output_ = std::string();
    if (next_) {
      idle_since_ = Clock::time_point::max();
      return set_alarm(pause_, &Connection::ask_for_next);
    }
    if (keep_alive_) return read_request();
    // To close with input unread would reset the connection, and the client might lose the answer.
    error_code ignored;
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
    wait_for_client(2s);
    if (!streaming_) discard_input();
  }

  void ask_for_next() { std::exchange(next_, nullptr)(wait_for_handler()); }

  // Reads only to learn that the client has gone.
  void discard_input() {
    input_.clear();
    socket_.async_read_some(input_.prepare(4096), then(&Connection::discard_input));
  }

  std::uint64_t id_;
  Shared& shared_;
  tcp::socket socket_;
  asio::steady_timer timer_;
  std::string peer_;
  beast::flat_buffer input_{shared_.limits.header_bytes + shared_.limits.body_bytes + 4096};
  std::optional<beast::http::request_parser<beast::http::string_body>> parser_;
  std::string output_;

  std::uint64_t turn_ = 0;  // Which answer is due.
  std::uint64_t alarm_ = 0;
  Clock::time_point idle_since_;
  Reply::Next next_;
  std::chrono::milliseconds pause_{};
  bool keep_alive_ = false;
  bool chunked_ = false;
  bool head_only_ = false;
  bool streaming_ = false;
  bool owes_answer_ = false;
};

error_code listen_on(tcp::acceptor& acceptor, const tcp::endpoint& endpoint) try {
  acceptor.open(endpoint.protocol());
  acceptor.set_option(tcp::acceptor::reuse_address(true));
  if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(true));
  acceptor.bind(endpoint);
  acceptor.listen();
  return {};
} catch (const boost::system::system_error& error) {
  return error.code();
}

std::vector<asio::ip::address> addresses_of(asio::io_context& io, const std::string& host,
                                            error_code& error) {
  if (host.empty() || host == "::") return {asio::ip::address_v4(), asio::ip::address_v6()};
  std::vector<asio::ip::address> addresses;
  for (const auto& entry : tcp::resolver(io).resolve(host, "0", tcp::resolver::passive, error)) {
    const asio::ip::address address = entry.endpoint().address();
    if (std::ranges::count(addresses, address) == 0) addresses.push_back(address);
  }
  return addresses;
}

}  // namespace

// Lets other threads into the server's for as long as that runs.
struct Reply::Gate {
  void post(std::function<void()> work) {
    const std::lock_guard lock(mutex);
    if (io != nullptr) asio::post(*io, std::move(work));
  }

  std::mutex mutex;
  asio::io_context* io = nullptr;
  std::function<void(std::uint64_t, std::uint64_t, const Response&, std::chrono::milliseconds,
                     Next)>
      answer;
};

void Reply::stream(Response piece, std::chrono::milliseconds pause, Next next) const {
  gate_->post([self = *this, piece = std::move(piece), pause, next = std::move(next)] {
    self.gate_->answer(self.connection_, self.turn_, piece, pause, next);
  });
}

void Reply::resume(std::function<void()> work) const { gate_->post(std::move(work)); }

class Server::Loop {
 public:
  Loop(const std::string& host, std::uint16_t port, Handler& handler, ServerLimits limits)
      : shared_{handler, limits, std::make_shared<Reply::Gate>()}, port_(port) {
    listen(host);
    shared_.gate->io = &io_;
    shared_.gate->answer = [this](std::uint64_t id, auto&&... arguments) {
      const auto found = shared_.connections.find(id);
      if (found != shared_.connections.end()) found->second->answer(arguments...);
    };
    for (Listener& listener : listeners_) accept(listener);
    thread_ = std::thread([this] { run(); });
  }

  ~Loop() {
    io_.stop();
    thread_.join();
    const std::lock_guard lock(shared_.gate->mutex);
    shared_.gate->io = nullptr;
  }

  std::uint16_t port() const { return port_; }

 private:
  struct Listener {
    explicit Listener(asio::io_context& io) : acceptor(io), retry(io) {}
    tcp::acceptor acceptor;
    asio::steady_timer retry;
  };

  void listen(const std::string& host) {
    const std::string asked = authority(host, port_);
    error_code error;
    for (const auto& address : addresses_of(io_, host, error)) {
      tcp::acceptor& acceptor = listeners_.emplace_back(io_).acceptor;
      error = listen_on(acceptor, {address, port_});
      if (error == asio::error::address_in_use) {
        throw std::runtime_error("cannot serve HTTP on " + asked +
                                 ": the address is in use; choose another with --http");
      }
      // A name often has an IPv6 address on a host that has no IPv6.
      if (error) {
        listeners_.pop_back();
      } else {
        port_ = acceptor.local_endpoint().port();
      }
    }
    if (listeners_.empty()) {
      throw std::runtime_error("cannot serve HTTP on " + asked + ": " + error.message() +
                               "; choose another address with --http");
    }
  }

  void run() {
    pthread_setname_np(pthread_self(), "http");
    io_.run();
    // The call that stopped the relay, a drain, is owed its answer.
    io_.restart();
    const auto deadline = Clock::now() + 250ms;
    const auto owed = [](const auto& entry) { return entry.second->owes_answer(); };
    while (std::ranges::any_of(shared_.connections, owed) && io_.run_one_until(deadline) > 0) {
    }
  }

  void accept(Listener& listener) {
    listener.acceptor.async_accept([this, &listener](error_code error, tcp::socket socket) {
      if (!error) {
        admit(std::move(socket));
        return accept(listener);
      }
      // Most likely out of descriptors, when trying again at once would spin.
      drop_longest_idle();
      listener.retry.expires_after(10ms);
      listener.retry.async_wait([this, &listener](error_code /*error*/) { accept(listener); });
    });
  }

  void admit(tcp::socket socket) {
    if (shared_.connections.size() >= shared_.limits.connections && !drop_longest_idle()) return;
    error_code ignored;
    socket.set_option(tcp::no_delay(true), ignored);
    const auto connection = std::make_shared<Connection>(++last_id_, std::move(socket), shared_);
    shared_.connections.emplace(last_id_, connection);
    connection->read_request();
  }

  bool drop_longest_idle() {
    std::shared_ptr<Connection> oldest;
    for (const auto& [id, connection] : shared_.connections) {
      const auto since = oldest ? oldest->idle_since() : Clock::time_point::max();
      if (connection->idle_since() < since) oldest = connection;
    }
    if (oldest) oldest->close();
    return oldest != nullptr;
  }

  asio::io_context io_{1};
  Shared shared_;
  std::list<Listener> listeners_;
  std::uint16_t port_;
  std::uint64_t last_id_ = 0;
  std::thread thread_;
};

Server::Server(const std::string& host, std::uint16_t port, Handler& handler, ServerLimits limits)
    : loop_(std::make_unique<Loop>(host, port, handler, limits)) {}

Server::~Server() = default;

std::uint16_t Server::port() const { return loop_->port(); }

}  // namespace hiroba::http
