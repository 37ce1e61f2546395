// Actions written in C++, as coroutines that co_await the steps of action.hpp:
//
//   Task Room::close_when_empty() {
//     while (co_await wait_signal("a member", idle_ticks) == Woke::ready) { ... }
//     close();
//   }
//   scheduler.request(life, {.action = "wait"}, close_when_empty());
//
// Write them as functions or methods, never as capturing lambdas, whose captures die before the
// coroutine runs. g++ 12 also mishandles a lambda or a braced temporary inside a co_await
// expression: give it a name first. An exception fails the action, with its text as the reason.
#pragma once

#include <coroutine>
#include <exception>
#include <memory>
#include <utility>

#include "server/actor/action.hpp"

namespace hiroba::actor {

class [[nodiscard]] Task {
 public:
  class promise_type;
  using Handle = std::coroutine_handle<promise_type>;

  class promise_type {
   public:
    struct Pause : std::suspend_always {
      promise_type* promise;
      Woke await_resume() const noexcept { return promise->woke_; }
    };

    Task get_return_object() { return Task(Handle::from_promise(*this)); }
    std::suspend_always initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() { step_ = finished(); }
    void unhandled_exception() {
      try {
        throw;
      } catch (const std::exception& error) {
        step_ = failed(error.what());
      }
    }
    Pause await_transform(const Step& step) {
      step_ = step;
      return {{}, this};
    }

   private:
    friend class Task;
    Step step_;
    Woke woke_ = Woke::ready;
  };

  // Implicit, so that a call to the coroutine can be given straight to Scheduler::request.
  operator std::unique_ptr<Action>() && { return std::move(action_); }

 private:
  class Coroutine final : public Action {
   public:
    explicit Coroutine(Handle handle) : handle_(handle) {}
    ~Coroutine() override { handle_.destroy(); }

    Step resume(Woke why) override {
      handle_.promise().woke_ = why;
      handle_.resume();
      return std::move(handle_.promise().step_);
    }

   private:
    Handle handle_;
  };

  explicit Task(Handle handle) : action_(std::make_unique<Coroutine>(handle)) {}

  std::unique_ptr<Action> action_;
};

}  // namespace hiroba::actor
