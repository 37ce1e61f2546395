#include <fcntl.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "hiroba/transport.hpp"

namespace hiroba {
namespace client {

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = 0;
};

}  // namespace client

namespace {

using client::SocketAddress;

// Best last.
std::vector<SocketAddress> look_up(const std::string& host, std::uint16_t port) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_DGRAM;
  hints.ai_flags = AI_NUMERICSERV;
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) return {};
  std::vector<SocketAddress> addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    SocketAddress& address = *addresses.emplace(addresses.begin());
    std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
    address.size = entry->ai_addrlen;
  }
  freeaddrinfo(found);
  return addresses;
}

int connected_socket(const SocketAddress& address) {
  const int descriptor = socket(address.storage.ss_family, SOCK_DGRAM, 0);
  if (descriptor < 0) return -1;
  if (fcntl(descriptor, F_SETFD, FD_CLOEXEC) == 0 && fcntl(descriptor, F_SETFL, O_NONBLOCK) == 0 &&
      connect(descriptor, reinterpret_cast<const sockaddr*>(&address.storage), address.size) == 0) {
    return descriptor;
  }
  close(descriptor);
  return -1;
}

}  // namespace

struct UdpTransport::Socket {
  std::string host;
  std::uint16_t port = 0;
  std::vector<SocketAddress> untried;  // The last is in use.
  bool answered = false;
  int descriptor = -1;
};

UdpTransport::UdpTransport() : socket_(std::make_unique<Socket>()) {}

UdpTransport::~UdpTransport() { close(); }

// An address that answered is kept, so that a session stays with its relay and a new socket costs
// no look-up. One that did not gives way to the name's next: IPv4 after IPv6, say.
bool UdpTransport::open(std::string_view host, std::uint16_t port) {
  Socket& self = *socket_;
  if (host != self.host || port != self.port) self.untried.clear();
  if (!std::exchange(self.answered, false) && !self.untried.empty()) self.untried.pop_back();
  self.host = host;
  self.port = port;
  if (self.untried.empty()) self.untried = look_up(self.host, port);

  for (; !self.untried.empty(); self.untried.pop_back()) {
    // The old socket is still open, so the new one cannot get its port.
    const int fresh = connected_socket(self.untried.back());
    if (fresh < 0) continue;
    close();
    self.descriptor = fresh;
    return true;
  }
  close();
  return false;
}

void UdpTransport::close() {
  if (socket_->descriptor >= 0) ::close(std::exchange(socket_->descriptor, -1));
}

void UdpTransport::send(Bytes datagram) {
  if (socket_->descriptor < 0) return;
  // The ICMP error of an earlier datagram fails one call, which must not cost this datagram.
  for (int tries = 0; tries < 2; ++tries) {
    if (::send(socket_->descriptor, datagram.data(), datagram.size(), 0) >= 0) return;
  }
}

std::optional<Bytes> UdpTransport::receive(MutableBytes buffer) {
  if (socket_->descriptor < 0) return std::nullopt;
  for (int tries = 0; tries < 2; ++tries) {
    const ssize_t size = recv(socket_->descriptor, buffer.data(), buffer.size(), 0);
    if (size >= 0) {
      socket_->answered = true;
      return buffer.first(static_cast<std::size_t>(size));
    }
    if (errno == EAGAIN) break;
  }
  return std::nullopt;
}

int UdpTransport::descriptor() const { return socket_->descriptor; }

}  // namespace hiroba
