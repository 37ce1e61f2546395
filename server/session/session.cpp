#include "server/session/session.hpp"

#include <utility>

namespace hiroba::session {
namespace {

// What each sender may add while somebody is behind. Chat never notices it, the slowest link can
// carry it, and a member who is paused for a minute comes back to a backlog well within the bound.
constexpr std::size_t kCongestedBytesPerSecond = 4096;

}  // namespace

Session::Session(Venue& venue, const mail::Seating& seating, Time now)
    : venue_(venue),
      path_(seating.path),
      seat_(seating.seat),
      last_heard_(now),
      muted_until_(seating.muted_until),
      member_(seating.member) {
  context().sessions.emplace(member_, this);
}

void Session::end(Reason reason, std::string_view detail, Time now, bool inherited) {
  if (std::exchange(ended_, true)) return;
  context().sessions.erase(member_);
  if (const room::Entity* entity = std::exchange(entity_, nullptr)) {
    room().despawn(*entity, reason, inherited);
  }
  hang_up(reason, detail, now);
  context().services.post.send(mail::Left{member_, reason});
}

void Session::mute(Time until) {
  muted_until_ = until;
  if (entity_ != nullptr) room().mute(*entity_, until);
}

SessionView Session::view() const {
  return {.entity = entity_ != nullptr ? entity_->id : EntityId::none};
}

bool Session::try_event(std::size_t bytes, Time now, std::size_t weight) {
  const Rate count{limits().events_per_second};
  Rate volume{limits().event_bytes_per_second};
  if (venue_.congested) volume.count = std::min(volume.count, kCongestedBytesPerSecond);
  if (events_.is_empty(count, now) || !event_bytes_.try_spend(volume, now, bytes)) return false;
  events_.spend(count, now, weight);
  ++counters().events;
  return true;
}

}  // namespace hiroba::session
