#include "protocol/plain.hpp"

#include "hiroba/geometry.hpp"
#include "protocol/text.hpp"

namespace hiroba::wire {
namespace {

using SixFloats = std::array<float, 6>;

bool is_finite(const PlainPosition& position) {
  return std::ranges::all_of(std::bit_cast<SixFloats>(position),
                             [](float value) { return std::isfinite(value); });
}

}  // namespace

PlainPosition to_plain_position(const Pose& pose) {
  const Vec3 at = pose.position;
  const Vec3 turn = to_euler(pose.rotation);
  return std::bit_cast<PlainPosition>(SixFloats{at.x, at.y, at.z, turn.x, turn.y, turn.z});
}

Pose from_plain_position(const PlainPosition& position) {
  const auto [x, y, z, pitch, yaw, roll] = std::bit_cast<SixFloats>(position);
  return {.position = {x, y, z}, .rotation = from_euler({pitch, yaw, roll})};
}

std::variant<PlainFrame, PlainError> parse_plain_frame(Bytes datagram) {
  Reader in(datagram);
  PlainFrame frame{.header = Header::unpack(in.fixed<std::uint16_t>())};
  switch (frame.header.flag) {
    case Flag::position: frame.position = in.fixed<PlainPosition>(); break;
    case Flag::exit: break;
    case Flag::entry:
      if (!in.empty()) frame.kind = in.fixed<std::uint8_t>();
      frame.text = as_text(in.rest());
      break;
    case Flag::chat: frame.message_id = in.fixed<std::uint32_t>(); [[fallthrough]];
    case Flag::avatar:
    case Flag::reaction:
    case Flag::name: frame.text = as_text(in.rest()); break;
    default: return PlainError::unknown_flag;
  }
  if (!in.ok()) return PlainError::too_short;
  if (!in.empty()) return PlainError::too_long;
  if (!is_finite(frame.position)) return PlainError::not_finite;
  if (!is_utf8(frame.text)) return PlainError::not_utf8;
  return frame;
}

void write_plain_frame(Writer& out, const PlainFrame& frame) {
  out.fixed(frame.header.pack());
  if (frame.header.flag == Flag::position) out.put(frame.position);
  if (frame.header.flag == Flag::chat) out.fixed(frame.message_id);
  if (frame.kind) out.fixed(*frame.kind);
  out.put(as_bytes(frame.text));
}

}  // namespace hiroba::wire
