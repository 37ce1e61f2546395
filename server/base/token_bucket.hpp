// A rate limit with a burst. It keeps only the time at which it will be full again, so the rate is
// an argument and a reload needs to touch no bucket.
#pragma once

#include <algorithm>

#include "hiroba/types.hpp"

namespace hiroba {

struct Rate {
  std::size_t count = 1;
  Duration per = std::chrono::seconds(1);
  Duration burst = std::chrono::seconds(2);
};

class TokenBucket {
 public:
  bool is_empty(Rate rate, Time now) const { return full_at_ >= now + rate.burst; }
  bool is_full(Time now) const { return full_at_ <= now; }

  // May go into debt, so that something larger than the burst passes once and is then paid for.
  void spend(Rate rate, Time now, std::size_t amount = 1) {
    full_at_ = std::max(full_at_, now) +
               rate.per * static_cast<std::int64_t>(amount) /
                   static_cast<std::int64_t>(std::max<std::size_t>(rate.count, 1));
  }

  [[nodiscard]] bool try_spend(Rate rate, Time now, std::size_t amount = 1) {
    if (is_empty(rate, now)) return false;
    spend(rate, now, amount);
    return true;
  }

 private:
  Time full_at_ = Time::min();
};

}  // namespace hiroba
