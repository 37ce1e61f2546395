// The bots' sockets, all aimed at the one target and read through one epoll.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <functional>

#include "loadtest/bots/batch.hpp"
#include "protocol/url.hpp"

namespace hiroba::bots {

class Network {
 public:
  // Throws std::runtime_error if the host is unknown or the process may not have that many sockets.
  Network(const wire::Url& target, std::size_t sockets);
  ~Network();

  // Hands what has arrived to the sockets' readers. True if there may be more.
  bool poll();
  // Sends what Socket::queue() has gathered.
  void flush() { outgoing_.flush(); }

 private:
  friend class Socket;

  sockaddr_storage target_{};
  socklen_t target_size_ = 0;
  int epoll_ = -1;
  ReceiveBatch incoming_;
  SendBatch outgoing_;
};

class Socket {
 public:
  // The datagrams last until the reader returns. It may close and open the socket.
  using Reader = std::function<void(std::span<const Bytes>)>;

  Socket(Network& network, Reader reader) : network_(network), reader_(std::move(reader)) {}
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() { close(); }

  // From a new source port.
  bool open();
  void close();
  // As much as the system allows.
  void enlarge_buffers();

  void send(Bytes datagram);
  // Sent together with those queued next to it, by Network::flush() at the latest.
  void queue(Bytes datagram);

  // Datagrams that the kernel threw away because the bots did not read them in time.
  std::uint64_t drops() const;

 private:
  friend class Network;

  Network& network_;
  int descriptor_ = -1;
  Reader reader_;
  std::uint64_t earlier_drops_ = 0;
};

}  // namespace hiroba::bots
