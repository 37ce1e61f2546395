// Random programs run on the scheduler and on a slow, obvious model of it, and must print the same.

#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <deque>
#include <set>

#include "server/actor/scheduler.hpp"
#include "server/actor/task.hpp"

namespace hiroba::actor {
namespace {

constexpr int kActors = 3;
constexpr int kDepth = 4;  // an action requests only later ones, so every program ends
constexpr Tick kLastTick = 40;

enum class Verb {
  request,
  await,
  await_start,
  await_last,
  cancel_last,
  join,
  wait,
  rollback,
  halt,
  restart,
  refuse,
  comply
};

struct Statement {
  Verb verb;
  int actor;
  Priority priority;
  bool queue;
  Tick ttl;
  Tick ticks;
};

// The statements of each actor's action at each depth. Depth 0 is `main`.
using Program = std::vector<std::vector<Statement>>;
const std::vector<Statement>& body(const Program& program, int actor, int depth) {
  return program[depth * kActors + actor];
}

bool asks(Verb verb) { return verb <= Verb::await_start; }

std::string line(Tick now, int actor, int depth, std::size_t next, std::string_view status,
                 bool deadlock) {
  return std::to_string(now) + " actor " + std::to_string(actor) + " depth " +
         std::to_string(depth) + " statement " + std::to_string(next) + " " + std::string(status) +
         (deadlock ? " deadlock\n" : "\n");
}

struct RealRun {
  const Program& program;
  std::string log{};
  std::vector<ActorId> ids{};
  Scheduler scheduler{};

  Step perform(const Statement& s, int self, int depth, Ticket& last) {
    if (asks(s.verb) && depth + 1 < kDepth) {
      last = scheduler.request(ids[s.actor], {"act", s.priority, s.queue, s.ttl},
                               act(s.actor, depth + 1));
    }
    switch (s.verb) {
      case Verb::request: break;
      case Verb::await:
      case Verb::await_last: return wait_end(last);
      case Verb::await_start: return wait_start(last);
      case Verb::cancel_last: scheduler.cancel(last); break;
      case Verb::join: return join(s.priority, ids[s.actor]);
      case Verb::wait: return wait_ticks(s.ticks);
      case Verb::rollback: scheduler.rollback(ids[self], s.priority); break;
      case Verb::halt: scheduler.halt(ids[s.actor]); break;
      case Verb::restart: scheduler.restart(ids[s.actor]); break;
      case Verb::refuse: scheduler.refuse(ids[self]); break;
      case Verb::comply: scheduler.comply(ids[self]); break;
    }
    return give_way();
  }

  Task act(int self, int depth) {
    Ticket last;
    std::size_t done = 0;
    for (const Statement& statement : body(program, self, depth)) {
      const Step step = perform(statement, self, depth, last);
      const Woke why = co_await step;
      log += line(scheduler.now(), self, depth, ++done, last ? to_string(last.status()) : "",
                  why == Woke::deadlock);
    }
  }

  std::string run() {
    for (int i = 0; i < kActors; ++i) {
      ids.push_back(scheduler.add("actor"));
      scheduler.request(ids.back(), {"main"}, act(i, 0));
    }
    for (Tick tick = 0; tick <= kLastTick; ++tick) scheduler.tick(tick);
    return log;
  }
};

// Keeps no agenda and no links between jobs: it looks at everything, every time.
struct ModelRun {
  struct Work {
    int actor;
    int depth;
    Priority priority;
    Tick expiry = kNever;
    Status status = Status::pending;
    std::size_t done = 0;
    const Statement* waiting = nullptr;
    Tick deadline = 0;
    bool deadlock = false;
    Work* last = nullptr;

    [[nodiscard]] bool live() const {
      return status == Status::pending || status == Status::started;
    }
  };

  const Program& program;
  std::string log{};
  std::deque<Work> works{};
  std::set<int> halted{};
  std::set<int> refusing{};
  Tick now = 0;

  // Highest first, then oldest first.
  std::vector<Work*> line_of(int actor) {
    std::vector<Work*> found;
    for (Work& work : works) {
      if (work.actor != actor || !work.live()) continue;
      const auto lower = [&](const Work* other) { return other->priority < work.priority; };
      found.insert(std::ranges::find_if(found, lower), &work);
    }
    return found;
  }

  // Whether the wait would be over, were everything in `gone` to end.
  bool over(const Work& work, const std::set<const Work*>& gone) {
    const Statement& s = *work.waiting;
    if (s.verb == Verb::wait) return now >= work.deadline;
    if (s.verb == Verb::join) {
      return std::ranges::all_of(line_of(s.actor), [&](const Work* other) {
        return other->priority <= s.priority || gone.contains(other);
      });
    }
    if (work.last == nullptr || !work.last->live() || gone.contains(work.last)) return true;
    return s.verb == Verb::await_start && work.last->status == Status::started;
  }

  bool first_in_line(const Work& work, const std::set<const Work*>& gone) {
    for (const Work* other : line_of(work.actor)) {
      if (!gone.contains(other)) return other == &work;
    }
    return false;
  }

