#include <arpa/inet.h>

#include <cstdio>
#include <system_error>
#include <thread>

#include "loadtest/rivals/rivals.hpp"

namespace hiroba::rivals {

void announce_port(std::uint16_t port) {
  std::printf("%u\n", port);
  std::fflush(stdout);
}

int listen_on_loopback() {
  const int descriptor = socket(AF_INET, SOCK_DGRAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(descriptor, generic, size) != 0 || getsockname(descriptor, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot listen");
  }
  for (const int option : {SO_RCVBUF, SO_SNDBUF}) {
    setsockopt(descriptor, SOL_SOCKET, option, &kSocketBufferBytes, sizeof(kSocketBufferBytes));
  }
  announce_port(ntohs(address.sin_port));
  return descriptor;
}

void drive(const Load& load, const std::function<void(int member)>& turn,
           const std::function<void()>& between, const std::uint64_t& received, int due_per_turn) {
  using namespace std::chrono_literals;
  const Time start = std::chrono::steady_clock::now();
  std::int64_t turns = 0;
  const auto run_for = [&](const char* phase, Duration duration) {
    std::fprintf(stderr, "%s\n", phase);
    const Time end = std::chrono::steady_clock::now() + duration;
    for (Time now; (now = std::chrono::steady_clock::now()) < end;) {
      const std::int64_t due = (now - start) * load.members() / kPeriod;
      for (; turns < due; ++turns) turn(static_cast<int>(turns % load.members()));
      between();
      std::this_thread::sleep_until(now + 500us);
    }
  };

  run_for("joining", 1s);
  const std::int64_t turns_before = turns;
  const std::uint64_t received_before = received;
  run_for("measuring", load.duration);
  // What is in flight at the two ends roughly cancels, so this is good to a part in a few hundred.
  const auto taken = static_cast<double>(turns - turns_before);
  const double delivery = static_cast<double>(received - received_before) / (taken * due_per_turn);
  const double offered = taken / static_cast<double>(load.duration * load.members() / kPeriod);
  run_for("draining", 200ms);
  std::printf("{\"offered_percent\": %f, \"poses\": {\"delivery_percent\": %f}}\n", 100 * offered,
              100 * delivery);
}

}  // namespace hiroba::rivals
