#include "server/http/target.hpp"

#include <doctest/doctest.h>

namespace hiroba::http {
namespace {

using Segments = std::vector<std::string>;

TEST_CASE("a path is split before it is decoded, and only a query's plus is a space") {
  const auto target = Target::parse("/a%2Fb/c+d/%e5%BA%83?x=1+2%2B&&flag");
  REQUIRE(target);
  CHECK(target->segments == Segments{"a/b", "c+d", "広"});
  CHECK(target->query == decltype(target->query){{"x", "1 2+"}, {"flag", ""}});
}

TEST_CASE("the names that clients resolve away have another spelling") {
  CHECK(Target::parse("/=./=../%3D../=...")->segments == Segments{".", "..", "=..", "=..."});
}

TEST_CASE("a target with a bad escape or a repeated parameter is refused") {
  for (const char* text : {"", "*", "/%", "/%4", "/%4g", "/%-1", "/%+1", "/?a=%", "/?a=1&a=2"}) {
    CAPTURE(text);
    CHECK_FALSE(Target::parse(text));
  }
}

TEST_CASE("a pattern matches whole paths, and its braces take one segment that is not empty") {
  CHECK(match("/rooms/{room}/x", {"rooms", "a/b", "x"}) == "a/b");
  CHECK(match("/", {""}) == "");
  CHECK_FALSE(match("/rooms/{room}", {"rooms", ""}));
  CHECK_FALSE(match("/rooms/{room}", {"rooms", "a", "x"}));
  CHECK_FALSE(match("/rooms", {"room"}));
}

}  // namespace
}  // namespace hiroba::http