  // Ends, in thought, whatever can end, until nothing more can.
  bool could_go_on(const Work& waiter) {
    std::set<const Work*> gone;
    const auto free = [&](const Work& work) {
      if (work.waiting == nullptr || work.waiting->verb == Verb::wait) return true;
      return over(work, gone) ||
             (work.waiting->verb == Verb::await_start && first_in_line(*work.last, gone));
    };
    for (std::size_t before = SIZE_MAX; before != gone.size();) {
      before = gone.size();
      for (const Work& work : works) {
        if (&work == &waiter || !work.live()) continue;
        if (work.expiry != kNever || (first_in_line(work, gone) && free(work))) gone.insert(&work);
      }
    }
    return free(waiter);
  }

  void settle() {
    for (Work& work : works) {
      if (work.waiting != nullptr && over(work, {})) work.waiting = nullptr;
    }
    std::erase_if(refusing, [&](int actor) { return line_of(actor).empty(); });
  }

  void cancel_above(int actor, Priority priority) {
    for (Work* work : line_of(actor)) {
      if (work->priority > priority) work->status = Status::cancelled;
    }
  }

  Work* ask(const Statement& s, int depth) {
    const bool busy = std::ranges::count(line_of(s.actor), s.priority, &Work::priority) > 0;
    const bool refused =
        halted.contains(s.actor) || refusing.contains(s.actor) || (busy && !s.queue);
    works.push_back({s.actor, depth, s.priority, s.ttl == kNever ? kNever : now + s.ttl + 1,
                     refused ? Status::refused : Status::pending});
    return &works.back();
  }

  void perform(Work& work, const Statement& s) {
    if (asks(s.verb) && work.depth + 1 < kDepth) work.last = ask(s, work.depth + 1);
    work.deadlock = false;
    switch (s.verb) {
      case Verb::request: break;
      case Verb::cancel_last:
        if (work.last != nullptr && work.last->live()) work.last->status = Status::cancelled;
        break;
      case Verb::rollback: cancel_above(work.actor, s.priority); break;
      case Verb::halt:
        halted.insert(s.actor);
        cancel_above(s.actor, -1);
        break;
      case Verb::restart: halted.erase(s.actor); break;
      case Verb::refuse: refusing.insert(work.actor); break;
      case Verb::comply: refusing.erase(work.actor); break;
      default:
        work.waiting = &s;
        work.deadline = now + s.ticks;
        work.deadlock = !could_go_on(work);
        if (work.deadlock) work.waiting = nullptr;
    }
  }

  void take_turn(int actor) {
    for (Work* work : line_of(actor)) {
      if (work->expiry <= now) work->status = Status::expired;
    }
    for (settle(); !line_of(actor).empty(); settle()) {
      Work& work = *line_of(actor).front();
      if (work.waiting != nullptr) return;
      work.status = Status::started;
      work.expiry = kNever;
      settle();
      if (work.done > 0) {
        log += line(now, actor, work.depth, work.done,
                    work.last != nullptr ? to_string(work.last->status) : "", work.deadlock);
      }
      const auto& statements = body(program, actor, work.depth);
      if (work.done == statements.size()) {
        work.status = Status::finished;
      } else {
        perform(work, statements[work.done++]);
      }
    }
  }

  std::string run() {
    for (int i = 0; i < kActors; ++i) works.push_back({i, 0, 0});
    for (; now <= kLastTick; ++now) {
      for (int i = 0; i < kActors; ++i) take_turn(i);
    }
    return log;
  }
};

int below(int limit) { return *rc::gen::resize(100, rc::gen::inRange(0, limit)); }

Program random_program() {
  Program program(kActors * kDepth);
  for (auto& statements : program) {
    for (int count = below(5); count > 0; --count) {
      // Waits and requests are likelier than the verbs that cut a run short.
      const auto verb = static_cast<Verb>(below(below(3) == 0 ? 12 : 7));
      statements.push_back({verb, below(kActors), below(4), below(2) == 1,
                            below(4) == 3 ? below(3) : kNever, 1 + below(3)});
    }
  }
  return program;
}

TEST_CASE("the scheduler runs any program as the simple model does") {
  std::string all;
  rc::detail::TestParams params;
  params.seed = 1;
  params.maxSuccess = 500;
  const auto result = rc::detail::checkTestable(
      [&] {
        const Program program = random_program();
        const std::string real = RealRun{program}.run();
        RC_ASSERT(real == ModelRun{program}.run());
        all += real;
      },
      rc::detail::TestMetadata{}, params);
  std::ostringstream message;
  rc::detail::printResultMessage(result, message);
  CHECK_MESSAGE(result.is<rc::detail::SuccessResult>(), message.str());

  for (const char* outcome : {"deadlock", "refused", "expired", "cancelled", "finished"}) {
    CHECK_MESSAGE(all.find(outcome) != std::string::npos, "no program met: ", outcome);
  }
}

}  // namespace
}  // namespace hiroba::actor
