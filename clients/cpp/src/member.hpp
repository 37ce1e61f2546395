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
