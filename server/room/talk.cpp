// What members and NPCs say to each other. Only recent chat is kept.

#include "protocol/requests.hpp"
#include "server/room/room.hpp"

namespace hiroba::room {
namespace {

// Kept even if the kind shows late joiners less, so that an operator can follow a room.
constexpr std::size_t kMinRecentLines = 20;
constexpr std::size_t kMaxDestinationBytes = 1024;

}  // namespace

Status Room::chat(const Chat& chat) {
  const Status status = check_text(chat.text, settings_->limits.chat_bytes);
  if (status != Status::ok) return status;
  if (chat.from != nullptr && chat.from->is_muted(tick_time_)) return Status::muted;

  if (chat.to == nullptr) {
    ChatLine line{.number = recent_chat_.empty() ? 1 : recent_chat_.back().number + 1,
                  .text = std::string(chat.text)};
    if (chat.from != nullptr) {
      line.from = chat.from->id;
      line.identity = chat.from->is_member() ? chat.from->key : "";
      line.name = chat.from->name;
    }
    recent_chat_.push_back(std::move(line));
    if (recent_chat_.size() > std::max(info_.kind.chat_history, kMinRecentLines)) {
      recent_chat_.pop_front();
    }
  } else if (chat.to == chat.from || chat.to->type == EntityType::object) {
    return Status::invalid;
  } else if (chat.from != nullptr && !chat.from->sees(*chat.to)) {
    return Status::not_found;
  }
  notify(&Observer::on_chat, chat);
  return Status::ok;
}

Status Room::react(const Entity& from, std::string_view reaction) {
  const Status status = check_text(reaction, settings_->limits.reaction_bytes);
  if (status != Status::ok) return status;
  if (from.is_muted(tick_time_)) return Status::muted;
  notify(&Observer::on_reaction, from, reaction);
  return Status::ok;
}

Status Room::send_message(const Message& message) {
  if (message.payload.size() > wire::request::kMaxMessageSize) return Status::limit;
  if (message.from != nullptr && message.from->is_muted(tick_time_)) return Status::muted;
  notify(&Observer::on_message, message);
  return Status::ok;
}

Status Room::interact(const Entity& member, EntityId npc, std::string_view verb) {
  const Status status = check_text(verb, settings_->limits.reaction_bytes);
  if (status != Status::ok) return status;
  const Entity* target = find(npc);
  if (target == nullptr || target->type != EntityType::npc) return Status::not_found;
  notify(&Observer::on_interact, member, *target, verb);
  return Status::ok;
}

Status Room::send_to(const Entity& member, const Destination& destination) {
  for (const auto* text :
       {&destination.room, &destination.kind, &destination.invite, &destination.url}) {
    const Status status = check_text(*text, kMaxDestinationBytes);
    if (status != Status::ok) return status;
  }
  if (!member.is_member()) return Status::invalid;
  notify(&Observer::on_go_to, member, destination);
  return Status::ok;
}

}  // namespace hiroba::room
