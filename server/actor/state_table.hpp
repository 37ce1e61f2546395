// State tables: named states, and rules that move between them as conditions are set and cleared.
// A table is shared and constant; a StateMachine is one user's place in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/actor/action.hpp"

namespace hiroba::actor {

using StateId = std::uint8_t;
using Mask = std::uint64_t;  // a set of states, or of conditions
inline constexpr std::size_t kMaxStates = 64;
inline constexpr std::size_t kMaxConditions = 64;

template <class... Index>
constexpr Mask bits(Index... index) {
  return (Mask{0} | ... | (Mask{1} << static_cast<unsigned>(index)));
}

struct Rule {
  Mask from = 0;
  StateId to = 0;
  Mask when = 0;    // all of these set
  Mask unless = 0;  // and all of these clear
};

struct StateTable {
  std::vector<std::string> states;  // a machine starts in the first
  std::vector<Rule> rules;          // the first that applies is taken
  Mask triggers = 0;                // conditions that last for one evaluation

  [[nodiscard]] std::optional<StateId> next(StateId state, Mask conditions) const;
  // Rules that can never be taken and states that can never be reached, one sentence each.
  [[nodiscard]] std::vector<std::string> check() const;
};

class StateMachine {
 public:
  // What one tick asks of the owner, in this order.
  struct Calls {
    std::optional<StateId> on_first_start;  // the first tick only
    std::optional<StateId> on_end;
    std::optional<StateId> on_start;
    StateId update = 0;
  };

  explicit StateMachine(const StateTable& table) : table_(&table) {}

  void set(Mask conditions, bool on = true) {
    conditions_ = on ? conditions_ | conditions : conditions_ & ~conditions;
  }
  // Takes at most one rule, and clears the triggers.
  Calls tick();

  [[nodiscard]] StateId state() const { return state_; }
  [[nodiscard]] Mask conditions() const { return conditions_; }
  [[nodiscard]] Tick ticks_in_state() const { return ticks_in_state_; }

 private:
  const StateTable* table_;
  Mask conditions_ = 0;
  Tick ticks_in_state_ = 0;
  StateId state_ = 0;
  bool begun_ = false;
};

}  // namespace hiroba::actor
