#include "server/http/service.hpp"

#include <mutex>

#include "server/http/metrics.hpp"
#include "server/http/server.hpp"
#include "server/net/relay.hpp"

namespace hiroba::http {
namespace {

Response plain_text(int status, const std::string& line) {
  return {status, "text/plain; charset=utf-8", line + "\n"};
}

}  // namespace

class Service::Parts : public Handler {
 public:
  Parts(ServiceOptions options, net::Relay& relay, Log& /*log*/)
      : options_(std::move(options)), relay_(relay), server_(options_.host, options_.port, *this) {}

  void handle(const Request& request, const std::string& /*peer*/, Reply reply) override {
    const std::string path = request.target.substr(0, request.target.find('?'));
    if (path == "/metrics") return reply.send(metrics());
    if (path == "/healthz") return reply.send(health());
    if (path == "/readyz")
      return reply.send(options_.hooks.ready() ? health() : plain_text(503, "not ready"));
    reply.send(refuse(404, "there is no such page"));
  }

  Response refuse(int status, std::string_view message) override {
    return plain_text(status, std::string(message));
  }

  std::uint16_t port() const { return server_.port(); }
  const std::string& host() const { return options_.host; }

  void configure(Configuration configuration) {
    const std::lock_guard lock(mutex_);
    options_.configuration = std::move(configuration);
  }

 private:
  Configuration configuration() const {
    const std::lock_guard lock(mutex_);
    return options_.configuration;
  }

  Response health() const {
    const auto stuck = stuck_thread(relay_.statistics(), std::chrono::steady_clock::now());
    return stuck ? plain_text(503, *stuck + " is stuck") : plain_text(200, "ok");
  }

  Response metrics() const {
    return {200, "text/plain; version=0.0.4; charset=utf-8",
            format_metrics({relay_.statistics(), process_usage(), options_.build, configuration(),
                            started_, options_.hooks.ready()})};
  }

  mutable std::mutex mutex_;  // For the configuration.
  ServiceOptions options_;
  net::Relay& relay_;
  std::chrono::system_clock::time_point started_ = std::chrono::system_clock::now();
  Server server_;  // Last: its thread uses all the others.
};

Service::Service(ServiceOptions options, net::Relay& relay, Log& log)
    : parts_(std::make_unique<Parts>(std::move(options), relay, log)) {}

Service::~Service() = default;

std::uint16_t Service::port() const { return parts_->port(); }

std::string Service::url() const {
  const std::string& host = parts_->host();
  const bool everywhere = host.empty() || host == "0.0.0.0" || host == "::";
  return "http://" + authority(everywhere ? "127.0.0.1" : host, port()) + "/";
}

void Service::configure(Configuration configuration) {
  parts_->configure(std::move(configuration));
}

}  // namespace hiroba::http
