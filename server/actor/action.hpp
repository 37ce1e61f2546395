// What the scheduler runs (an action), what it hands back (a ticket), and the ways to wait.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace hiroba::actor {

using Tick = std::int64_t;
inline constexpr Tick kNever = std::numeric_limits<Tick>::max();

using Priority = std::int32_t;
inline constexpr Priority kMainPriority = 0;
inline constexpr Priority kInitPriority = std::numeric_limits<Priority>::max();

// Counts up in order of creation and is never reused, so a stale id is harmless.
enum class ActorId : std::uint64_t { none = 0 };

enum class Status { refused, pending, started, finished, cancelled, expired, failed };
std::string_view to_string(Status status);

// Why a request did not finish. A failed action gives its own error instead.
namespace reason {
inline constexpr std::string_view kBusy = "busy";
inline constexpr std::string_view kHalted = "halted";
inline constexpr std::string_view kRefusing = "refusing";
inline constexpr std::string_view kUnknownAction = "unknown action";
inline constexpr std::string_view kQueueFull = "queue full";
inline constexpr std::string_view kEndlessChain = "endless chain";
inline constexpr std::string_view kRemoved = "removed";
inline constexpr std::string_view kRolledBack = "rolled back";
inline constexpr std::string_view kCancelled = "cancelled";
inline constexpr std::string_view kExpired = "expired";
}  // namespace reason

struct Job;

// Tells what became of one request. Cheap to copy, and may outlive the scheduler. A ticket made by
// the default constructor stands for no request: it is false, and only `live` may be asked of it.
class Ticket {
 public:
  Ticket() = default;

  explicit operator bool() const { return job_ != nullptr; }
  bool operator==(const Ticket&) const = default;

  [[nodiscard]] bool live() const;   // pending or started
  [[nodiscard]] bool began() const;  // started, whatever has happened since
  [[nodiscard]] Status status() const;
  [[nodiscard]] const std::string& reason() const;
  [[nodiscard]] const std::string& action() const;
  [[nodiscard]] Priority priority() const;
  [[nodiscard]] ActorId actor() const;
  [[nodiscard]] ActorId sender() const;  // none unless another action asked

 private:
  friend class Scheduler;
  explicit Ticket(std::shared_ptr<Job> job) : job_(std::move(job)) {}

  std::shared_ptr<Job> job_;
};

// What an action says each time it stops. Made by the functions below.
struct Step {
  enum class Kind { give_way, ticks, signal, ticket_end, ticket_start, join, finished, failed };

  Kind kind = Kind::give_way;
  Tick ticks = kNever;
  Ticket ticket{};
  ActorId actor = ActorId::none;
  Priority priority = 0;
  std::string text{};  // what a signal stands for, or the error
};

// Lets a request to oneself at a higher priority run. Otherwise the action goes straight on.
inline Step give_way() { return {}; }
// A deadline, at least one tick away, which keeps running during an interruption.
inline Step wait_ticks(Tick ticks) { return {.kind = Step::Kind::ticks, .ticks = ticks}; }
// Until Scheduler::wake, or the time-out. `what` is shown to those who inspect the actor.
inline Step wait_signal(std::string_view what, Tick timeout = kNever) {
  return {.kind = Step::Kind::signal, .ticks = timeout, .text = std::string(what)};
}
inline Step wait_end(Ticket ticket) {
  return {.kind = Step::Kind::ticket_end, .ticket = std::move(ticket)};
}
inline Step wait_start(Ticket ticket) {
  return {.kind = Step::Kind::ticket_start, .ticket = std::move(ticket)};
}
// Until nothing above `priority` is left on `actor`.
inline Step join(Priority priority, ActorId actor) {
  return {.kind = Step::Kind::join, .actor = actor, .priority = priority};
}
inline Step finished() { return {.kind = Step::Kind::finished}; }
inline Step failed(std::string error) {
  return {.kind = Step::Kind::failed, .text = std::move(error)};
}

// Why an action is being resumed.
enum class Woke {
  ready,     // it is starting, or what it waited for has happened
  timeout,   // its deadline has come
  deadlock,  // what it asked to wait for could never happen
};

// A piece of work that can stop and go on. The scheduler destroys it when it ends, however it
// ends, but never while `resume` is on the stack.
class Action {
 public:
  Action() = default;
  Action(const Action&) = delete;
  Action& operator=(const Action&) = delete;
  virtual ~Action() = default;

  virtual Step resume(Woke why) = 0;

  // A higher action has taken the actor over, or given it back. These must not call the scheduler.
  virtual void on_interrupt() {}
  virtual void on_continue() {}
};

}  // namespace hiroba::actor
