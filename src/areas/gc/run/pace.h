// Spaces deletions evenly.
#pragma once

#include <algorithm>
#include <chrono>

namespace inforce::gc {

class Pace {
 public:
  using Clock = std::chrono::steady_clock;

  // 0 is no limit.
  explicit Pace(std::size_t per_second)
      : period_(per_second == 0 ? Clock::duration()
                                : Clock::duration(std::chrono::seconds(1)) / static_cast<Clock::rep>(per_second)) {}

  // How long the next one must wait, for a timer of whole milliseconds.
  [[nodiscard]] std::chrono::milliseconds wait_from(Clock::time_point now) const {
    return std::chrono::ceil<std::chrono::milliseconds>(std::max(due_, now) - now);
  }
  // Timers are coarser than a high rate's period, so a little lost time is made up.
  void take(Clock::time_point now) { due_ = std::max(due_, now - std::chrono::milliseconds(2)) + period_; }

 private:
  Clock::duration period_;
  Clock::time_point due_;
};

}  // namespace inforce::gc
