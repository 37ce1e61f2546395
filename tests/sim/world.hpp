// A relay and its members on a simulated network and a fake clock. The same seed and the same calls
// give the same run, to the byte.
//
//   World world;
//   Member& aki = world.join({.room = "plaza", .name = "Aki"});
//   aki.line().rebind();
//   world.relay.restart();
//   world.run_for(5s);
#pragma once

#include "tests/sim/member.hpp"
#include "tests/sim/plain_member.hpp"
#include "tests/sim/puppet.hpp"
#include "tests/sim/relay.hpp"

namespace hiroba::sim {

class World {
 public:
  explicit World(RelayOptions options = {}, std::uint64_t seed = 1, Time start = Time(1h));
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World();

  Timeline timeline;
  Dice dice;
  Network network;
  Relay relay;
  Conditions conditions;  // For the lines of members added from now on.

  Time now() const { return timeline.now(); }
  void run_for(Duration span);
  // False if `limit` passed first.
  bool run_until(const std::function<bool()>& done, Duration limit = 15s);

  // Not yet connected. Members last as long as the world.
  Member& add_member(const MemberOptions& options = {});
  // These connect, by default to this relay, and run until the member is in or has been refused.
  Member& join(JoinOptions join = {}, const MemberOptions& options = {});
  Member& join(Member& member, JoinOptions join);

  PlainMember& add_plain(std::optional<IpAddress> address = {});
  // Sends one entry, and runs for as long as an answer and the roster take.
  PlainMember& enter_plain(RoomTag room = {}, std::optional<std::uint8_t> kind = {},
                           std::string_view avatar = {});

  // Runs until it has its welcome. It has sent no packet, and so holds only a reservation.
  Puppet& add_puppet(wire::JoinRequest request = {}, std::optional<IpAddress> address = {});

  // Runs until a request has its result, as in
  //   world.result_of([&](OnResult done) { aki.chat("hello", done); })
  Result result_of(const std::function<void(OnResult)>& request);

  // Hands the relay these bytes at once, as from any address. The taps see any answer.
  void inject(const Endpoint& from, Bytes datagram);

 private:
  Line& add_line(std::optional<IpAddress> address);

  std::uint32_t lines_ = 0;
  std::deque<Member> members_;
  std::deque<PlainMember> plain_members_;
  std::deque<Puppet> puppets_;
};

}  // namespace hiroba::sim
