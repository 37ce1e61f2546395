// Objects: one owner, an optional parent, and a key that is unique in the room.

#include "hiroba/geometry.hpp"
#include "server/room/room.hpp"

namespace hiroba::room {
namespace {

// Choosing the near poses walks each object's parents, for each member and each tick.
constexpr std::size_t kMaxAncestors = 8;

// How many steps up from `entity` it takes to reach `top`, which with none is the room itself.
std::optional<std::size_t> steps_up(const Room& room, const Entity* entity, const Entity* top) {
  std::size_t steps = 0;
  for (; entity != top; ++steps) {
    if (entity == nullptr) return std::nullopt;
    entity = room.find(entity->placement.parent);
  }
  return steps;
}

// Whether `object`, or anything that it carries, would have too many ancestors on `parent`.
bool nests_too_deep(const Room& room, const Entity& object, const Entity* parent) {
  if (parent == nullptr || parent->id == object.placement.parent) return false;
  const std::size_t above = steps_up(room, parent, nullptr).value_or(0);
  return std::ranges::any_of(room.slots(), [&](const auto& entity) {
    const auto below = steps_up(room, entity.get(), &object);
    return below && above + *below > kMaxAncestors;
  });
}

}  // namespace

const Entity* Room::find_object(std::string_view key) const {
  const auto found = objects_by_key_.find(key);
  return found == objects_by_key_.end() ? nullptr : found->second;
}

const Entity* Room::find_object(EntityId id) const {
  const Entity* entity = find(id);
  return entity != nullptr && entity->type == EntityType::object ? entity : nullptr;
}

std::size_t Room::owned_by(const Entity& owner) const {
  return std::ranges::count(objects_by_key_, owner.id,
                            [](const auto& entry) { return entry.second->placement.owner; });
}

Pose Room::world_pose(const Entity& entity) const {
  Pose pose = entity.pose;
  for (const Entity* parent = &entity; parent->placement.parent != EntityId::none;) {
    parent = find(parent->placement.parent);
    pose.position = parent->pose.position + rotate(parent->pose.rotation, pose.position);
    pose.rotation = parent->pose.rotation * pose.rotation;
  }
  return pose;
}

Outcome Room::spawn_object(const Entity* by, const ObjectSpec& spec) {
  const Limits& limits = settings_->limits;
  if (const Entity* existing = find_object(spec.key)) return {Status::exists, raw(existing->id)};
  for (const Status status :
       {may_write(by, nullptr, spec.key), check_text(spec.model, limits.avatar_bytes)}) {
    if (status != Status::ok) return {status};
  }
  if (count(EntityType::object) >= limits.objects_per_room ||
      (by != nullptr && owned_by(*by) >= limits.objects_per_member)) {
    return {Status::limit};
  }

  Entity& object = add_entity(EntityType::object, SeatId::none);
  object.key = spec.key;
  object.avatar = spec.model;
  object.rules = spec.rules;
  object.spawned_by_server = by == nullptr || !by->is_member();
  object.placement.owner = by != nullptr ? by->id : EntityId::none;
  objects_by_key_.emplace(object.key, &object);
  move(object, spec.pose, tick_time_);
  notify(&Observer::on_spawn, object);
  return {Status::ok, raw(object.id)};
}

Status Room::remove_object(const Entity* by, EntityId id) {
  const Entity* object = find_object(id);
  if (object == nullptr) return Status::not_found;
  if (by != nullptr && by->is_member() && by->role == Role::member) {
    const EntityId owner = object->placement.owner;
    if (object->spawned_by_server || (owner != by->id && owner != EntityId::none)) {
      return Status::denied;
    }
  }
  despawn(*object, Reason::none);
  return Status::ok;
}

Status Room::take(const Entity& taker, EntityId id, std::uint64_t placement) {
  const Entity* object = find_object(id);
  if (object == nullptr) return Status::not_found;
  if (placement != object->placement.number) return Status::conflict;
  const EntityId owner = object->placement.owner;
  if (owner == taker.id) return Status::ok;
  if (owner != EntityId::none && !object->rules.takeable) return Status::denied;
  if (owned_by(taker) >= settings_->limits.objects_per_member) return Status::limit;
  set_placement(*object, {.owner = taker.id}, world_pose(*object));
  return Status::ok;
}

Status Room::place(const Entity* by, EntityId id, const Placing& placing) {
  const Entity* object = find_object(id);
  const Entity* parent = find(placing.parent);
  if (object == nullptr || (parent == nullptr && placing.parent != EntityId::none)) {
    return Status::not_found;
  }
  if (by != nullptr && object->placement.owner != by->id) return Status::denied;
  if (steps_up(*this, parent, object)) return Status::invalid;
  if (nests_too_deep(*this, *object, parent)) return Status::limit;
  set_placement(*object,
                {.owner = placing.release ? EntityId::none : object->placement.owner,
                 .parent = placing.parent,
                 .point = placing.point},
                placing.pose);
  return Status::ok;
}

void Room::set_placement(const Entity& object, Placement placement, const Pose& pose) {
  placement.number = object.placement.number + 1;
  edit(object).placement = placement;
  move(object, pose, tick_time_);
  notify(&Observer::on_placement, object);
}

void Room::let_go_of_objects(const Entity& leaving) {
  if (objects_by_key_.empty()) return;
  for (const auto& object : slots_) {
    if (!object || object->type != EntityType::object) continue;
    Placement placement = object->placement;
    const bool owned = placement.owner == leaving.id;
    const bool carried = placement.parent == leaving.id;
    if (owned && !object->rules.lasting) {
      despawn(*object, Reason::left);
    } else if (owned || carried) {
      if (owned) placement.owner = EntityId::none;
      if (carried) placement = {.owner = placement.owner};
      set_placement(*object, placement, carried ? world_pose(*object) : object->pose);
    }
  }
}

}  // namespace hiroba::room
