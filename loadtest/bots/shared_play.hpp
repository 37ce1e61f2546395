// What a bot does with the rest of the protocol: it counts with the others on a room property,
// fights them for a ball, whispers, reacts and so on, and checks every answer.
#pragma once

#include "loadtest/bots/bot.hpp"

namespace hiroba::bots {

class SharedPlay {
 public:
  SharedPlay(Site& site, Client& client);

  // Once a tick.
  void play(Time now);
  std::string digest() const;

 private:
  using Move = void (SharedPlay::*)();

  void count();
  void play_ball();
  void show_mood();
  void whisper();
  void send_message();
  void list_rooms();
  void block_nobody();
  void overstep();
  void greet_npc();

  void check_count(const PropertyChange& change);
  // Anything but these, and the end of the session, is a fault.
  OnResult expect(std::initializer_list<Status> statuses);
  void note_unless(bool right);
  const Entity* pick(EntityType type);
  const Entity* ball() const;

  Site& site_;
  Client& client_;
  Time move_at_;
  std::size_t moves_ = 0;
  bool blocking_ = false;
  std::optional<std::pair<std::uint64_t, std::uint64_t>> last_count_;  // Its session, and itself.
};

}  // namespace hiroba::bots
