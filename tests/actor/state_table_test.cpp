#include "server/actor/state_table.hpp"

#include <doctest/doctest.h>

namespace hiroba::actor {
namespace {

enum : StateId { kShut, kOpen, kBroken };
enum { kPushed, kLocked, kRaining };

StateTable door_table() {
  return {
      .states = {"shut", "open", "broken"},
      .rules = {{.from = bits(kShut), .to = kOpen, .when = bits(kPushed), .unless = bits(kLocked)},
                {.from = bits(kShut, kBroken), .to = kBroken, .when = bits(kPushed)},
                {.from = bits(kOpen, kBroken), .to = kShut}},
      .triggers = bits(kPushed)};
}

TEST_CASE("the first rule that applies is taken, and unrelated conditions do not matter") {
  const StateTable table = door_table();
  CHECK(table.next(kShut, bits(kPushed, kRaining)) == kOpen);
  CHECK(table.next(kShut, bits(kPushed, kLocked)) == kBroken);
  CHECK_FALSE(table.next(kShut, bits(kLocked)));
}

TEST_CASE("a rule whose target is the current state is passed over") {
  CHECK(door_table().next(kBroken, bits(kPushed)) == kShut);
}

TEST_CASE("a machine starts its first state, and makes at most one transition a tick") {
  const StateTable table = door_table();
  StateMachine door(table);
  door.set(bits(kPushed, kRaining));

  const auto first = door.tick();
  CHECK(first.on_first_start == kShut);
  CHECK(first.on_end == kShut);
  CHECK(first.on_start == kOpen);
  CHECK(first.update == kOpen);
  CHECK(door.conditions() == bits(kRaining));

  const auto second = door.tick();
  CHECK_FALSE(second.on_first_start);
  CHECK(second.on_start == kShut);
  CHECK(door.ticks_in_state() == 0);

  CHECK_FALSE(door.tick().on_start);
  CHECK(door.ticks_in_state() == 1);
}

TEST_CASE("the last of 64 states and conditions works like the first") {
  const StateTable table{.states = std::vector<std::string>(64),
                         .rules = {{.from = bits(0), .to = 63, .when = bits(63)}}};
  CHECK(table.next(0, bits(63)) == 63);
  CHECK_FALSE(table.next(0, bits(31)));
}

TEST_CASE("checking a table finds useless rules and the states that only they lead to") {
  StateTable table = door_table();
  CHECK(table.check().empty());

  table.rules[0].unless = 0;
  table.rules.push_back(
      {.from = bits(kOpen), .to = kBroken, .when = bits(kLocked), .unless = bits(kLocked)});
  CHECK(table.check() == std::vector<std::string>{"rule 2 is shadowed by rule 1",
                                                  "rule 4 can never apply",
                                                  "state 'broken' is unreachable"});
}

}  // namespace
}  // namespace hiroba::actor
