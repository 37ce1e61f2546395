// Sessions across what the network and the relay's host do to them.

#include "tests/sim/crowd.hpp"

namespace hiroba::sim {

TEST_CASE_FIXTURE(AuditedWorld, "through 20% loss, every event arrives once and in order") {
  conditions = {.latency = 30ms, .jitter = 60ms, .loss = 0.2, .duplication = 0.1};
  const auto crowd = gather(4);
  Texts said;
  for (Member* member : crowd) keep_walking(*member);
  for (std::size_t line = 0; line < 100; ++line) {
    said.push_back(std::to_string(line) + std::string(line % 50 == 0 ? 16'000 : 20, 'x'));
    for (Member* member : crowd) member->send_message(0, wire::as_bytes(said.back()));
    run_for(100ms);
  }

  SUBCASE("while the loss lasts") {
    run_for(10s);
    for (const Member* sender : crowd) {
      for (const Member* listener : crowd) {
        if (listener != sender) CHECK(texts_from(listener->messages, sender->id()) == said);
      }
    }
  }

  SUBCASE("and poses converge within a second of healing") {
    for (Member* member : crowd) {
      member->on_frame = nullptr;
      member->line().cut();
      member->stand_at({1, 2, 3});
    }
    run_for(3s);
    for (Member* member : crowd) {
      member->line().heal();
      member->line().set({.latency = 30ms});
    }
    run_for(1s);
    for (const Member* mover : crowd) {
      for (const Member* viewer : crowd) CHECK(viewer->position_of(mover->id()) == Vec3{1, 2, 3});
    }
  }
  for (const Member* member : crowd) CHECK(member->endings.empty());
}

TEST_CASE_FIXTURE(AuditedWorld, "an idle member hears again within half a second of a partition") {
  const auto crowd = gather(2);
  Member& aki = *crowd[0];
  Member& ben = *crowd[1];
  for (Duration length = 2s; length < 3s; length += 130ms) {
    const Vec3 place{static_cast<float>(length / 1ms), 0, 0};
    aki.line().cut();
    ben.stand_at(place);
    run_for(length);
    aki.line().heal();
    CHECK(run_until([&] { return aki.position_of(ben.id()) == place; }, 500ms));
  }
}

TEST_CASE_FIXTURE(AuditedWorld, "a member whose address changes keeps its seat and every event") {
  const auto crowd = gather(2);
  Member& aki = *crowd[0];
  Member& ben = *crowd[1];
  const desk::MemberView before = relay.desk().find_member(aki.identity()).value();
  Texts said;
  for (int line = 0; line < 60; ++line) {
    if (line == 10) aki.line().rebind();
    if (line == 30) aki.line().move_to(ip("2001:db8::1"));
    said.push_back(std::to_string(line));
    aki.chat(said.back());
    ben.chat(said.back());
    run_for(50ms);
  }
  run_for(1s);

  CHECK(aki.chat_texts() == said);
  CHECK(ben.chat_texts() == said);
  CHECK(ben.despawns.empty());
  CHECK(relay.counters.address_changes == 2);
  const desk::MemberView after = relay.desk().find_member(aki.identity()).value();
  CHECK(after.id == before.id);
  CHECK(after.address == aki.line().endpoint());
}

TEST_CASE_FIXTURE(AuditedWorld,
                  "a packet raced in from another address does not take the session") {
  const auto crowd = gather(2);
  Member& aki = *crowd[0];
  keep_walking(aki);
  keep_walking(*crowd[1]);
  const Endpoint elsewhere{ip("203.0.113.9"), 9};
  network.taps.emplace_back([&](const Datagram& datagram) {
    if (datagram.direction != Direction::to_relay || datagram.peer != aki.line().endpoint()) return;
    auditor.session_of(datagram.bytes)->sources.insert(elsewhere);
    timeline.after(1ms, [&, bytes = datagram.bytes] { inject(elsewhere, bytes); });
  });
  const PoseMeter meter(aki);
  run_for(3s);

  CHECK(relay.counters.address_changes == 0);
  CHECK(meter.fewest() >= 85);
}

TEST_CASE_FIXTURE(AuditedWorld, "after a restart, everyone is back in its room within 5 s") {
  const auto crowd = gather(100, {});
  Texts rooms;
  for (const Member* member : crowd) rooms.push_back(member->room().name);
  run_for(1s);

  relay.restart();
  run_for(5s);

  CHECK(relay.gauges().members[Dialect::sealed] == crowd.size());
  for (std::size_t i = 0; i < crowd.size(); ++i) {
    CHECK(crowd[i]->joined());
    CHECK(crowd[i]->room().name == rooms[i]);
    CHECK(crowd[i]->endings.at(0).reason == Reason::restarted);
  }
}

TEST_CASE_FIXTURE(AuditedWorld, "members wait out a drain, and come back to the next process") {
  const auto crowd = gather(3);
  relay.desk().drain(2s);
  REQUIRE(run_until([&] { return relay.desk().load().rooms == 0; }, 3s));
  run_for(1s);
  relay.restart();
  run_for(5s);
  for (const Member* member : crowd) {
    CHECK(member->endings.at(0).reason == Reason::shutdown);
    CHECK(member->room().entities.size() == 3);
  }
}

TEST_CASE_FIXTURE(AuditedWorld, "stale connection tracking cannot keep a member out") {
  Member& aki = *gather(1).front();
  network.lose_if = [stale = aki.line().endpoint()](const Datagram& datagram) {
    return datagram.peer == stale;
  };
  relay.restart();
  run_for(3s);
  CHECK(aki.joined());
  CHECK(relay.gauges().members[Dialect::sealed] == 1);
}

TEST_CASE_FIXTURE(AuditedWorld, "a member's own ghost does not keep it out of a full room") {
  relay.reload([](Settings& settings) { settings.rooms["lobby"].capacity = 2; });
  const JoinOptions phone{.device_secret = wire::Key{1}, .room = "plaza"};
  Member& ghost = join(phone);
  const Member& ben = join({.room = "plaza"});
  ghost.frozen = true;

  const Member& aki = join(phone);
  run_for(200ms);

  CHECK(aki.joined());
  CHECK(ben.despawns == std::vector{std::pair(ghost.id(), Reason::replaced)});
  CHECK(ben.find(aki.id()) != nullptr);
}

TEST_CASE_FIXTURE(AuditedWorld, "a phone whose socket died in the background misses nothing") {
  const auto crowd = gather(2);
  Member& aki = *crowd[0];
  aki.pause();
  aki.frozen = true;
  aki.line().break_socket();
  crowd[1]->chat("are you there?");
  run_for(55s);

  aki.frozen = false;
  aki.resume();
  run_for(1s);

  CHECK(aki.chat_texts() == Texts{"are you there?"});
  CHECK(aki.endings.empty());
  CHECK(crowd[1]->despawns.empty());
}

TEST_CASE_FIXTURE(AuditedWorld, "a path that loses datagrams past 900 bytes carries 16 KiB") {
  conditions.largest_datagram = 900;
  Member& aki = join({}, {.client = {.datagram_size = 900}});
  const Member& ben = join({}, {.client = {.datagram_size = 900}});
  const std::string large(16'384, 'x');
  aki.send_message(0, wire::as_bytes(large));
  run_for(2s);
  CHECK(texts_from(ben.messages, aki.id()) == Texts{large});
}

TEST_CASE_FIXTURE(AuditedWorld,
                  "a relay with two addresses answers each member from the one asked") {
  Member& aki = add_member();
  PlainMember& ben = add_plain();
  aki.line().relay_address = ip("192.0.2.1");
  ben.line().relay_address = ip("192.0.2.2");
  REQUIRE(join(aki, {.room = "1"}).joined());
  ben.enter(RoomTag{1});
  aki.line().rebind();
  aki.stand_at({1, 2, 3});
  run_for(1s);
  ben.chat("hello");
  run_for(1s);
  CHECK(ben.positions.at(SeatId{1}) == Vec3{1, 2, 3});
  CHECK(aki.chat_texts() == Texts{"hello"});
}

TEST_CASE_FIXTURE(AuditedWorld,
                  "a late pose neither brings a member back nor moves its successor") {
  const auto crowd = gather(2);
  Member& aki = *crowd[0];
  Member& ben = *crowd[1];
  run_for(1s);
  // Each datagram with a pose is held back, in both directions.
  std::vector<Datagram> held;
  bool hold_up = false;
  network.lose_if = [&](const Datagram& datagram) {
    const bool hold = datagram.direction == (hold_up ? Direction::to_relay : Direction::from_relay);
    if (hold) held.push_back(datagram);
    return hold;
  };
  aki.stand_at({1, 1, 1});
  run_for(100ms);
  hold_up = true;
  aki.stand_at({2, 2, 2});
  run_for(100ms);
  network.lose_if = nullptr;
  aki.disconnect();
  const Member& cho = join({.room = "plaza"});
  run_for(200ms);
  const std::uint64_t rejected = ben.stats().datagrams_rejected;

  for (const Datagram& datagram : held) network.inject(datagram);
  run_for(200ms);

  CHECK(ben.stats().datagrams_rejected == rejected);
  CHECK(ben.room().entities.size() == 2);
  CHECK(ben.position_of(cho.id()) == std::nullopt);
  CHECK(relay.gauges().members[Dialect::sealed] == 2);
}

TEST_CASE_FIXTURE(AuditedWorld, "the next holder of a seat inherits nothing of the last") {
  relay.reload([](Settings& settings) { settings.rooms["lobby"].capacity = 2; });
  const auto crowd = gather(2);
  Member& aki = *crowd[0];
  const Member& ben = *crowd[1];
  keep_walking(aki);
  aki.set_property(aki.id(), "hat", "red");
  run_for(10s);
  aki.block(ben.identity());
  for (int line = 0; line < 400; ++line) aki.react("spent");
  run_for(300ms);
  aki.disconnect();
  run_for(100ms);

  Member& cho = join({.room = "plaza"});
  cho.stand_at({1, 2, 3});
  for (int line = 0; line < 150; ++line) cho.react("fresh");
  run_for(300ms);

  CHECK(ben.position_of(cho.id()) == Vec3{1, 2, 3});
  CHECK(ben.property(cho.id(), "hat") == nullptr);
  CHECK(texts_from(ben.reactions, cho.id()).size() == 150);
}

TEST_CASE_FIXTURE(AuditedWorld, "an object whose Place is refused is where its owner last put it") {
  const auto crowd = gather(2);
  Member& aki = *crowd[0];
  const EntityId ball{
      result_of([&](OnResult done) { aki.spawn_object({"ball"}, std::move(done)); }).value};

  const Result placed = result_of([&](OnResult done) {
    aki.set_object_pose(ball, {{1, 2, 3}}, aki.clock());
    aki.attach(ball, EntityId{99}, 0, {}, std::move(done));
    aki.set_object_pose(ball, {{0, 1, 0}}, aki.clock());  // Relative to the parent that it expects.
  });
  run_for(500ms);

  CHECK(placed.status == Status::not_found);
  for (const Member* member : crowd) CHECK(member->position_of(ball) == Vec3{1, 2, 3});
}

}  // namespace hiroba::sim
