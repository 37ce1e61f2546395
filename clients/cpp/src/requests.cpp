#include "clients/cpp/src/requests.hpp"

namespace hiroba::client {
namespace {

void complete(const Requests::Completion& done, const Result& result) {
  if (const auto* on_result = std::get_if<OnResult>(&done)) {
    (*on_result)(result);
  } else {
    std::get<OnRooms>(done)({.status = result.status});
  }
}

}  // namespace

bool Requests::is_wanted(const Completion& done) {
  return std::visit([](const auto& function) { return function != nullptr; }, done);
}

bool Requests::finish(Completion done, Status status) {
  if (is_wanted(done)) settled_.emplace_back(std::move(done), status);
  return status == Status::ok;
}

void Requests::hand_over(wire::StreamSender& stream) {
  if (!ready_for(stream)) return;
  stream.append(Bytes(waiting_));
  waiting_.clear();
  last_sent_id_ = last_id_;
}

void Requests::handle(const wire::event::Result& result) {
  const auto entry = unanswered_.extract(result.request);
  if (entry) complete(entry.mapped(), {result.status, result.value});
}

void Requests::handle(const wire::event::Rooms& rooms) {
  const auto entry = unanswered_.extract(rooms.request);
  if (!entry) return;
  const auto* on_rooms = std::get_if<OnRooms>(&entry.mapped());
  if (on_rooms == nullptr) return complete(entry.mapped(), {.status = Status::uncertain});
  RoomPage page{.more = rooms.more};
  for (const wire::event::ListedRoom& room : rooms.rooms) {
    page.rooms.push_back(
        {std::string(room.name), std::string(room.kind), room.members, room.capacity});
  }
  (*on_rooms)(page);
}

void Requests::abandon() {
  for (auto& [id, done] : unanswered_) {
    finish(std::move(done), id <= last_sent_id_ ? Status::uncertain : Status::failed);
  }
  unanswered_.clear();
  waiting_.clear();
}

// Only those there at the start: a completion that tries again may be refused again.
void Requests::report() {
  for (std::size_t left = settled_.size(); left > 0; --left) {
    const auto [done, status] = std::move(settled_.front());
    settled_.pop_front();
    complete(done, {.status = status});
  }
}

}  // namespace hiroba::client
