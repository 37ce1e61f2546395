#include "tests/sim/printing.hpp"

namespace hiroba::sim {

TEST_CASE("sealed members, a plain member and a puppet meet in one room") {
  World world;
  Member& aki = world.join({.room = "7", .name = "Aki"});
  Member& ben = world.join({.room = "7", .name = "Ben"}, {.frame = {}});
  PlainMember& cho = world.enter_plain(RoomTag{7});
  Puppet& dan = world.add_puppet({.room = "7"});
  REQUIRE(aki.joined());
  REQUIRE(ben.joined());
  REQUIRE(cho.answered);
  REQUIRE(dan.admitted);
  dan.request(wire::request::Profile{.name = "Dan"});
  dan.keep_sending(30ms);

  aki.stand_at({1, 2, 3});
  CHECK(world.result_of([&](OnResult done) { aki.chat("hello", std::move(done)); }).status ==
        Status::ok);
  world.run_for(200ms);

  CHECK(ben.position_of(aki.id()) == Vec3{1, 2, 3});
  CHECK(cho.positions.at(SeatId{1}) == Vec3{1, 2, 3});
  CHECK(ben.chat_texts() == Texts{"hello"});
  CHECK(cho.texts(wire::Flag::chat) == Texts{"hello"});
  CHECK(all_of<wire::event::Chat>(dan.events).size() == 1);
  CHECK(world.relay.room("7")->count(EntityType::member) == 4);
}

}  // namespace hiroba::sim
