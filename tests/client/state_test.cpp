#include <doctest/doctest.h>

#include "hiroba/geometry.hpp"
#include "tests/client/scripted_relay.hpp"

namespace hiroba::client_test {

namespace event = wire::event;

constexpr EntityId kFriend{8};
constexpr EntityId kMug{9};

TEST_CASE_FIXTURE(Stage, "each request hears its outcome once") {
  std::vector<Status> outcomes;
  const OnResult note = [&](const Result& result) { outcomes.push_back(result.status); };
  CHECK(!client.chat("before connecting", note));
  join();
  CHECK(!client.whisper(kFriend, "to nobody", note));
  CHECK(!client.send_message(0, std::vector<std::uint8_t>(16385), {}, note));
  CHECK(client.compare_and_set(EntityId::none, "door", 3, "open", note));
  CHECK(client.chat("never answered", note));
  run(100ms);
  const auto write = all_of<wire::request::SetProperty>(relay.requests).at(0);
  CHECK(write.expect == 3);
  relay.tell(event::Result{write.id, Status::conflict}, event::Result{write.id, Status::ok});
  relay.send_packet(wire::part::Close{Reason::shutdown});
  CHECK(client.chat("never sent", note));
  run(1s);

  CHECK(outcomes == std::vector{Status::failed, Status::not_found, Status::limit, Status::conflict,
                                Status::uncertain, Status::failed});
  CHECK(client.state() == ClientState::joined);
  CHECK(all_of<wire::request::Chat>(relay.requests).size() == 1);
}

TEST_CASE_FIXTURE(Stage, "requests that pile up behind a dead link are refused at a bound") {
  join();
  relay.deaf = true;
  const std::vector<std::uint8_t> payload(16384);
  std::size_t taken = 0;
  for (; taken < 100 && client.send_message(0, payload); ++taken) run(10ms);
  CHECK(taken < 20);
  relay.deaf = false;
  run(6s);
  CHECK(all_of<wire::request::Message>(relay.requests).size() == taken);
  CHECK(client.stats().backlog_bytes == 0);
}

TEST_CASE_FIXTURE(Stage, "only a profile that the relay took goes into the next session") {
  join({.name = "first"});
  client.set_profile("second", "");
  client.set_profile("too long", "");
  run(100ms);
  const auto profiles = all_of<wire::request::Profile>(relay.requests);
  relay.tell(event::Result{profiles.at(1).id, Status::ok},
             event::Result{profiles.at(2).id, Status::limit});
  run(100ms);
  CHECK(client.find(kSelf)->name == "second");
  relay.restart();
  run(3s);
  CHECK(all_of<wire::request::Profile>(relay.requests).at(3).name == "second");
}

TEST_CASE_FIXTURE(Stage, "the copy of the room follows the events, and empties with the session") {
  int entities = 0;
  client.callbacks().on_spawn = [&](const Entity& /*entity*/) { ++entities; };
  client.callbacks().on_despawn = [&](const Entity& /*entity*/, Reason /*reason*/) { --entities; };
  join();
  relay.tell(event::Spawn{.entity = kFriend, .slot = 1, .key = "user:mei"},
             event::Property{kFriend, "team", 4, kFriend, "red"},
             event::Property{EntityId::none, "door", 5, kFriend, "open"},
             event::Property{EntityId::none, "light", 6, kFriend, "on"},
             event::Property{EntityId::none, "light", 7, kFriend, std::nullopt},
             event::Profile{kFriend, "Mei", "cat"});
  run(10ms);
  CHECK(entities == 2);
  CHECK(client.find(EntityType::member, "user:mei")->avatar == "cat");
  CHECK(client.property(kFriend, "team")->value == "red");
  CHECK(*client.property(EntityId::none, "door") == Property{"open", 5, kFriend});
  CHECK(client.property(EntityId::none, "light") == nullptr);

  client.disconnect();
  CHECK(all_of<wire::part::Close>(relay.parts).at(0).reason == Reason::left);
  run(10ms);
  CHECK(entities == 0);
  CHECK(client.room().properties.empty());
}

TEST_CASE_FIXTURE(Stage, "a pose moves only its slot's present holder, and only forwards") {
  std::vector<float> seen;
  client.callbacks().on_pose = [&](const PoseUpdate& update) {
    seen.push_back(update.pose.position.x);
  };
  std::uint32_t slot = 1;
  SUBCASE("in a low slot") {}
  SUBCASE("in a very high one") { slot = 4'000'000'000; }
  join();
  relay.send_pose(9, slot, {{1}});  // Nobody's yet.
  relay.tell(event::Spawn{.entity = kFriend, .slot = slot, .placing = {Tick{10}}});
  relay.send_pose(10, slot, {{2}});  // No later than the Spawn.
  relay.send_pose(11, slot, {{3}});  // Overtaken.
  relay.send_pose(12, slot, {{4}});
  std::iter_swap(relay.inbox.end() - 1, relay.inbox.end() - 2);
  relay.tell(event::Despawn{kFriend});
  relay.send_pose(13, slot, {{5}});
  run(10ms);
  CHECK(seen == std::vector{4.0F});
}

TEST_CASE_FIXTURE(Stage, "a held object is drawn where its holder's hand is") {
  join();
  const wire::PoseBuffer holder(Pose{{10, 0, 0}, from_euler({0, 90, 0})});
  const wire::PoseBuffer offset(Pose{{0, 0, 1}});
  relay.tell(event::Spawn{.entity = kMug,
                          .type = EntityType::object,
                          .slot = 2,
                          .placing = {.parent = kFriend, .point = 1, .pose = offset.view()}});
  run(10ms);
  CHECK(!client.world_pose(kMug, now));
  relay.tell(event::Spawn{.entity = kFriend, .slot = 1, .placing = {.pose = holder.view()}});
  run(10ms);
  const auto hand = [](const Entity& /*parent*/, std::uint8_t point) {
    return Pose{{0, static_cast<float>(point), 0}};
  };
  CHECK(distance(client.world_pose(kMug, now, hand)->position, {11, 1, 0}) < 0.01);

  relay.tell(event::Placement{kFriend, {.parent = kMug}});
  run(10ms);
  CHECK(!client.world_pose(kMug, now));
}

TEST_CASE_FIXTURE(Stage,
                  "the newest pose goes once a tick, once more at rest, and then not at all") {
  join();
  float x = 0;
  for (int frame = 0; frame < 200; ++frame) {
    client.set_pose({{x += 0.01F}}, now);
    run(5ms);
  }
  CHECK(all_of<wire::part::OwnPose>(relay.parts).size() == doctest::Approx(30).epsilon(0.05));
  SUBCASE("if the game goes on setting it") {
    for (int frame = 0; frame < 400; ++frame) {
      client.set_pose({{x}}, now);
      run(5ms);
    }
  }
  SUBCASE("if the game stops setting it") { run(2s); }
  const auto poses = all_of<wire::part::OwnPose>(relay.parts);
  const auto at_end = [&](const auto& part) { return part.pose.position().x > x - 0.005F; };
  CHECK(std::ranges::count_if(poses, at_end) == 2);
  CHECK(poses.back().time_ms > poses.at(poses.size() - 2).time_ms);
}

TEST_CASE_FIXTURE(Stage, "a game that sets ten poses a second is not taken to stop in between") {
  join();
  for (int step = 0; step < 10; ++step) {
    client.set_pose({{static_cast<float>(step)}}, now);
    run(100ms);
  }
  CHECK(all_of<wire::part::OwnPose>(relay.parts).size() == 10);
}

TEST_CASE_FIXTURE(Stage,
                  "a resting member's pose is sent again if it is lost, and to a new session") {
  join();
  relay.deaf = true;
  client.teleport({{5}}, now);
  run(1s);
  relay.deaf = false;
  run(1s);
  CHECK(all_of<wire::part::OwnPose>(relay.parts).at(0).pose.decode().teleports == 1);
  relay.parts.clear();
  relay.restart();
  run(3s);
  CHECK(all_of<wire::part::OwnPose>(relay.parts).at(0).pose.position().x == 5);
  CHECK(client.pose(kSelf, now)->position.x == 5);
}

TEST_CASE_FIXTURE(Stage, "an object's poses wait for its Place, and stop when it is taken") {
  join();
  relay.tell(event::Spawn{.entity = kMug, .slot = 2, .placing = {.placement = 1, .owner = kSelf}});
  run(10ms);
  client.set_object_pose(kMug, {{100}}, now);  // In the world, and so not to be sent after this:
  client.attach(kMug, kSelf, 0, {});
  client.set_object_pose(kMug, {{1}}, now);
  run(500ms);
  CHECK(all_of<wire::part::ObjectPose>(relay.parts).empty());

  relay.tell(event::Placement{kMug, {.placement = 2, .owner = kSelf, .parent = kSelf}},
             event::Result{all_of<wire::request::Place>(relay.requests).at(0).id});
  run(10ms);
  const auto sent = all_of<wire::part::ObjectPose>(relay.parts).at(0);
  CHECK(sent.placement == 2);
  CHECK(sent.pose.position().x == 1);

  relay.tell(event::Placement{kMug, {.placement = 3, .owner = kFriend}});
  run(1s);
  CHECK(!client.set_object_pose(kMug, {{2}}, now));
  CHECK(all_of<wire::part::ObjectPose>(relay.parts).size() == 1);
}

TEST_CASE("more poses and data than a small datagram holds go out in several") {
  Stage stage({.datagram_size = 512});
  stage.join();
  const std::vector<std::uint8_t> bytes(255);
  for (std::uint32_t n = 10; n < 15; ++n) {
    stage.relay.tell(event::Spawn{.entity = EntityId{n}, .slot = n, .placing = {.owner = kSelf}});
  }
  stage.run(5ms);
  for (std::uint32_t n = 10; n < 15; ++n) {
    CHECK(stage.client.set_object_pose(EntityId{n}, {}, stage.now, bytes));
    CHECK(stage.client.send_data(3, bytes, {.radius = 0.0001F}));
  }
  CHECK(!stage.client.send_data(3, std::vector<std::uint8_t>(500)));
  CHECK(!stage.client.set_pose({}, stage.now, std::vector<std::uint8_t>(256)));
  stage.run(5ms);
  CHECK(all_of<wire::part::ObjectPose>(stage.relay.parts).size() == 5);
  const auto last = all_of<wire::part::SendData>(stage.relay.parts).at(4);
  CHECK(last.sequence == 4);
  CHECK(last.radius_mm == 1);
}

TEST_CASE_FIXTURE(Stage, "moving, talking and watching allocate nothing once under way") {
  join();
  relay.tell(event::Spawn{.entity = kFriend, .slot = 1});
  std::array<std::uint8_t, 60> hands{};
  std::size_t allocations = 0;
  for (std::uint64_t tick = 1; tick < 300; ++tick) {
    const Pose pose{{static_cast<float>(tick)}};
    ++hands[0];
    relay.send_pose(tick, 1, pose, hands);
    allocation_counter = tick > 30 ? &allocations : nullptr;
    client.set_pose(pose, now, hands);
    client.send_data(0, hands, {.to = std::array{kFriend}});
    client.update(now += kPeriod);
    const auto drawn = client.world_pose(kFriend, now);
    allocation_counter = nullptr;
    REQUIRE(drawn);
  }
  CHECK(allocations == 0);
  CHECK(client.find(kFriend)->opaque.at(0) == hands[0]);

  allocation_counter = &allocations;
  client.chat("the counter does see an allocation", [](const Result& /*result*/) {});
  allocation_counter = nullptr;
  CHECK(allocations > 0);
}

}  // namespace hiroba::client_test
