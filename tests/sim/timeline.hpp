// The fake clock, and what is to happen when.
#pragma once

#include <algorithm>
#include <functional>
#include <tuple>
#include <vector>

#include "hiroba/types.hpp"

namespace hiroba::sim {

using namespace std::chrono_literals;

class Timeline {
 public:
  explicit Timeline(Time start) : now_(start) {}

  Time now() const { return now_; }

  // What is set for one moment happens in the order in which it was set.
  void at(Time when, std::function<void()> action) {
    events_.push_back({std::max(when, now_), ++last_number_, std::move(action)});
    std::ranges::push_heap(events_, is_later);
  }
  void after(Duration delay, std::function<void()> action) { at(now_ + delay, std::move(action)); }

  // Runs the next event. If there is none by `limit`, moves the clock there and returns false.
  bool step(Time limit) {
    if (events_.empty() || events_.front().when > limit) {
      now_ = std::max(now_, limit);
      return false;
    }
    std::ranges::pop_heap(events_, is_later);
    const Event event = std::move(events_.back());
    events_.pop_back();
    now_ = event.when;
    event.action();
    return true;
  }

 private:
  struct Event {
    Time when;
    std::uint64_t number = 0;
    std::function<void()> action;
  };

  static constexpr auto is_later = [](const Event& a, const Event& b) {
    return a.when != b.when ? a.when > b.when : a.number > b.number;
  };

  Time now_;
  std::vector<Event> events_;
  std::uint64_t last_number_ = 0;
};

// One pending call, which can be brought forward. It must outlive the timeline's last step.
class Alarm {
 public:
  Alarm(Timeline& timeline, std::function<void()> action)
      : timeline_(timeline), action_(std::move(action)) {}
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;

  void ring_by(Time when) {
    if (when >= due_) return;
    due_ = when;
    timeline_.at(when, [this, setting = ++setting_] {
      if (setting != setting_) return;
      due_ = Time::max();
      action_();
    });
  }

 private:
  Timeline& timeline_;
  std::function<void()> action_;
  Time due_ = Time::max();
  std::uint64_t setting_ = 0;
};

}  // namespace hiroba::sim
