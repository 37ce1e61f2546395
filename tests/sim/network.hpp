// A network with one relay on it, which each member reaches over a line of its own.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "hiroba/transport.hpp"
#include "server/base/address.hpp"
#include "tests/sim/dice.hpp"
#include "tests/sim/timeline.hpp"

namespace hiroba::sim {

using Buffer = std::vector<std::uint8_t>;

enum class Direction : std::uint8_t { to_relay, from_relay };

// Who made these bytes. Only `sender` is the datagram as it was sent.
enum class Origin : std::uint8_t { sender, corrupted, forged, replayed };

struct Datagram {
  Direction direction{};
  Endpoint peer;  // The end that is not the relay.
  Buffer bytes;
  Origin origin = Origin::sender;
  IpAddress relay_address;  // Which of the relay's it was sent to, or from.
};

// Of one direction of a line. Each probability applies to each datagram.
struct Conditions {
  Duration latency = 10ms;
  Duration jitter{};  // Up to this much more, which reorders.
  double loss = 0;
  double duplication = 0;
  double corruption = 0;  // One bit flips.
  // A datagram that was accepted is followed by an altered copy, or later by an exact one.
  double forgery = 0;
  double replay = 0;
  // Unless this is 0, datagrams wait for their turn, and are dropped past `longest_queue`.
  std::size_t bits_per_second = 0;
  Duration longest_queue = 2s;
  std::size_t largest_datagram = 1472;
};

class Network;

// One machine's socket, its NAT and its way to the relay.
class Line final : public Transport {
 public:
  Line(Network& network, const IpAddress& address, const Conditions& conditions);

  Conditions up;    // To the relay.
  Conditions down;  // From it.
  void set(const Conditions& both) { up = down = both; }

  IpAddress relay_address;  // The one that it talks to, of a relay that has several.

  // A partition.
  void cut() { cut_ = true; }
  void heal() { cut_ = false; }
  // These change what the relay sees, and the client is not told. The old endpoint is dead.
  void rebind() { move_to(endpoint_.address); }
  void move_to(const IpAddress& address);
  // Until it opens another, the client's socket neither sends nor receives.
  void break_socket() { broken_ = true; }

  const Endpoint& endpoint() const { return endpoint_; }
  // How long a datagram from the relay would now wait for its turn.
  Duration queue_down() const;
  // Called when a datagram has arrived for receive().
  std::function<void()> on_arrival;

  bool open(std::string_view host, std::uint16_t port) override;
  void close() override;
  void send(Bytes datagram) override;
  std::optional<Bytes> receive(MutableBytes buffer) override;

  // The datagram that receive() last returned.
  const Datagram& received() const { return received_; }

 private:
  friend class Network;

  void carry(Datagram datagram);
  void arrive(Datagram datagram);

  Network& network_;
  Dice dice_;
  Endpoint endpoint_;
  bool open_ = false;
  bool cut_ = false;
  bool broken_ = false;
  std::array<Time, 2> busy_until_{};  // By direction.
  std::deque<Datagram> inbox_;
  Datagram received_;
};

class Network {
 public:
  Network(Timeline& timeline, Dice dice);

  Line& add_line(const IpAddress& address, const Conditions& conditions);

  // Each sees every datagram as it is sent, before the network has its way with it.
  std::vector<std::function<void(const Datagram&)>> taps;
  // If set, it loses the datagrams for which it returns true.
  std::function<bool(const Datagram&)> lose_if;
  // Where datagrams to the relay end up.
  std::function<void(const Datagram&)> relay;

  // By the line that has the peer's endpoint. A datagram to any other is seen only by the taps.
  void send(Datagram datagram);
  // Hands it over at once, whatever the line's conditions and whoever has the address.
  void inject(Datagram datagram);
  // Its receiver has acted on this sealed packet, so any copy from now on is a replay.
  void note_accepted(const Datagram& datagram);

 private:
  friend class Line;

  Line* find_line(const Endpoint& endpoint) const;
  Endpoint bind(Line& line, const IpAddress& address);
  Datagram forge(Datagram model);

  Timeline& timeline_;
  Dice dice_;
  Dice forger_;  // Its own, so that a run without forgeries is otherwise the same.
  std::deque<Line> lines_;
  std::map<Endpoint, Line*> by_endpoint_;
  std::uint16_t last_port_ = 1023;
};

// "10.0.0.7" or "2001:db8::7". Throws if it is neither.
inline IpAddress ip(std::string_view text) { return IpAddress::parse(text).value(); }

}  // namespace hiroba::sim
