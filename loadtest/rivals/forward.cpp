// The obvious relay: each frame goes on to each other member as it arrives. It batches its system
// calls, and takes the header's word for who is speaking.

#include <string>

#include "loadtest/rivals/datagrams.hpp"
#include "loadtest/rivals/rivals.hpp"
#include "protocol/plain.hpp"

namespace hiroba::rivals {
namespace {

struct ForwardSeat {
  sockaddr_in address{};
  std::string avatar;
};
using ForwardRoom = std::vector<ForwardSeat>;

void send_frame(Outgoing& out, sockaddr_in& to, const wire::PlainFrame& frame) {
  std::array<std::uint8_t, wire::kMaxDatagramSize> buffer;
  wire::Writer writer(buffer);
  wire::write_plain_frame(writer, frame);
  out.add(to, writer.written());
  out.flush();
}

void enter(Outgoing& out, ForwardRoom& room, RoomTag tag, const sockaddr_in& from, Bytes entry) {
  using wire::Flag;
  const auto known = [&](const ForwardSeat& seat) {
    return seat.address.sin_port == from.sin_port;
  };
  if (std::ranges::any_of(room, known)) return;
  out.flush();  // The room is about to move in memory.
  const auto frame = std::get<wire::PlainFrame>(wire::parse_plain_frame(entry));
  ForwardSeat& own = room.emplace_back(ForwardSeat{from, std::string(frame.text)});
  const auto seat = SeatId(room.size());
  send_frame(out, own.address, {{Flag::entry, seat, tag}});
  for (std::size_t other = 0; other + 1 < room.size(); ++other) {
    send_frame(out, own.address,
               {.header = {Flag::avatar, SeatId(other + 1), tag}, .text = room[other].avatar});
    send_frame(out, room[other].address, {.header = {Flag::entry, seat, tag}, .text = own.avatar});
  }
}

}  // namespace

void serve_forward() {
  const int socket = listen_on_loopback();
  std::array<ForwardRoom, kMaxRoomTag + 1> rooms;
  Incoming in;
  Outgoing out(socket);
  for (;;) {
    const unsigned count = in.receive(socket, MSG_WAITFORONE);
    for (unsigned i = 0; i < count; ++i) {
      const wire::Header header = wire::parse_header(in.bytes(i)).value();
      ForwardRoom& room = rooms[raw(header.room)];
      if (header.flag == wire::Flag::entry) {
        enter(out, room, header.room, in.sender(i), in.bytes(i));
        continue;
      }
      for (std::size_t seat = 1; seat <= room.size(); ++seat) {
        if (seat != raw(header.seat)) out.add(room[seat - 1].address, in.bytes(i));
      }
    }
    out.flush();
  }
}

}  // namespace hiroba::rivals
