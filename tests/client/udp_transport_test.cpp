#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <poll.h>
#include <unistd.h>

#include "hiroba/transport.hpp"
#include "protocol/bytes.hpp"

namespace hiroba::client_test {
namespace {

bool becomes_readable(int descriptor) {
  pollfd entry{.fd = descriptor, .events = POLLIN};
  return poll(&entry, 1, 20'000) == 1;
}

struct Echo {
  Echo() {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof(address);
    REQUIRE(bind(descriptor, reinterpret_cast<sockaddr*>(&address), size) == 0);
    getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &size);
    port = ntohs(address.sin_port);
  }
  ~Echo() { close(descriptor); }

  // Sends one datagram back, and returns the port that it came from.
  std::uint16_t answer() const {
    REQUIRE(becomes_readable(descriptor));
    std::array<char, 64> bytes{};
    sockaddr_in from{};
    socklen_t size = sizeof(from);
    auto* address = reinterpret_cast<sockaddr*>(&from);
    const ssize_t length = recvfrom(descriptor, bytes.data(), bytes.size(), 0, address, &size);
    sendto(descriptor, bytes.data(), length, 0, address, size);
    return ntohs(from.sin_port);
  }

  int descriptor = socket(AF_INET, SOCK_DGRAM, 0);
  std::uint16_t port = 0;
};

}  // namespace

TEST_CASE_FIXTURE(Echo, "the UDP transport never blocks, and each socket has a new port") {
  UdpTransport transport;
  std::array<std::uint8_t, 64> buffer{};
  CHECK(!transport.receive(buffer));
  std::vector<std::uint16_t> sources;
  for (int round = 0; round < 2; ++round) {
    REQUIRE(transport.open("127.0.0.1", port));
    CHECK(!transport.receive(buffer));
    transport.send(wire::as_bytes("ping"));
    sources.push_back(answer());
    REQUIRE(becomes_readable(transport.descriptor()));
    CHECK(wire::as_text(transport.receive(buffer).value()) == "ping");
  }
  CHECK(sources[0] != sources[1]);
  transport.close();
  CHECK(transport.descriptor() == -1);
}

}  // namespace hiroba::client_test
