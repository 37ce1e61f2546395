#include "tests/sim/plain_member.hpp"

namespace hiroba::sim {

PlainMember::PlainMember(Line& line) : line_(line) {
  line.open({}, 0);
  line.on_arrival = [this] {
    while (const auto datagram = line_.receive({})) handle(*datagram);
  };
}

void PlainMember::enter(RoomTag wanted, std::optional<std::uint8_t> kind, std::string_view avatar) {
  answered = false;
  if (!avatar.empty()) kind = kind.value_or(0);
  send({.header = {wire::Flag::entry, seat, wanted}, .kind = kind, .text = avatar});
}

void PlainMember::stand_at(Vec3 position) {
  send({{wire::Flag::position, seat, room}, wire::to_plain_position({.position = position})});
}

void PlainMember::chat(std::string_view text) {
  send({.header = {wire::Flag::chat, seat, room}, .message_id = ++last_message_id_, .text = text});
}

void PlainMember::send(wire::Flag flag, std::string_view text) {
  send({.header = {flag, seat, room}, .text = text});
}

void PlainMember::send(const wire::PlainFrame& frame) {
  std::array<std::uint8_t, 2 * wire::kMaxDatagramSize> buffer;
  wire::Writer out(buffer);
  wire::write_plain_frame(out, frame);
  line_.send(out.written());
}

void PlainMember::handle(Bytes datagram) {
  wire::Reader in(datagram);
  Frame frame{wire::Header::unpack(in.fixed<std::uint16_t>())};
  const wire::Header& header = frame.header;
  if (header.flag == wire::Flag::position) {
    positions[header.seat] = wire::from_plain_position(in.fixed<wire::PlainPosition>()).position;
    ++position_frames;
    return;
  }
  if (header.flag == wire::Flag::entry && in.empty() && !answered) {
    answered = true;
    seat = header.seat;
    room = header.room;
  }
  if (header.flag == wire::Flag::exit) positions.erase(header.seat);
  if (header.flag == wire::Flag::chat) frame.message_id = in.fixed<std::uint32_t>();
  frame.text = wire::as_text(in.rest());
  frames.push_back(std::move(frame));
}

std::vector<std::string> PlainMember::texts(wire::Flag flag) const {
  std::vector<std::string> found;
  for (const Frame& frame : frames) {
    if (frame.header.flag == flag) found.push_back(frame.text);
  }
  return found;
}

}  // namespace hiroba::sim
