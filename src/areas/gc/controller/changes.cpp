#include "areas/gc/controller/changes.h"

#include <algorithm>

#include "areas/gc/resources/policy_resource.h"

namespace inforce::gc {
namespace {

constexpr std::chrono::seconds kTimeToSettle{2};
constexpr std::chrono::seconds kLongestSettling{60};

ListQuery generations_of(const Resource& resource) {
  Mask mask = Mask::of_identity();
  mask.keep({"metadata", "generation"});
  return {.collection = Collection(resource), .wants_only_metadata = true, .mask = mask};
}

}  // namespace

Changes::Changes(const Client& original, const Log& log)
    : client_(original, original.config().endpoint),
      cluster_watcher_(client_, generations_of(kClusterRetentionPolicies), handler_for(of_the_cluster_, log)),
      team_watcher_(client_, generations_of(kRetentionPolicies), handler_for(of_teams_, log)) {}

WatchHandler Changes::handler_for(Followed& followed, const Log& log) {
  const auto on_object = [this, &followed](WatchEvent::Type type, JsonView text) -> Status {
    const Value object = TRY(parse_listed(text));
    const Value& metadata = object["metadata"];
    const std::string& uid = metadata["uid"].text;
    const std::pair now(metadata["namespace"].text, metadata["generation"].text);
    followed.known.insert(followed.before_the_list.extract(uid));
    const bool has_changed = std::exchange(followed.known[uid], now) != now;
    if (type == WatchEvent::Type::kDeleted) followed.known.erase(uid);
    if (followed.is_listed && (has_changed || type == WatchEvent::Type::kDeleted)) note(now.first);
    return {};
  };
  const auto on_listed = [this, &followed] {
    for (const auto& [uid, gone] : std::exchange(followed.before_the_list, {})) note(gone.first);
    if (!std::exchange(followed.is_listed, true)) note("");  // an apply may be under way
  };
  return {[&followed] { followed.before_the_list.merge(followed.known); }, on_object, on_listed,
          [log](const ApiError& error) { log("warning", "watching the retention policies: " + error.message); }};
}

void Changes::note(const std::string& namespace_name) {
  const auto now = Clock::now();
  if (changed_.try_emplace(namespace_name, Settling{now, now + kLongestSettling}).second)
    order_.push_back(namespace_name);
  // A new default waits for the teams' policies that are applied with it.
  for (const std::string& place : {namespace_name, std::string()}) {
    if (has(place)) changed_.at(place).due = std::min(now + kTimeToSettle, changed_.at(place).latest);
  }
}

std::optional<std::string> Changes::next() const {
  const auto is_due = [this, now = Clock::now()](const std::string& place) { return changed_.at(place).due <= now; };
  // Nothing runs by a default that is known to be outdated.
  if (has("")) return is_due("") ? std::optional("") : std::nullopt;
  const auto first = std::ranges::find_if(order_, is_due);
  return first == order_.end() ? std::nullopt : std::optional(*first);
}

void Changes::forget(const std::string& namespace_name) {
  if (changed_.erase(namespace_name) > 0) std::erase(order_, namespace_name);
}

}  // namespace inforce::gc
