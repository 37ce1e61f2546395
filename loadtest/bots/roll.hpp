// Who should be in which room, and when: the pace of joins, churn, and the visitors.
#pragma once

#include <deque>

#include "loadtest/bots/bot.hpp"

namespace hiroba::bots {

// Lets things through at a steady rate.
class Pace {
 public:
  explicit Pace(double per_second) : interval_(to_duration(Seconds(1 / per_second))) {}

  // After a stall it makes up only a little, since a burst is another test.
  bool admit(Time now) {
    if (now < next_) return false;
    next_ = std::max(next_, now - std::chrono::milliseconds(20)) + interval_;
    return true;
  }

 private:
  Duration interval_;
  Time next_;
};

// The first bots are the plan's residents. The rest are visitors, who join rooms of their own and
// leave at once.
class Roll {
 public:
  static std::size_t bots_for(const Plan& plan);

  Roll(Site& site, std::span<const std::unique_ptr<Bot>> bots);

  // Starts the joins that are due. Call on every wake.
  void admit(Time now);
  // Goes through all the bots. Call every few ticks.
  void tend(Time now);

  // As of the last tend().
  struct Count {
    std::size_t present = 0;
    std::size_t on_the_way = 0;  // Joining or leaving, or in and not yet counted.
    std::size_t rejoining = 0;
    std::size_t shut_out = 0;
  };
  const Count& count() const { return count_; }
  bool is_settled() const { return waiting_.empty() && count_.on_the_way + count_.rejoining == 0; }

 private:
  struct Room {
    Destination destination;
    int generation = 0;
    Time closes_at = Time::max();
  };

  struct Resident {
    std::optional<Time> leaves_at;  // Under churn, once it has been counted.
    std::optional<Time> gone_at;    // It no longer counts, and lingers until then.
    std::optional<Time> returns_at;
  };

  Room& room_of(BotId id) { return rooms_[id / site_.plan.members]; }
  bool is_churning() const;
  void tend_resident(BotId id, Time now);
  void tend_room(std::size_t index, Time now);
  void tend_visitors();
  void send_away(BotId id, Time now);

  Site& site_;
  std::span<const std::unique_ptr<Bot>> bots_;
  std::vector<Room> rooms_;
  std::vector<Resident> residents_;
  std::deque<BotId> waiting_;
  std::deque<BotId> idle_visitors_;
  Pace join_pace_;
  Pace visit_pace_;
  Count count_;
};

}  // namespace hiroba::bots
