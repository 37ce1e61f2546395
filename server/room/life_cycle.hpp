// A room's life as an actor on its own scheduler, beside the NPCs: it waits to fall empty, and a
// drain or an operator's close interrupts that as an alarm interrupts a guard.
#pragma once

#include "server/actor/task.hpp"
#include "server/room/room.hpp"

namespace hiroba::room {

class LifeCycle {
 public:
  static constexpr std::string_view kActorName = "(room)";

  // Called during the room's tick.
  class Host {
   public:
    virtual ~Host() = default;
    // It has been empty for the kind's time-out.
    virtual void on_idle() = 0;
    virtual void on_draining(Duration grace) = 0;
    // Send everyone away. The room has ended.
    virtual void on_closed(Reason reason) = 0;
  };

  LifeCycle(Room& room, Host& host);
  LifeCycle(const LifeCycle&) = delete;
  LifeCycle& operator=(const LifeCycle&) = delete;
  ~LifeCycle() { room_.scheduler().remove(actor_); }

  // Whether any seat is taken or reserved.
  void set_occupied(bool occupied);

  // These take effect at the next tick. A second drain replaces the first one's grace.
  void drain(Duration grace);
  void close();

 private:
  actor::Task wait_until_idle();
  actor::Task wait_out_drain(Duration grace);
  actor::Task close_now();

  Room& room_;
  Host& host_;
  actor::ActorId actor_;
  actor::Ticket main_;
  actor::Ticket drain_;
  bool occupied_ = false;
};

}  // namespace hiroba::room
