#include "loadtest/bots/report.hpp"

#include <doctest/doctest.h>

namespace hiroba::bots {
namespace {

using namespace std::chrono_literals;

struct GoodRun {
  Report report{.plan = {.target = "relay.test", .members = 2, .min_delivery = 99.9},
                .measured = 10s,
                .period = 20ms,
                .joined = 2,
                .poses = {.sent = 1000, .due = 1000, .received = 999, .latency = {999, 3ms}}};
};

}  // namespace

TEST_CASE_FIXTURE(GoodRun, "a run that just meets its threshold passes") {
  CHECK(report.failures().empty());
  CHECK(report.bottlenecks().empty());
  CHECK(report.offered_percent() == 100);
}

TEST_CASE_FIXTURE(GoodRun, "each way to fail is named in the table and the JSON") {
  SUBCASE("too little delivered") { report.poses.received = 998; }
  SUBCASE("nothing due") { report.poses = {}; }
  SUBCASE("a bot that never joined") { report.joined = 1; }
  SUBCASE("a bot that never came back") { report.absent = 1; }
  SUBCASE("the wrong room") { report.wrong_room = 1; }
  SUBCASE("corruption") { report.corrupt = 1; }
  SUBCASE("a wrong answer") { report.state_faults = 1; }
  SUBCASE("copies that differ") { report.diverged_rooms = 1; }
  SUBCASE("too little load") {
    report.plan.min_offered = 99;
    report.measured = 11s;
  }
  SUBCASE("too much delay") {
    report.plan.max_latency_ms = 15;
    report.poses.latency.p99 = 16ms;
  }
  SUBCASE("a slow rejoin") {
    report.plan.max_rejoin = 5s;
    report.rejoin_time.max = 6s;
  }
  REQUIRE(report.failures().size() == 1);
  CHECK(to_table(report).find(report.failures()[0]) != std::string::npos);
  CHECK(to_json(report).find("\"passed\": false") != std::string::npos);
}

TEST_CASE_FIXTURE(GoodRun, "bots that could not keep up say so") {
  SUBCASE("a full core") { report.cpu = 9.5s; }
  SUBCASE("lateness") { report.lateness.p99 = 10ms; }
  SUBCASE("missed turns") { report.missed_turns = 50; }
  SUBCASE("full sockets") { report.socket_drops = 1; }
  CHECK(to_table(report).find("the bots were a bottleneck") != std::string::npos);
}

TEST_CASE_FIXTURE(GoodRun, "one loss in millions is not shown as none") {
  report.poses = {.due = 10'000'000, .received = 9'999'999};
  CHECK(to_table(report).find("99.999%") != std::string::npos);
}

TEST_CASE("a plan has no target until it is given one") {
  CHECK(find_fault({}).value().starts_with("TARGET"));
  CHECK(!find_fault({.target = "relay.test:5000"}));
}

}  // namespace hiroba::bots
