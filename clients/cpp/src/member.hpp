// All that the game has said and been told. Sessions come and go beneath it.
#pragma once

#include <set>

#include "clients/cpp/src/mirror.hpp"
#include "clients/cpp/src/pose_sender.hpp"
#include "clients/cpp/src/requests.hpp"

namespace hiroba::client {

struct Member {
  explicit Member(const ClientOptions& given) : options(given) {}
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;

  // The relay does not send a profile back. Where it is not the one asked for, a token has fixed
  // it.
  void change_profile(const std::string& new_name, const std::string& new_avatar) {
    const Entity* self = mirror.find(mirror.room().self);
    const Entity shown = self != nullptr ? *self : Entity{};
    const bool name_is_free = std::exchange(name, new_name) == shown.name;
    const bool avatar_is_free = std::exchange(avatar, new_avatar) == shown.avatar;
    mirror.apply(wire::event::Profile{shown.id, name_is_free ? new_name : shown.name,
                                      avatar_is_free ? new_avatar : shown.avatar});
  }

  const ClientOptions options;
  bool paused = false;
  Callbacks callbacks;
  Mirror mirror{callbacks, options.keep_poses};
  Requests requests;
  PoseSender poses{mirror};

  // What each session starts by saying.
  std::set<std::string, std::less<>> blocks;
  std::string name;
  std::string avatar;
};

}  // namespace hiroba::client
