// Every counter on the wire, taken past the point where a narrower one would wrap.

#include "tests/sim/crowd.hpp"

namespace hiroba::sim {

TEST_CASE("an event still gets through after 32,768 packets without one") {
  AuditedWorld world({.settings = {.tick_rate = 60}});
  Member& aki = *world.gather(1).front();
  keep_walking(aki);
  // Each pose is answered with a Lead.
  REQUIRE(world.run_until([&] { return aki.stats().datagrams_received > 33'000; }, 20min));
  REQUIRE(aki.stats().datagrams_sent > 32'768);

  const Result result = world.result_of([&](OnResult done) { aki.chat("hi", std::move(done)); });
  CHECK(result.status == Status::ok);
  CHECK(aki.endings.empty());
}

TEST_CASE_FIXTURE(AuditedWorld,
                  "members who say nothing for ten minutes stay, and are then heard") {
  Member& aki = join({}, {.frame = {}});
  const Member& ben = join({}, {.frame = {}});
  run_for(10min);
  aki.chat("still here");
  run_for(200ms);
  CHECK(ben.chat_texts() == Texts{"still here"});
  CHECK(ben.despawns.empty());
}

TEST_CASE_FIXTURE(AuditedWorld, "the relay follows packet numbers past 16 and 31 bits") {
  const Member& ben = join();
  Puppet& aki = add_puppet();
  const wire::Admission& admission = aki.admitted->admission;
  const std::uint32_t first = [] {
    std::uint32_t number = 0;
    SUBCASE("16") { number = 0xfffd; }
    SUBCASE("31") { number = 0x7ffffffd; }
    SUBCASE("the last") { number = wire::kLastPacketNumber - 8; }
    return number;
  }();
  aki.link.emplace(admission.header, admission.session, aki.admitted->keys, first);
  aki.request(wire::request::Profile{});
  Texts said;
  for (int line = 0; line < 6; ++line) {
    aki.request(wire::request::Chat{.text = said.emplace_back(std::to_string(line))});
    aki.send();
    run_for(100ms);
  }
  CHECK(ben.chat_texts() == said);
  CHECK(aki.link->sender().backlog() == 0);
}

TEST_CASE_FIXTURE(AuditedWorld, "poses stay fresh as a member's 32-bit clock comes round") {
  Member& aki = join({}, {.clock_offset = 0x1'0000'0000ms - 1h - 2s});
  Member& ben = join();
  aki.on_frame = [&] { aki.stand_at({place_at(now()), 0, 0}); };
  run_for(1s);
  ben.callbacks().on_pose = [](const PoseUpdate& update) { CHECK(update.age < 60ms); };
  for (int step = 0; step < 20; ++step) {
    run_for(100ms);
    const float behind = place_at(now()) - ben.pose(aki.id(), ben.clock()).value().position.x;
    CHECK(behind > 0);
    CHECK(behind < 0.15);
  }
}

TEST_CASE_FIXTURE(AuditedWorld, "each teleport is a jump, as their 3-bit count comes round") {
  const auto crowd = gather(2);
  Member& aki = *crowd[0];
  Member& ben = *crowd[1];
  aki.stand_at({});
  run_for(300ms);
  ben.on_frame = [&] {
    CHECK(std::fmod(ben.pose(aki.id(), ben.clock()).value().position.x, 100.0F) == 0);
  };
  for (int jump = 1; jump <= 20; ++jump) {
    aki.teleport({{100.0F * static_cast<float>(jump), 0, 0}}, aki.clock());
    run_for(200ms);
  }
  CHECK(ben.position_of(aki.id()) == Vec3{2000, 0, 0});
}

TEST_CASE_FIXTURE(AuditedWorld, "app data is numbered without a gap as its 16 bits come round") {
  relay.reload([](Settings& settings) { settings.limits.data_bytes_per_second = 1 << 20; });
  const auto crowd = gather(2);
  std::size_t received = 0;
  std::size_t misnumbered = 0;
  crowd[1]->callbacks().on_data = [&](const AppData& data) {
    misnumbered += data.sequence != received++ % 65'536;
  };
  constexpr std::size_t kPieces = 66'000;
  for (std::size_t sent = 0; sent < kPieces; run_for(34ms)) {
    for (int burst = 0; burst < 100; ++burst, ++sent) crowd[0]->send_data(9, {});
  }
  run_for(200ms);
  CHECK(received == kPieces);
  CHECK(misnumbered == 0);
}

}  // namespace hiroba::sim
