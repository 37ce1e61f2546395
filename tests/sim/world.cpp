#include "tests/sim/world.hpp"

#include <stdexcept>

namespace hiroba::sim {

World::World(RelayOptions options, std::uint64_t seed, Time start)
    : timeline(start),
      dice(seed),
      network(timeline, dice.fork()),
      relay(timeline, network, dice.fork(), std::move(options)) {}

// Clients say goodbye as they are destroyed, by when whatever was listening may be gone.
World::~World() {
  network.taps.clear();
  network.lose_if = nullptr;
}

void World::run_for(Duration span) {
  run_until([] { return false; }, span);
}

bool World::run_until(const std::function<bool()>& done, Duration limit) {
  for (Member& member : members_) member.wake();
  const Time end = now() + limit;
  while (!done()) {
    if (!timeline.step(end)) return done();
  }
  return true;
}

Line& World::add_line(std::optional<IpAddress> address) {
  const auto octet = [number = ++lines_](int shift) {
    return static_cast<std::uint8_t>(number >> shift);
  };
  return network.add_line(address.value_or(IpAddress::from_v4({10, octet(16), octet(8), octet(0)})),
                          conditions);
}

Member& World::add_member(const MemberOptions& options) {
  return members_.emplace_back(timeline, network, add_line(options.address), dice.fork(), options);
}

Member& World::join(JoinOptions join, const MemberOptions& options) {
  return this->join(add_member(options), std::move(join));
}

Member& World::join(Member& member, JoinOptions join) {
  if (join.url.empty()) join.url = relay.url();
  member.connect(join);
  run_until([&] { return member.state() != ClientState::joining; }, 1min);
  return member;
}

PlainMember& World::add_plain(std::optional<IpAddress> address) {
  return plain_members_.emplace_back(add_line(address));
}

PlainMember& World::enter_plain(RoomTag room, std::optional<std::uint8_t> kind,
                                std::string_view avatar) {
  PlainMember& member = add_plain();
  member.enter(room, kind, avatar);
  run_for(2 * (conditions.latency + conditions.jitter) + 4 * relay.mail_delay + 1ms);
  return member;
}

Puppet& World::add_puppet(wire::JoinRequest request, std::optional<IpAddress> address) {
  Puppet& puppet = puppets_.emplace_back(timeline, add_line(address), dice.fork(),
                                         relay.key().public_key, std::move(request));
  run_until([&] { return puppet.admitted || puppet.refusal; }, 2s);
  return puppet;
}

Result World::result_of(const std::function<void(OnResult)>& request) {
  const auto result = std::make_shared<std::optional<Result>>();
  request([result](const Result& given) { *result = given; });
  if (!run_until([&] { return result->has_value(); }, 1min)) {
    throw std::runtime_error("a request had no result within a minute");
  }
  return **result;
}

void World::inject(const Endpoint& from, Bytes datagram) {
  network.inject({Direction::to_relay, from, {datagram.begin(), datagram.end()}});
}

}  // namespace hiroba::sim
