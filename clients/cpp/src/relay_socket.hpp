// The transport as the rest of the client uses it: aimed at one relay, and counted.
#pragma once

#include "hiroba/client.hpp"
#include "protocol/url.hpp"

namespace hiroba::client {

class RelaySocket {
 public:
  explicit RelaySocket(Transport& transport) : transport_(transport) {}

  void open(const wire::Url& url) {
    url_ = url;
    renew();
  }

  // Without a socket nothing is heard, and silence leads to another try.
  void renew() {
    open_ = transport_.open(url_.host, url_.port);
    opened_ = true;
  }

  void close() {
    if (opened_) transport_.close();
    open_ = opened_ = false;
  }

  void send(Bytes datagram) {
    if (!open_ || datagram.empty()) return;
    ++totals_.datagrams_sent;
    totals_.bytes_sent += datagram.size();
    transport_.send(datagram);
  }

  std::optional<Bytes> receive(MutableBytes buffer) {
    const auto datagram = open_ ? transport_.receive(buffer) : std::nullopt;
    if (datagram) {
      ++totals_.datagrams_received;
      totals_.bytes_received += datagram->size();
    }
    return datagram;
  }

  bool is_open() const { return open_; }
  const wire::Url& url() const { return url_; }
  // The statistics that outlast a session.
  ConnectionStats& totals() { return totals_; }
  const ConnectionStats& totals() const { return totals_; }

 private:
  Transport& transport_;
  bool open_ = false;
  bool opened_ = false;  // Even in vain.
  ConnectionStats totals_;
  wire::Url url_;
};

}  // namespace hiroba::client
