#include "server/actor/state_table.hpp"

#include <utility>

namespace hiroba::actor {
namespace {

// The states from which the rule can be taken at all.
Mask sources_of(const Rule& rule) {
  return (rule.when & rule.unless) != 0 ? 0 : rule.from & ~bits(rule.to);
}

// Whether `earlier` applies under all conditions under which `later` does.
bool covers(const Rule& earlier, const Rule& later) {
  return (earlier.when & ~later.when) == 0 && (earlier.unless & ~later.unless) == 0;
}

}  // namespace

std::optional<StateId> StateTable::next(StateId state, Mask conditions) const {
  for (const Rule& rule : rules) {
    if ((rule.from & bits(state)) != 0 && rule.to != state &&
        (conditions & rule.when) == rule.when && (conditions & rule.unless) == 0) {
      return rule.to;
    }
  }
  return std::nullopt;
}

std::vector<std::string> StateTable::check() const {
  std::vector<std::string> findings;
  std::vector<Mask> usable_from(rules.size());
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const std::string rule = "rule " + std::to_string(i + 1);
    usable_from[i] = sources_of(rules[i]);
    if (usable_from[i] == 0) findings.push_back(rule + " can never apply");
    for (std::size_t j = 0; j < i && usable_from[i] != 0; ++j) {
      if (covers(rules[j], rules[i])) usable_from[i] &= ~sources_of(rules[j]);
      if (usable_from[i] == 0) {
        findings.push_back(rule + " is shadowed by rule " + std::to_string(j + 1));
      }
    }
  }

  Mask reached = bits(0);
  for (Mask before = 0; before != reached;) {
    before = reached;
    for (std::size_t i = 0; i < rules.size(); ++i) {
      if ((usable_from[i] & reached) != 0) reached |= bits(rules[i].to);
    }
  }
  for (std::size_t i = 0; i < states.size(); ++i) {
    if ((reached & bits(i)) == 0) findings.push_back("state '" + states[i] + "' is unreachable");
  }
  return findings;
}

StateMachine::Calls StateMachine::tick() {
  Calls calls;
  if (std::exchange(begun_, true)) {
    ++ticks_in_state_;
  } else {
    calls.on_first_start = state_;
  }
  calls.on_start = table_->next(state_, conditions_);
  conditions_ &= ~table_->triggers;
  if (calls.on_start) {
    calls.on_end = std::exchange(state_, *calls.on_start);
    ticks_in_state_ = 0;
  }
  calls.update = state_;
  return calls;
}

}  // namespace hiroba::actor
