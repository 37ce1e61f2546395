// Durations in buckets that are under 1% wide, for percentiles in constant space.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "hiroba/types.hpp"

namespace hiroba::bots {

struct Percentiles {
  std::uint64_t count = 0;
  Duration p50{};
  Duration p90{};
  Duration p99{};
  Duration max{};
};

class Histogram {
 public:
  void add(Duration duration) {
    const auto microseconds = static_cast<std::uint64_t>(
        std::clamp<std::int64_t>(duration.count() / 1000, 0, 0xffffffff));
    const auto shift = static_cast<std::size_t>(std::bit_width(microseconds >> (kPrecision + 1)));
    ++buckets_[(shift << kPrecision) + (microseconds >> shift)];
    ++count_;
    max_ = std::max(max_, duration);
  }

  Percentiles percentiles() const { return {count_, at(0.5), at(0.9), at(0.99), max_}; }

 private:
  static constexpr std::size_t kPrecision = 7;  // Bits.

  // The top of its bucket, so that a percentile is never understated.
  Duration at(double share) const {
    const auto rank = static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(count_)));
    std::size_t bucket = 0;
    for (std::uint64_t below = buckets_[0]; below < rank;) below += buckets_[++bucket];
    const std::size_t shift = std::max<std::size_t>(bucket >> kPrecision, 1) - 1;
    const std::chrono::microseconds top((bucket - (shift << kPrecision) + 1) << shift);
    return std::min<Duration>(top, max_);
  }

  std::uint64_t count_ = 0;
  Duration max_{};
  std::array<std::uint64_t, (33 - kPrecision) << kPrecision> buckets_{};
};

}  // namespace hiroba::bots
