#include "areas/limits/agent/drift_tracker.h"

#include <algorithm>
#include <utility>

#include "base/optional.h"

namespace inforce::limits {

DriftTracker::Episode& DriftTracker::note(const std::string& key, Instant now) {
  if (const auto repaired = repairs_.find(key); repaired != repairs_.end()) repaired->second.last_drift = now;
  Episode& episode = open_.try_emplace(key, Episode{now + grace_}).first->second;
  episode.is_in_this_pass = true;
  return episode;
}

std::optional<DriftTracker::Instant> DriftTracker::end_pass(Instant now) {
  std::erase_if(open_, [](const auto& entry) { return !entry.second.is_in_this_pass; });
  std::erase_if(repairs_, [&](const auto& entry) { return now - entry.second.last_drift > kTruce; });
  std::optional<Instant> next;
  for (auto& [key, episode] : open_) {
    episode.is_in_this_pass = false;
    if (episode.ripe_at > now) next = lesser(next, episode.ripe_at);
  }
  return next;
}

void DriftTracker::restart_grace(Instant now) {
  for (auto& [key, episode] : open_) {
    if (!episode.is_announced) episode.ripe_at = now + grace_;
  }
}

void DriftTracker::note_repair(const std::string& key, Instant now) {
  Repairs& repairs = repairs_[key];
  repairs = {repairs.count + 1, now};
  if (const auto episode = open_.find(key); episode != open_.end()) episode->second.is_in_this_pass = false;
}

bool DriftTracker::is_contested(const std::string& key) const {
  const auto found = repairs_.find(key);
  return found != repairs_.end() && found->second.count >= kMostRepairs;
}

}  // namespace inforce::limits
