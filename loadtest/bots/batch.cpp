#include "loadtest/bots/batch.hpp"

#include <netinet/udp.h>

#include <cerrno>

namespace hiroba::bots {
namespace {

// Of the largest size, this many are still within one UDP length.
constexpr std::size_t kMaxSegments = 48;

void ask_for_segments(msghdr& header, MutableBytes control, std::uint16_t size) {
  header.msg_control = control.data();
  header.msg_controllen = control.size();
  cmsghdr* option = CMSG_FIRSTHDR(&header);
  option->cmsg_level = SOL_UDP;
  option->cmsg_type = UDP_SEGMENT;
  option->cmsg_len = CMSG_LEN(sizeof(size));
  std::memcpy(CMSG_DATA(option), &size, sizeof(size));
}

}  // namespace

ReceiveBatch::ReceiveBatch() {
  for (std::size_t i = 0; i < kBatchSize; ++i) {
    vectors_[i] = {buffers_[i].data(), buffers_[i].size()};
    headers_[i].msg_hdr.msg_iov = &vectors_[i];
    headers_[i].msg_hdr.msg_iovlen = 1;
  }
}

std::span<const Bytes> ReceiveBatch::receive(int socket) {
  const int count = std::max(recvmmsg(socket, headers_.data(), kBatchSize, 0, nullptr), 0);
  for (int i = 0; i < count; ++i) datagrams_[i] = Bytes(buffers_[i]).first(headers_[i].msg_len);
  return std::span(datagrams_).first(count);
}

void SendBatch::add(int socket, Bytes datagram) {
  const auto header = wire::parse_header(datagram);
  if (!header) return;
  if (socket != socket_ || size_ == kBatchSize) flush();
  socket_ = socket;
  std::ranges::copy(datagram, buffers_[size_].begin());
  queue_[size_] = {header->room, static_cast<std::uint16_t>(datagram.size()),
                   static_cast<std::uint16_t>(size_)};
  ++size_;
}

unsigned SendBatch::gather(std::size_t first) {
  unsigned count = 0;
  for (std::size_t i = first; i < size_; ++i) {
    const Queued& datagram = queue_[i];
    vectors_[i] = {buffers_[datagram.index].data(), datagram.size};
    if (segmenting_ && i > first && queue_[i - 1].room == datagram.room &&
        queue_[i - 1].size == datagram.size &&
        headers_[count - 1].msg_hdr.msg_iovlen < kMaxSegments) {
      ++headers_[count - 1].msg_hdr.msg_iovlen;
      ask_for_segments(headers_[count - 1].msg_hdr, controls_[count - 1].bytes, datagram.size);
    } else {
      headers_[count++].msg_hdr = {.msg_iov = &vectors_[i], .msg_iovlen = 1};
    }
  }
  return count;
}

void SendBatch::flush() {
  std::ranges::sort(std::span(queue_).first(size_));
  for (std::size_t next = 0; next < size_;) {
    const int sent = sendmmsg(socket_, headers_.data(), gather(next), 0);
    if (sent < 0 && headers_[0].msg_hdr.msg_iovlen > 1 && (errno == EIO || errno == EINVAL)) {
      segmenting_ = false;  // The kernel or the interface cannot.
      continue;
    }
    // What failed for another reason is dropped, as a network might.
    for (int i = 0; i < std::max(sent, 1); ++i) next += headers_[i].msg_hdr.msg_iovlen;
  }
  size_ = 0;
}

}  // namespace hiroba::bots
