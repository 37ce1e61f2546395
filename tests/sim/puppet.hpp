// A sealed member with no will of its own. It does the handshake, and then sends only what it is
// told to, which may be what no real client would.
#pragma once

#include "clients/cpp/src/handshake.hpp"
#include "protocol/events.hpp"
#include "protocol/link.hpp"
#include "protocol/requests.hpp"
#include "tests/sim/network.hpp"

namespace hiroba::sim {

// A part or an event that owns its body.
struct KeptPart {
  std::uint8_t type = 0;
  Buffer body;
};

class Puppet {
 public:
  // Knocks at once, and never repeats a datagram of the handshake.
  Puppet(Timeline& timeline, Line& line, Dice dice, const wire::Key& relay_key,
         wire::JoinRequest request);
  Puppet(const Puppet&) = delete;
  Puppet& operator=(const Puppet&) = delete;

  Line& line() { return line_; }
  // One of these is set once the welcome has come.
  std::optional<client::Admitted> admitted;
  std::optional<wire::Refusal> refusal;
  std::optional<wire::Link> link;

  // Puts an event on its stream, for the packets that follow.
  void request(const wire::PartBody auto& event) { link->sender().append(event); }
  // An honest packet: an Ack, a Credit, these parts, and what fits of its stream.
  void send(Bytes parts = {});
  void send(const wire::PartBody auto& part) { send(wire::encode_part(part)); }
  // A packet with exactly these bytes inside. Its number is not one that send() has used.
  void send_only(Bytes parts);
  // From now on, it sends an honest packet at this interval.
  void keep_sending(Duration interval);

  std::vector<KeptPart> parts;   // Of the relay's packets, but for Acks, Credits and Streams.
  std::vector<KeptPart> events;  // Of its stream.
  std::optional<Reason> closed;

 private:
  void handle(Bytes datagram);
  void handle_packet(Bytes datagram);

  Timeline& timeline_;
  Line& line_;
  Dice dice_;
  client::Handshake handshake_;
};

// The bodies of one type, which point into `parts`.
template <wire::PartBody Body>
std::vector<Body> all_of(const std::vector<KeptPart>& parts) {
  std::vector<Body> bodies;
  for (const KeptPart& part : parts) {
    Body body;
    if (part.type == Body::kType && wire::read_body(part.body, body)) bodies.push_back(body);
  }
  return bodies;
}

}  // namespace hiroba::sim
