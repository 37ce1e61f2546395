// What was said in each room, in the room's own order, and so what each member is owed. A client
// that is told anything else, or anything twice, or out of order, fails the run.
#pragma once

#include "tests/sim/auditor.hpp"

namespace hiroba::sim {

class Ledger {
 public:
  Ledger(World& world, Auditor& auditor);
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  // Kills the relay, whose rooms hold its observers.
  ~Ledger();

  // A text of about that size, which starts with a number greater than any before.
  std::string compose(std::size_t size);
  // Whether a room has passed that text on.
  bool was_said(std::string_view text) const;

  void check_heard(const Auditor::Session& listener, EntityId from, std::string_view text);
  bool is_owed_anything(const Auditor::Session& listener) { return !owed_to(listener).empty(); }

  std::uint64_t heard() const { return heard_; }

 private:
  class Witness;
  struct Said {
    EntityId from{};
    std::size_t hash = 0;
    bool operator==(const Said&) const = default;
  };

  std::deque<Said>& owed_to(const Auditor::Session& listener) {
    return owed_[{listener.boot, listener.member}];
  }

  World& world_;
  // Ids start again with each boot of the relay.
  std::map<std::pair<std::uint64_t, RoomId>, std::unique_ptr<Witness>> witnesses_;
  std::map<std::pair<std::uint64_t, MemberId>, std::deque<Said>> owed_;
  std::set<std::uint64_t> said_;
  std::uint64_t last_number_ = 0;
  std::uint64_t heard_ = 0;
};

}  // namespace hiroba::sim
