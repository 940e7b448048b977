// What the agent remembers between passes: since when each finding has stood, and how often it was repaired. No I/O.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "base/time.h"

namespace inforce::limits {

class DriftTracker {
 public:
  using Instant = std::chrono::steady_clock::time_point;
  static constexpr int kMostRepairs = 3;
  // A value's repairs are forgotten once it has not drifted for this long.
  static constexpr std::chrono::hours kTruce{1};

  struct Episode {
    Instant ripe_at;  // when its grace period ends
    bool is_announced = false;
    bool is_explained = false;  // why it is not repaired
    bool is_in_this_pass = true;
  };

  explicit DriftTracker(Duration grace) : grace_(grace) {}

  // The finding stands in this pass. The result lasts until the pass ends.
  Episode& note(const std::string& key, Instant now);
  // Ends those that were not noted. Returns when the next grace period ends.
  std::optional<Instant> end_pass(Instant now);
  // After a gap, nothing is known to have stood all along.
  void restart_grace(Instant now);

  // Ends its episode, so that a return has a grace period of its own.
  void note_repair(const std::string& key, Instant now);
  [[nodiscard]] bool is_contested(const std::string& key) const;
  [[nodiscard]] std::size_t size() const { return open_.size() + repairs_.size(); }

 private:
  struct Repairs {
    int count = 0;
    Instant last_drift;
  };

  Duration grace_;
  std::map<std::string, Episode> open_;
  std::map<std::string, Repairs> repairs_;
};

}  // namespace inforce::limits
