// What the fuzz targets share.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <cstdio>
#include <cstdlib>

#include "protocol/pose.hpp"

// Each program defines this. A crash, a leak or an exception that escapes is a finding.
void fuzz(hiroba::Bytes input);

namespace hiroba::fuzzing {

inline void expect(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "expected that %s\n", what);
  std::abort();
}

// Draws values from the input. Most are small, so that they name things that exist.
class Draw : public FuzzedDataProvider {
 public:
  explicit Draw(Bytes input) : FuzzedDataProvider(input.data(), input.size()) {}

  bool empty() { return remaining_bytes() == 0; }
  bool flag() { return ConsumeBool(); }
  std::uint8_t byte() { return ConsumeIntegral<std::uint8_t>(); }
  std::size_t below(std::size_t bound) { return ConsumeIntegralInRange<std::size_t>(0, bound - 1); }

  // The first is what an exhausted input gets.
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  std::uint64_t number() {
    const std::uint8_t kind = byte();
    if (kind < 224) return kind % 8;
    if (kind < 240) return ConsumeIntegral<std::uint64_t>();
    return (std::uint64_t{2} << below(64)) - 1;
  }

  std::string text() {
    const std::uint8_t kind = byte();
    if (kind < 160) return std::string(kind % 4, 'a');
    if (kind < 208) return ConsumeRandomLengthString(300);
    return std::string(one_of<std::size_t>({64, 65, 255, 1024, 1025, 16'384, 17'000}), 'b');
  }
};

}  // namespace hiroba::fuzzing
