#include "tests/sim/member.hpp"

#include <utility>

#include "protocol/header.hpp"

namespace hiroba::sim {
namespace {

// A deadline that is already past must not stop the clock, nor a distant one the game.
constexpr Duration kShortestSleep = 100us;
constexpr Duration kLongestSleep = 1s;

}  // namespace

ClientOptions Socket::plugged_in(ClientOptions options) {
  options.transport = this;
  options.random = &dice_;
  return options;
}

std::optional<Bytes> Socket::receive(MutableBytes buffer) {
  settle();
  const auto datagram = line_.receive(buffer);
  unsettled_ = datagram.has_value();
  return datagram;
}

Member::Member(Timeline& timeline, Network& network, Line& line, Dice dice,
               const MemberOptions& options)
    : Socket(line, std::move(dice)),
      Client(plugged_in(options.client)),
      timeline_(timeline),
      network_(network),
      frame_(options.frame),
      clock_offset_(options.clock_offset),
      alarm_(timeline, [this] { run_frame(); }) {
  record();
  line.on_arrival = [this] { wake(); };
  alarm_.ring_by(timeline.now() + dice_.between({}, frame_));
}

void Member::record() {
  const auto text_of = [](Bytes payload) { return std::string(wire::as_text(payload)); };
  Callbacks& on = callbacks();
  on.on_chat = [this](const ChatLine& line) {
    chats.push_back({line.from, std::string(line.text), 0, line.whisper, line.history});
  };
  on.on_reaction = [this](EntityId from, std::string_view reaction) {
    reactions.push_back({from, std::string(reaction)});
  };
  on.on_message = [this, text_of](const AppMessage& message) {
    messages.push_back({message.from, text_of(message.payload), message.channel});
  };
  on.on_data = [this, text_of](const AppData& piece) {
    data.push_back({piece.from, text_of(piece.payload), piece.channel});
  };
  on.on_despawn = [this](const Entity& entity, Reason why) {
    despawns.emplace_back(entity.id, why);
  };
  on.on_state = [this](const StateChange& change) {
    if (change.state == ClientState::joining || change.state == ClientState::joined) return;
    endings.push_back({change.state, change.reason, std::string(change.detail)});
  };
}

std::optional<Vec3> Member::position_of(EntityId entity) const {
  const Entity* found = find(entity);
  if (found == nullptr || !found->latest_pose) return std::nullopt;
  return found->latest_pose->position;
}

std::vector<std::string> Member::chat_texts() const {
  std::vector<std::string> texts;
  texts.reserve(chats.size());
  for (const Heard& line : chats) texts.push_back(line.text);
  return texts;
}

void Member::wake() {
  if (frame_ == Duration{}) alarm_.ring_by(timeline_.now());
}

void Member::run_frame() {
  if (!frozen) {
    if (on_frame) on_frame();
    update(clock());
    settle();
  }
  Duration sleep = frame_;
  if (frame_ == Duration{}) {
    const Time deadline = frozen ? clock() + 10ms : next_deadline();
    sleep = std::clamp(deadline, clock() + kShortestSleep, clock() + kLongestSleep) - clock();
  }
  alarm_.ring_by(timeline_.now() + sleep);
}

void Member::settle() {
  if (!std::exchange(unsettled_, false)) return;
  const Datagram& datagram = line_.received();
  const std::uint64_t rejected_now = stats().datagrams_rejected;
  const bool rejected = std::exchange(rejected_, rejected_now) != rejected_now;
  if (on_handled) on_handled(datagram, rejected);
  if (!rejected && wire::parse_header(datagram.bytes)->flag == wire::Flag::sealed) {
    network_.note_accepted(datagram);
  }
}

}  // namespace hiroba::sim
