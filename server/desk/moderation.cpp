#include "server/desk/moderation.hpp"

namespace hiroba::desk {
namespace {

constexpr std::size_t kMaxSanctionsPerRoom = 256;

Sanctions& list_of(Registry& registry, RoomRecord* room) {
  return room != nullptr ? room->sanctions : registry.sanctions();
}

void enforce_all(Registry& registry, const RoomRecord* room, Instant now) {
  if (room != nullptr) {
    for (const MemberId id : room->members) registry.enforce(*registry.find(id), now);
  } else {
    for (const auto& [id, member] : registry.members()) registry.enforce(member, now);
  }
}

Status unmute(Registry& registry, RoomRecord* room, const MemberView& member, Instant now) {
  const Sanctions& list = list_of(registry, room);
  while (const Sanction* mute =
             list.find(SanctionType::mute, member.identity, member.address.address, now.wall)) {
    // A mute on a whole range covers others too, so it is for the operator to lift.
    const auto* range = std::get_if<AddressRange>(&mute->target);
    if (range != nullptr && *range != AddressRange{member.address.address}) return Status::denied;
    if (const auto error = lift(registry, room, mute->id, now)) return error->status;
  }
  return Status::ok;
}

}  // namespace

std::variant<Sanction, SanctionError> impose(Registry& registry, RoomRecord* room,
                                             Sanction sanction, Instant now) {
  const auto* identity = std::get_if<std::string>(&sanction.target);
  if (identity != nullptr && identity->starts_with("plain:")) {
    // That number goes with the seat, and after a restart will be somebody else's.
    const auto sessions = registry.sessions_of(*identity);
    if (sessions.empty()) return SanctionError{Status::not_found, "that plain member has left"};
    sanction.target = AddressRange{sessions.front()->view.address.address};
  }
  const std::size_t limit =
      room != nullptr ? kMaxSanctionsPerRoom : registry.settings().limits.sanctions;
  auto result = list_of(registry, room).add(std::move(sanction), limit, now.wall);
  if (std::holds_alternative<Sanction>(result)) enforce_all(registry, room, now);
  return result;
}

std::optional<SanctionError> lift(Registry& registry, RoomRecord* room, std::uint64_t id,
                                  Instant now) {
  auto error = list_of(registry, room).lift(id, now.wall);
  if (!error) enforce_all(registry, room, now);
  return error;
}

Status moderate(Registry& registry, Log& log, const mail::Moderate& order, Instant now) {
  const MemberRecord* by = registry.find(order.member);
  const MemberRecord* target = registry.find(order.target);
  if (by == nullptr || target == nullptr || target->ending) return Status::not_found;
  RoomRecord* room = registry.rooms().find(target->view.room_id);
  const bool relay_wide = order.role == Role::moderator;

  Status status = Status::ok;
  if (order.action == Moderation::kick) {
    registry.end(*target, Reason::kicked, order.note);
  } else if (order.action == Moderation::unmute) {
    status = unmute(registry, room, target->view, now);
    if (status == Status::ok && relay_wide) status = unmute(registry, nullptr, target->view, now);
  } else {
    Sanction sanction{
        .type = order.action == Moderation::ban ? SanctionType::ban : SanctionType::mute,
        .target = target->view.identity,
        .note = order.note,
        .by = by->view.identity};
    if (order.duration.count() > 0) sanction.expires = now.wall + order.duration;
    const auto result = impose(registry, relay_wide ? nullptr : room, std::move(sanction), now);
    if (const auto* error = std::get_if<SanctionError>(&result)) status = error->status;
  }

  // Any guest can be a host, so what hosts do must not be able to fill the log.
  constexpr std::string_view kActions[] = {"kick", "mute", "unmute", "ban"};
  const LogField fields[] = {{"action", kActions[raw(order.action)]},
                             {"target", target->view.identity},
                             {"by", by->view.identity},
                             {"room", target->view.room},
                             {"status", to_string(status)}};
  log.write(relay_wide ? LogLevel::info : LogLevel::debug, "a member moderated", fields);
  return status;
}

}  // namespace hiroba::desk
