#include <doctest/doctest.h>

#include <numbers>
#include <random>

#include "hiroba/geometry.hpp"
#include "protocol/handshake.hpp"
#include "protocol/join.hpp"
#include "protocol/plain.hpp"
#include "protocol/requests.hpp"
#include "protocol/text.hpp"
#include "protocol/url.hpp"

namespace hiroba::wire {
namespace {

using Buffer = std::vector<std::uint8_t>;

double degrees_between(Quat a, Quat b) {
  const Quat d = Quat{-a.x, -a.y, -a.z, a.w} * b;
  return 2 * std::atan2(std::hypot(d.x, d.y, d.z), std::abs(d.w)) * 180 / std::numbers::pi;
}

Quat any_rotation(std::mt19937& random) {
  std::normal_distribution<float> normal;
  return normalized({normal(random), normal(random), normal(random), normal(random)});
}

PlainError error_of(const Buffer& datagram) {
  return std::get<PlainError>(parse_plain_frame(datagram));
}

TEST_CASE("the header is the flag, the seat and the room tag, lowest bits first") {
  CHECK(Header{Flag::chat, SeatId{31}, RoomTag{127}}.pack() == 0xfff7);
  CHECK(parse_header(Buffer{0x32, 0x0a}) == Header{Flag::entry, SeatId{3}, RoomTag{5}});
  CHECK(!parse_header(Buffer{0x32}));
}

TEST_CASE("a var holds any 64-bit number and nothing more") {
  for (const std::uint64_t value : {0UL, 127UL, 128UL, 16383UL, 16384UL, 1UL << 32, ~0UL}) {
    std::array<std::uint8_t, 10> bytes{};
    Writer out(bytes);
    out.var(value);
    CHECK(out.size() == var_size(value));
    CHECK(Reader(out.written()).var() == value);
  }
  for (const Buffer& bad :
       {Buffer{0x80}, Buffer(11, 0x80), Buffer{255, 255, 255, 255, 255, 255, 255, 255, 255, 2}}) {
    Reader in(bad);
    in.var();
    CHECK(!in.ok());
  }
}

TEST_CASE("UTF-8 is checked strictly") {
  for (const char* good : {"", "plain", "広場", "🎌", "\xf4\x8f\xbf\xbf"}) CHECK(is_utf8(good));
  for (const char* bad : {"\x80", "\xc0\xaf", "\xe0\x80\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80",
                          "\xe5\xba", "\xff"}) {
    CHECK(!is_utf8(bad));
  }
  CHECK(cut_utf8("a広場", 5) == "a広");
  CHECK(is_label("広場 1/2", 64));
  for (const char* bad : {"", "a\nb", "\x7f", "\xc2\x9b", "12345"}) CHECK(!is_label(bad, 4));
}

TEST_CASE("a pose keeps its position to the millimetre and its rotation within 0.3 degrees") {
  std::mt19937 random(1);
  std::uniform_real_distribution<float> metres(-8000, 8000);
  double worst_degrees = 0;
  float worst_metres = 0;
  for (int i = 0; i < 20'000; ++i) {
    const Pose pose{{metres(random), metres(random), metres(random)}, any_rotation(random)};
    const Pose back = PoseBuffer(pose).view().decode();
    worst_degrees = std::max(worst_degrees, degrees_between(pose.rotation, back.rotation));
    worst_metres = std::max(worst_metres, std::abs(pose.position.x - back.position.x));
  }
  CHECK(worst_degrees < 0.3);
  CHECK(worst_metres < 0.001);
  CHECK(PoseBuffer(Pose{}).view().decode() == Pose{});
}

TEST_CASE("a pose clamps what it cannot hold") {
  PoseBuffer buffer({{1e30F, -1e30F, std::nanf("")}, {0, 0, 0, 0}, 9, 15}, Buffer(300, 7));
  buffer.set_age(std::chrono::hours(1));
  CHECK(buffer.view().decode() == Pose{{8388.607F, -8388.607F, 0}, {}, 9, 7});
  CHECK(buffer.view().age() == kMaxPoseAge);
  CHECK(buffer.view().opaque().size() == 255);
}

TEST_CASE("Euler angles are applied z, then x, then y, as Unity does") {
  const Vec3 forward{0, 0, 1};
  CHECK(distance(rotate(from_euler({0, 90, 0}), forward), {1, 0, 0}) < 1e-6);
  CHECK(distance(rotate(from_euler({90, 0, 0}), forward), {0, -1, 0}) < 1e-6);
  CHECK(distance(rotate(from_euler({90, 90, 90}), {1, 0, 0}), {1, 0, 0}) < 1e-6);

  std::mt19937 random(2);
  std::vector<Quat> rotations{from_euler({90, 30, 10}), from_euler({-90, 200, 45})};
  for (int i = 0; i < 1000; ++i) rotations.push_back(any_rotation(random));
  for (const Quat rotation : rotations)
    CHECK(degrees_between(rotation, from_euler(to_euler(rotation))) < 0.1);
}

TEST_CASE("each way in which a plain frame can be wrong has its own error") {
  Buffer position(26);
  CHECK(std::holds_alternative<PlainFrame>(parse_plain_frame(position)));
  CHECK(error_of(Buffer(25)) == PlainError::too_short);
  CHECK(error_of(Buffer(27)) == PlainError::too_long);
  position[24] = 0x80;
  position[25] = 0x7f;
  CHECK(error_of(position) == PlainError::not_finite);
  CHECK(error_of({7, 0, 1, 2, 3}) == PlainError::too_short);
  CHECK(error_of({3, 0, 1}) == PlainError::too_long);
  CHECK(error_of({8, 0, 0xff}) == PlainError::not_utf8);
  CHECK(error_of({5, 0}) == PlainError::unknown_flag);
}

TEST_CASE("a part may grow, and an unknown one is skipped, but one cut short is malformed") {
  const Buffer bytes = encode_part(request::Chat{5, EntityId{300}, "hi"});
  REQUIRE(bytes == Buffer{2, 6, 5, 0xac, 2, 2, 'h', 'i'});
  Buffer body(bytes.begin() + 2, bytes.end());
  int calls = 0;
  const auto count = [&](const auto&) { ++calls; };

  body.push_back(99);
  CHECK(request::dispatch({2, body}, count));
  CHECK(request::dispatch({200, body}, count));
  CHECK(!request::dispatch({2, Bytes(body).first(5)}, count));
  CHECK(calls == 1);
}

TEST_CASE("a list that claims more items than there are bytes is malformed, and allocates little") {
  request::Message message;
  CHECK(!read_body(Buffer{0, 0, 0xff, 0xff, 0xff, 0xff, 0x7f, 1}, message));
  CHECK(message.to.size() <= 2);
}

TEST_CASE("no answer to a knock is longer than the knock") {
  const Buffer knock = encode_handshake(Knock{});
  CHECK(encode_handshake(Cookie{}).size() <= knock.size());
  CHECK(parse_handshake(knock));
  CHECK(!parse_handshake(Bytes(knock).first(knock.size() - 1)));
}

TEST_CASE("the largest hello that a client can need fits a handshake datagram") {
  const JoinRequest request{.token = std::string(kMaxTokenSize, 't'),
                            .kind = std::string(32, 'k'),
                            .room = std::string(kMaxRoomNameSize, 'r'),
                            .invite = std::string(32, 'i'),
                            .mode = JoinMode::join_only};
  const Buffer noise(encode_join_request(request).size() + sizeof(Key) + kTagSize);
  CHECK(encode_handshake(Hello{.noise = noise}).size() <= kMaxHandshakeSize);
}

TEST_CASE("URLs name a host, a port and a key") {
  const std::string full = "hiroba://[::1]:7000/?key=" + to_base64url(Key{1, 2, 3});
  CHECK(to_string(parse_url(full).value()) == full);
  CHECK(to_string(parse_url("relay.example").value()) == "hiroba://relay.example:5000/");
  CHECK(parse_url("hiroba://a:1?other=x").value().port == 1);
  for (const char* bad :
       {"", "http://a", "a:0", "a:65536", "a:b", "[::1", "::1", "a/b", "a?key=short"}) {
    CAPTURE(bad);
    CHECK(!parse_url(bad));
  }
}

}  // namespace
}  // namespace hiroba::wire
