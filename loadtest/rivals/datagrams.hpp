// The batches that the bare relays receive and send.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <vector>

#include "hiroba/types.hpp"

namespace hiroba::rivals {

class Incoming {
 public:
  static constexpr unsigned kSize = 64;

  Incoming() {
    for (unsigned i = 0; i < kSize; ++i) {
      vectors_[i] = {buffers_[i].data(), buffers_[i].size()};
      headers_[i].msg_hdr = {&senders_[i], sizeof(sockaddr_in), &vectors_[i], 1};
    }
  }
  Incoming(const Incoming&) = delete;

  unsigned receive(int socket, int flags) {
    return std::max(0, recvmmsg(socket, headers_.data(), kSize, flags, nullptr));
  }
  Bytes bytes(unsigned i) const { return Bytes(buffers_[i]).first(headers_[i].msg_len); }
  const sockaddr_in& sender(unsigned i) const { return senders_[i]; }

 private:
  std::array<mmsghdr, kSize> headers_{};
  std::array<iovec, kSize> vectors_{};
  std::array<sockaddr_in, kSize> senders_{};
  std::array<std::array<std::uint8_t, 1200>, kSize> buffers_{};
};

// It copies nothing: addresses and bytes must last until flush().
class Outgoing {
 public:
  explicit Outgoing(int socket) : socket_(socket) {}

  void add(sockaddr_in& to, Bytes bytes) {
    if (count_ == headers_.size()) flush();
    vectors_[count_] = {const_cast<std::uint8_t*>(bytes.data()), bytes.size()};
    headers_[count_].msg_hdr = {&to, sizeof(to), &vectors_[count_], 1};
    ++count_;
  }

  void flush() {
    for (unsigned next = 0; next < count_;) {
      next += std::max(1, sendmmsg(socket_, &headers_[next], count_ - next, 0));
    }
    count_ = 0;
  }

 private:
  int socket_;
  unsigned count_ = 0;
  std::array<mmsghdr, 256> headers_{};
  std::array<iovec, 256> vectors_{};
};

}  // namespace hiroba::rivals
