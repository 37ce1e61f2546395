// Where keys, nonces and ids come from. It is passed in so that a simulation can replay a run.
#pragma once

#include <array>
#include <bit>

#include "hiroba/types.hpp"

namespace hiroba {

class Random {
 public:
  virtual ~Random() = default;
  virtual void fill(MutableBytes bytes) = 0;

  // A random integer or array of bytes.
  template <class T>
  T next() {
    std::array<std::uint8_t, sizeof(T)> bytes{};
    fill(bytes);
    return std::bit_cast<T>(bytes);
  }
};

// The operating system's generator. Any thread may use it.
class SystemRandom final : public Random {
 public:
  SystemRandom();
  void fill(MutableBytes bytes) override;
};

}  // namespace hiroba
