#include "tests/sim/compare.hpp"

#include "hiroba/geometry.hpp"

namespace hiroba::sim {
namespace {

bool is_same(const Properties& copy, const room::Properties& properties) {
  return std::ranges::equal(copy, properties.by_key, [](const auto& a, const auto& b) {
    return a.first == b.first && a.second.value == b.second.value &&
           a.second.version == b.second.version;
  });
}

std::string_view differing_field(const Entity& copy, const room::Entity& entity) {
  const room::Placement& placement = entity.placement;
  if (std::tie(copy.type, copy.role, copy.key, copy.takeable, copy.lasting) !=
      std::tie(entity.type, entity.role, entity.key, entity.rules.takeable, entity.rules.lasting)) {
    return "nature";
  }
  if (copy.name != entity.name || copy.avatar != entity.avatar) return "profile";
  if (!is_same(copy.properties, entity.properties)) return "properties";
  if (std::tie(copy.placement, copy.owner, copy.parent, copy.point) !=
      std::tie(placement.number, placement.owner, placement.parent, placement.point)) {
    return "placement";
  }
  if (copy.latest_pose.has_value() != entity.has_pose()) return "pose";
  if (copy.latest_pose && (!is_near(copy.latest_pose->position, entity.pose.position) ||
                           copy.latest_pose->teleports != entity.pose.teleports)) {
    return "pose";
  }
  return {};
}

}  // namespace

bool is_near(Vec3 a, Vec3 b) { return distance(a, b) < 0.001F; }

std::string find_difference(const RoomState& copy, const room::Room& room) {
  if (copy.name != room.info().name) return "it has another room's name";
  if (!is_same(copy.properties, room.properties())) return "the room's properties differ";
  const room::Entity& self = *room.find(copy.self);
  std::size_t visible = 0;
  for (const auto& entity : room.slots()) {
    if (!entity || !self.sees(*entity)) continue;
    ++visible;
    const auto found = copy.entities.find(entity->id);
    if (found == copy.entities.end()) return "it lacks " + entity->key;
    const std::string_view field = differing_field(found->second, *entity);
    if (!field.empty()) return entity->key + " differs in its " + std::string(field);
  }
  return visible == copy.entities.size() ? "" : "it has an entity that has gone";
}

}  // namespace hiroba::sim
