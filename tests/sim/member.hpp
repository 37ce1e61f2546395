// A real client that the timeline updates, and that writes down what it is told.
#pragma once

#include "hiroba/client.hpp"
#include "tests/sim/network.hpp"

namespace hiroba::sim {

struct MemberOptions {
  std::optional<IpAddress> address;  // By default, one of its own in 10.0.0.0/8.
  // How often the game calls update(). With zero it sleeps until the client's deadline.
  Duration frame = Duration(1s) / 60;
  Duration clock_offset{};  // Of its steady clock from the relay's.
  ClientOptions client;     // But for the transport and the generator.
};

// A chat line, a reaction, a message or app data.
struct Heard {
  EntityId from{};
  std::string text;
  std::uint8_t channel = 0;
  bool whisper = false;
  bool history = false;
};

struct Ending {
  ClientState state{};  // Rejoining or disconnected.
  Reason reason{};
  std::string detail;
};

// What the client borrows, and so must be made first. It sits between the client and its line to
// see what becomes of each datagram.
class Socket : private Transport {
 public:
  // Called once the client has dealt with a datagram.
  std::function<void(const Datagram&, bool rejected)> on_handled;

 protected:
  Socket(Line& line, Dice dice) : line_(line), dice_(std::move(dice)) {}
  ClientOptions plugged_in(ClientOptions options);
  virtual void settle() = 0;

  Line& line_;
  Dice dice_;
  bool unsettled_ = false;

 private:
  bool open(std::string_view host, std::uint16_t port) override { return line_.open(host, port); }
  void close() override { line_.close(); }
  void send(Bytes datagram) override { line_.send(datagram); }
  std::optional<Bytes> receive(MutableBytes buffer) override;
};

class Member final : public Socket, public Client {
 public:
  Member(Timeline& timeline, Network& network, Line& line, Dice dice, const MemberOptions& options);

  Line& line() { return line_; }
  Time clock() const { return timeline_.now() + clock_offset_; }
  EntityId id() const { return room().self; }
  const std::string& identity() const { return room().identity; }
  bool joined() const { return state() == ClientState::joined; }

  void stand_at(Vec3 position) { set_pose({.position = position}, clock()); }
  // The newest that it has been sent.
  std::optional<Vec3> position_of(EntityId entity) const;
  // The texts of `chats`.
  std::vector<std::string> chat_texts() const;

  // Written by its callbacks(). Replacing one of those ends the record.
  std::vector<Heard> chats;
  std::vector<Heard> reactions;
  std::vector<Heard> messages;
  std::vector<Heard> data;
  std::vector<std::pair<EntityId, Reason>> despawns;
  std::vector<Ending> endings;

  // The game does not run: it is in the background, or has crashed.
  bool frozen = false;
  // The game's own work, just before each update().
  std::function<void()> on_frame;
  // A member that sleeps must be woken after something is asked of its client.
  void wake();

 private:
  void record();
  void run_frame();
  void settle() override;

  Timeline& timeline_;
  Network& network_;
  Duration frame_;
  Duration clock_offset_;
  Alarm alarm_;
  std::uint64_t rejected_ = 0;
};

}  // namespace hiroba::sim
