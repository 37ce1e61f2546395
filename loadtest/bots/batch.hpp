// Many datagrams to a system call, on connected sockets.
#pragma once

#include <sys/socket.h>

#include <array>

#include "protocol/header.hpp"

namespace hiroba::bots {

inline constexpr std::size_t kBatchSize = 64;

// One byte more, so that an oversized datagram is not cut down to a size that passes.
using DatagramBuffer = std::array<std::uint8_t, wire::kMaxDatagramSize + 1>;

class ReceiveBatch {
 public:
  ReceiveBatch();
  ReceiveBatch(const ReceiveBatch&) = delete;
  ReceiveBatch& operator=(const ReceiveBatch&) = delete;

  // Valid until the next call.
  std::span<const Bytes> receive(int socket);

 private:
  std::array<mmsghdr, kBatchSize> headers_{};
  std::array<iovec, kBatchSize> vectors_{};
  std::array<Bytes, kBatchSize> datagrams_;
  std::array<DatagramBuffer, kBatchSize> buffers_{};
};

// The way down through the kernel is half of what a light bot costs. So datagrams of one size for
// one room tag go down it together, as UDP segments, and reach the relay one by one as ever. The
// tag must be the same because a relay on this host steers them all by the first.
class SendBatch {
 public:
  void add(int socket, Bytes datagram);
  void flush();

 private:
  struct Queued {
    RoomTag room{};
    std::uint16_t size = 0;
    std::uint16_t index = 0;
    auto operator<=>(const Queued&) const = default;
  };

  struct SegmentSize {
    alignas(cmsghdr) std::array<std::uint8_t, CMSG_SPACE(sizeof(std::uint16_t))> bytes;
  };

  // Fills the headers for the queue from `first` on, and returns how many.
  unsigned gather(std::size_t first);

  int socket_ = -1;
  bool segmenting_ = true;
  std::size_t size_ = 0;
  std::array<Queued, kBatchSize> queue_;
  std::array<mmsghdr, kBatchSize> headers_{};
  std::array<iovec, kBatchSize> vectors_{};
  std::array<SegmentSize, kBatchSize> controls_{};
  std::array<DatagramBuffer, kBatchSize> buffers_{};
};

}  // namespace hiroba::bots
