// Plain frames: a header and a payload, one to a datagram.
//
//   position                 header | x y z f32 | Euler x y z f32
//   entry                    header | kind u8 | model id          (from a client; both optional)
//   exit                     header
//   chat                     header | message id u32 | text
//   avatar, reaction, name   header | text
#pragma once

#include <variant>

#include "protocol/header.hpp"

namespace hiroba::wire {

inline constexpr std::size_t kPositionFrameSize = 26;

// A position frame's payload, kept as bytes so that it is relayed bit for bit.
using PlainPosition = std::array<std::uint8_t, kPositionFrameSize - kHeaderSize>;

PlainPosition to_plain_position(const Pose& pose);
Pose from_plain_position(const PlainPosition& position);

// A frame as a client sends it. Only the fields that its flag has are set.
struct PlainFrame {
  Header header;
  PlainPosition position{};
  std::optional<std::uint8_t> kind;
  std::uint32_t message_id = 0;
  std::string_view text;
};

enum class PlainError { unknown_flag, too_short, too_long, not_finite, not_utf8 };

// The frame's text points into `datagram`.
std::variant<PlainFrame, PlainError> parse_plain_frame(Bytes datagram);

void write_plain_frame(Writer& out, const PlainFrame& frame);

}  // namespace hiroba::wire
