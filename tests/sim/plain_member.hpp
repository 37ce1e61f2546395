// A client of plain frames, as simple as a first-year student's. It sends only what it is told to.
#pragma once

#include "protocol/plain.hpp"
#include "tests/sim/network.hpp"

namespace hiroba::sim {

// A frame from the relay.
struct Frame {
  wire::Header header;
  std::string text;  // Whatever follows the header and a chat's message id.
  std::uint32_t message_id = 0;
};

class PlainMember {
 public:
  explicit PlainMember(Line& line);
  PlainMember(const PlainMember&) = delete;
  PlainMember& operator=(const PlainMember&) = delete;

  Line& line() { return line_; }

  // The ids on its frames. An entry's answer sets them, and so may a test, to walk in.
  SeatId seat{};
  RoomTag room{};
  bool answered = false;  // Since the last enter().

  void enter(RoomTag wanted = {}, std::optional<std::uint8_t> kind = {},
             std::string_view avatar = {});
  void stand_at(Vec3 position);
  void chat(std::string_view text);
  void exit() { send(wire::Flag::exit); }
  // A name, an avatar or a reaction.
  void send(wire::Flag flag, std::string_view text = {});

  std::vector<Frame> frames;  // All but positions, in order.
  std::vector<std::string> texts(wire::Flag flag) const;
  std::map<SeatId, Vec3> positions;  // The newest of each seat that has not exited.
  std::size_t position_frames = 0;

 private:
  void send(const wire::PlainFrame& frame);
  void handle(Bytes datagram);

  Line& line_;
  std::uint32_t last_message_id_ = 0;
};

}  // namespace hiroba::sim
