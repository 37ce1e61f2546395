// Joins the lobby, says hello, walks for three seconds and says where everyone was.
#include <cmath>
#include <hiroba/client.hpp>
#include <iostream>

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: hello URL NAME\n";
    return 2;
  }

  hiroba::Client client;
  client.callbacks().on_spawn = [](const hiroba::Entity& entity) {
    std::cout << entity.name << " is here\n";
  };
  client.callbacks().on_chat = [](const hiroba::ChatLine& line) {
    std::cout << line.name << ": " << line.text << '\n';
  };
  client.callbacks().on_state = [](const hiroba::StateChange& change) {
    if (change.state != hiroba::ClientState::disconnected) return;
    std::cerr << (change.detail.empty() ? hiroba::describe(change.reason) : change.detail) << '\n';
  };
  client.connect({.url = argv[1], .name = argv[2]});
  client.chat("hello");

  while (client.state() == hiroba::ClientState::joining) {
    client.wait(1s);
    client.update(Clock::now());
  }

  const hiroba::Time start = Clock::now();
  for (hiroba::Time now = start; now < start + 3s; now = Clock::now()) {
    const float angle = std::chrono::duration<float>(now - start).count();
    client.set_pose({.position = {std::cos(angle), 0, std::sin(angle)}}, now);
    client.update(now);
    if (client.state() == hiroba::ClientState::disconnected) return 1;
    client.wait(16ms);  // A game would draw a frame here.
  }

  for (const auto& [id, entity] : client.room().entities) {
    if (const auto pose = client.world_pose(id, Clock::now())) {
      std::cout << entity.name << " is at " << pose->position.x << ", " << pose->position.z << '\n';
    }
  }
}
