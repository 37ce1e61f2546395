#include "server/room/room.hpp"

#include "protocol/text.hpp"

namespace hiroba::room {
namespace {

constexpr std::int64_t kNanosecondsPerSecond = Duration(std::chrono::seconds(1)).count();

// Otherwise a troll could hide from those who would remove it.
bool blocks(const Entity& member, const Entity& other) {
  return member.role >= other.role && member.blocks.contains(other.key);
}

}  // namespace

Status check_text(std::string_view text, std::size_t max_bytes) {
  if (text.size() > max_bytes) return Status::limit;
  return wire::is_utf8(text) ? Status::ok : Status::invalid;
}

Room::Room(RoomInfo info, SharedSettings settings, Time first_tick_at)
    : info_(std::move(info)),
      settings_(std::move(settings)),
      first_tick_at_(first_tick_at),
      tick_time_(first_tick_at) {}

// While everything that a script may still refer to is alive.
Room::~Room() { script_.reset(); }

void Room::run_tick(Tick tick) {
  tick_ = tick;
  tick_time_ = time_of(tick);
  if (script_) script_->before_turns();
  scheduler_.tick(static_cast<actor::Tick>(raw(tick)));
  if (script_) script_->after_turns();
}

Time Room::time_of(Tick tick) const {
  // From the tick's number and not from the tick before, so that rounding never adds up to drift.
  const std::int64_t rate = settings_->tick_rate;
  const auto number = static_cast<std::int64_t>(raw(tick));
  return first_tick_at_ + std::chrono::seconds(number / rate) +
         Duration(number % rate * kNanosecondsPerSecond / rate);
}

actor::Tick Room::ticks_in(Duration duration) const {
  return std::chrono::ceil<std::chrono::seconds>(duration * settings_->tick_rate).count();
}

const Entity* Room::find(EntityId id) const {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

Entity& Room::add_entity(EntityType type, SeatId seat) {
  auto slot = std::ranges::find(slots_, nullptr, &std::unique_ptr<Entity>::get);
  if (slot == slots_.end()) slot = slots_.emplace(slot);
  *slot = std::make_unique<Entity>();
  Entity& entity = **slot;
  entity.id = EntityId{++last_entity_};
  entity.type = type;
  entity.seat = seat;
  entity.slot = static_cast<std::uint32_t>(slot - slots_.begin());
  by_id_.emplace(entity.id, &entity);
  if (seat != SeatId::none) seats_[raw(seat)] = &entity;
  ++counts_[type];
  return entity;
}

const Entity& Room::join(Newcomer newcomer) {
  Entity& member = add_entity(EntityType::member, newcomer.seat);
  member.key = std::move(newcomer.identity);
  member.name = std::move(newcomer.name);
  member.avatar = std::move(newcomer.avatar);
  member.member = newcomer.member;
  member.role = newcomer.role;
  member.muted_until = newcomer.muted_until;
  member.blocks = std::move(newcomer.blocks);
  update_visibility(member, false);
  notify(&Observer::on_spawn, member);
  return member;
}

Outcome Room::spawn_npc(const NpcSpec& spec) {
  if (count(EntityType::npc) >= settings_->limits.npcs_per_room) return {Status::limit};
  for (const Status status :
       {check_text(spec.key, settings_->limits.key_bytes), check_profile(spec.name, spec.avatar)}) {
    if (status != Status::ok) return {status};
  }
  const auto spare = std::find(seats_.begin() + info_.kind.capacity + 1, seats_.end(), nullptr);
  const auto seat = spare == seats_.end() ? SeatId::none : SeatId(spare - seats_.begin());
  Entity& npc = add_entity(EntityType::npc, seat);
  npc.key = spec.key;
  npc.name = spec.name;
  npc.avatar = spec.avatar;
  move(npc, spec.pose, tick_time_);
  notify(&Observer::on_spawn, npc);
  return {Status::ok, raw(npc.id)};
}

void Room::despawn(const Entity& entity, Reason reason, bool inherited) {
  let_go_of_objects(entity);
  notify(&Observer::on_despawn, entity, reason, inherited);

  if (entity.seat != SeatId::none) {
    seats_[raw(entity.seat)] = nullptr;
    for (Entity* other : seats_) {
      if (other != nullptr) other->hidden_seats &= ~(1U << raw(entity.seat));
    }
  }
  if (entity.type == EntityType::object) objects_by_key_.erase(entity.key);
  state_bytes_ -= entity.properties.bytes;
  --counts_[entity.type];
  by_id_.erase(entity.id);
  slots_[entity.slot].reset();
}

void Room::move(const Entity& entity, const Pose& pose, Time captured_at) {
  Entity& moved = edit(entity);
  moved.pose = pose;
  moved.captured_at = captured_at;
  moved.pose_version = ++last_pose_version_;
}

Status Room::check_profile(std::string_view name, std::string_view avatar) const {
  const Status status = check_text(name, settings_->limits.name_bytes);
  return status != Status::ok ? status : check_text(avatar, settings_->limits.avatar_bytes);
}

Status Room::set_profile(const Entity& entity, std::string_view name, std::string_view avatar) {
  if (const Status status = check_profile(name, avatar); status != Status::ok) return status;
  if (entity.name != name) announce_name(entity, name);
  if (entity.avatar != avatar) announce_avatar(entity, avatar);
  return Status::ok;
}

void Room::announce_name(const Entity& entity, std::string_view name) {
  edit(entity).name = name;
  notify(&Observer::on_name, entity);
}

void Room::announce_avatar(const Entity& entity, std::string_view avatar) {
  edit(entity).avatar = avatar;
  notify(&Observer::on_avatar, entity);
}

void Room::set_blocked(const Entity& member, std::string_view identity, bool blocked) {
  auto& identities = edit(member).blocks;
  if (blocked) {
    identities.emplace(identity);
  } else {
    identities.erase(std::string(identity));
  }
  update_visibility(edit(member), true);
}

void Room::update_visibility(Entity& member, bool announce) {
  for (Entity* other : seats_) {
    if (other == nullptr || other == &member || !other->is_member()) continue;
    const bool visible = !blocks(member, *other) && !blocks(*other, member);
    if (visible == member.sees(*other)) continue;
    member.hidden_seats ^= 1U << raw(other->seat);
    other->hidden_seats ^= 1U << raw(member.seat);
    if (announce) notify(&Observer::on_visibility, member, *other);
  }
}

}  // namespace hiroba::room
