// The simulator's only source of chance. One seed gives one sequence on every platform, which the
// standard distributions do not promise.
#pragma once

#include <initializer_list>

#include "hiroba/random.hpp"

namespace hiroba::sim {

class Dice final : public Random {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  // SplitMix64.
  std::uint64_t roll() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  void fill(MutableBytes bytes) override {
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i, bits >>= 8) {
      if (i % 8 == 0) bits = roll();
      bytes[i] = static_cast<std::uint8_t>(bits);
    }
  }

  // Dice of their own for one part, so that what it draws does not shift the others.
  Dice fork() { return Dice(roll()); }

  std::size_t below(std::size_t bound) { return roll() % bound; }
  // Both ends are included.
  std::size_t between(std::size_t low, std::size_t high) { return low + below(high - low + 1); }
  Duration between(Duration low, Duration high) {
    return low + Duration(below(static_cast<std::size_t>((high - low).count()) + 1));
  }
  // In [0, 1).
  double share() { return static_cast<double>(roll() >> 11) * 0x1p-53; }
  bool chance(double probability) { return probability > 0 && share() < probability; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::uint64_t state_;
};

}  // namespace hiroba::sim
