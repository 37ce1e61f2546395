#include "server/room/life_cycle.hpp"

namespace hiroba::room {
namespace {

constexpr actor::Priority kDrainPriority = 50;
constexpr actor::Priority kClosePriority = 100;

}  // namespace

LifeCycle::LifeCycle(Room& room, Host& host)
    : room_(room), host_(host), actor_(room.scheduler().add(std::string(kActorName))) {
  if (!room.info().kept_open) {
    main_ = room.scheduler().request(actor_, {.action = "main"}, wait_until_idle());
  }
}

void LifeCycle::set_occupied(bool occupied) {
  if (std::exchange(occupied_, occupied) == occupied) return;
  for (const actor::Ticket& ticket : {main_, drain_}) {
    if (ticket.live()) room_.scheduler().wake(ticket);
  }
}

void LifeCycle::drain(Duration grace) {
  if (drain_.live()) room_.scheduler().cancel(drain_);
  drain_ = room_.scheduler().request(actor_, {"drain", kDrainPriority}, wait_out_drain(grace));
}

void LifeCycle::close() {
  room_.scheduler().request(actor_, {"close", kClosePriority}, close_now());
}

actor::Task LifeCycle::wait_until_idle() {
  const actor::Tick patience = room_.ticks_in(room_.info().kind.empty_timeout);
  for (;;) {
    while (occupied_) co_await actor::wait_signal("the last member to leave");
    const actor::Woke woke = co_await actor::wait_signal("a member", patience);
    if (woke != actor::Woke::timeout || occupied_) continue;
    // The front desk may have given out a seat meanwhile, so the room goes on until it is closed.
    host_.on_idle();
    co_await actor::wait_signal("the front desk");
  }
}

actor::Task LifeCycle::wait_out_drain(Duration grace) {
  if (occupied_ && grace > Duration::zero()) {
    host_.on_draining(grace);
    const actor::Tick patience = room_.ticks_in(grace);
    co_await actor::wait_signal("the last member to leave", patience);
  }
  host_.on_closed(Reason::shutdown);
  room_.scheduler().halt(actor_);
}

actor::Task LifeCycle::close_now() {
  host_.on_closed(Reason::room_closed);
  room_.scheduler().halt(actor_);
  co_return;
}

}  // namespace hiroba::room
