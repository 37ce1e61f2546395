#include "tests/sim/network.hpp"

#include "protocol/link.hpp"

namespace hiroba::sim {
namespace {

constexpr std::size_t kUdpOverIpv4Bytes = 28;
constexpr std::size_t kInboxDatagrams = 256;  // As a socket's buffer holds only so much.

void flip_a_bit(Buffer& bytes, Dice& dice) {
  if (bytes.empty()) return;
  const std::size_t bit = dice.below(bytes.size() * 8);
  bytes[bit / 8] ^= static_cast<std::uint8_t>(1U << bit % 8);
}

}  // namespace

Line::Line(Network& network, const IpAddress& address, const Conditions& conditions)
    : up(conditions), down(conditions), network_(network), dice_(network.dice_.fork()) {
  move_to(address);
}

void Line::move_to(const IpAddress& address) { endpoint_ = network_.bind(*this, address); }

Duration Line::queue_down() const {
  return std::max(busy_until_[raw(Direction::from_relay)] - network_.timeline_.now(), Duration{});
}

bool Line::open(std::string_view /*host*/, std::uint16_t /*port*/) {
  close();
  rebind();
  open_ = true;
  broken_ = false;
  return true;
}

void Line::close() {
  open_ = false;
  inbox_.clear();
}

void Line::send(Bytes datagram) {
  if (!open_ || broken_) return;
  network_.send(
      {Direction::to_relay, endpoint_, {datagram.begin(), datagram.end()}, {}, relay_address});
}

std::optional<Bytes> Line::receive(MutableBytes /*buffer*/) {
  if (inbox_.empty()) return std::nullopt;
  received_ = std::move(inbox_.front());
  inbox_.pop_front();
  return received_.bytes;
}

void Line::carry(Datagram datagram) {
  const Conditions& conditions = datagram.direction == Direction::to_relay ? up : down;
  if (cut_ || datagram.bytes.size() > conditions.largest_datagram) return;

  Time leaves = network_.timeline_.now();
  if (conditions.bits_per_second > 0) {
    Time& busy_until = busy_until_[raw(datagram.direction)];
    if (busy_until > leaves + conditions.longest_queue) return;
    const auto bits = static_cast<std::int64_t>(datagram.bytes.size() + kUdpOverIpv4Bytes) * 8;
    const auto rate = static_cast<std::int64_t>(conditions.bits_per_second);
    leaves = busy_until = std::max(busy_until, leaves) + Duration(1s) * bits / rate;
  }
  if (dice_.chance(conditions.loss)) return;

  const auto travel = [&](Datagram copy) {
    if (dice_.chance(conditions.corruption)) {
      flip_a_bit(copy.bytes, dice_);
      copy.origin = Origin::corrupted;
    }
    network_.timeline_.at(
        leaves + conditions.latency + dice_.between({}, conditions.jitter),
        [this, copy = std::move(copy)]() mutable { network_.inject(std::move(copy)); });
  };
  if (dice_.chance(conditions.duplication)) travel(datagram);
  travel(std::move(datagram));
}

void Line::arrive(Datagram datagram) {
  if (!open_ || broken_ || datagram.relay_address != relay_address) return;
  // A forger's datagrams neither crowd out the others nor wake the client. So if they make any
  // difference to a run, it is the client that made it.
  const auto is_foreign = [](const Datagram& held) { return held.origin >= Origin::forged; };
  const bool foreign = is_foreign(datagram);
  if (!foreign && inbox_.size() - std::ranges::count_if(inbox_, is_foreign) >= kInboxDatagrams) {
    return;
  }
  inbox_.push_back(std::move(datagram));
  if (on_arrival && !foreign) on_arrival();
}

Network::Network(Timeline& timeline, Dice dice)
    : timeline_(timeline), dice_(dice.fork()), forger_(dice.fork()) {}

Line& Network::add_line(const IpAddress& address, const Conditions& conditions) {
  return lines_.emplace_back(*this, address, conditions);
}

Line* Network::find_line(const Endpoint& endpoint) const {
  const auto found = by_endpoint_.find(endpoint);
  return found == by_endpoint_.end() ? nullptr : found->second;
}

Endpoint Network::bind(Line& line, const IpAddress& address) {
  by_endpoint_.erase(line.endpoint_);
  for (;;) {
    const Endpoint endpoint{address, ++last_port_};
    if (endpoint.port != 0 && by_endpoint_.emplace(endpoint, &line).second) return endpoint;
  }
}

void Network::send(Datagram datagram) {
  for (const auto& tap : taps) tap(datagram);
  if (lose_if && lose_if(datagram)) return;
  if (Line* line = find_line(datagram.peer)) line->carry(std::move(datagram));
}

void Network::inject(Datagram datagram) {
  if (datagram.direction == Direction::to_relay) {
    relay(datagram);
  } else if (Line* line = find_line(datagram.peer)) {
    line->arrive(std::move(datagram));
  }
}

void Network::note_accepted(const Datagram& datagram) {
  const Line* line = find_line(datagram.peer);
  if (line == nullptr) return;
  const bool to_relay = datagram.direction == Direction::to_relay;
  const Conditions& conditions = to_relay ? line->up : line->down;
  const auto send_later = [&](Datagram copy, Duration longest) {
    if (to_relay && forger_.chance(0.5)) copy.peer = {ip("203.0.113.66"), 666};
    timeline_.after(forger_.between({}, longest), [this, copy = std::move(copy)] { inject(copy); });
  };
  if (forger_.chance(conditions.forgery)) send_later(forge(datagram), 20ms);
  if (forger_.chance(conditions.replay)) {
    send_later({datagram.direction, datagram.peer, datagram.bytes, Origin::replayed},
               forger_.one_of<Duration>({20ms, 1s, 5s}));
  }
}

// The flag stays, since under another one these bytes would be a plain frame, which anyone may
// send.
Datagram Network::forge(Datagram model) {
  Buffer& bytes = model.bytes;
  const Buffer original = bytes;
  const MutableBytes number = MutableBytes(bytes).subspan(wire::kPacketPrefixSize - 4, 4);
  // A number that is still to come gets the forgery past the replay window.
  const auto ahead = wire::Reader(number).fixed<std::uint32_t>() +
                     forger_.one_of<std::uint32_t>({0, 1, 2, 70, 1U << 31});
  wire::Writer(number).fixed(ahead);
  if (forger_.chance(0.2)) bytes.resize(forger_.between(wire::kHeaderSize, wire::kMaxDatagramSize));
  while (bytes == original || forger_.chance(0.3)) {
    flip_a_bit(bytes, forger_);
    bytes[0] |= raw(wire::Flag::sealed);
  }
  model.origin = Origin::forged;
  return model;
}

}  // namespace hiroba::sim
