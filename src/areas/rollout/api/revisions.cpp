#include "areas/rollout/api/revisions.h"

#include <algorithm>
#include <map>

#include "areas/rollout/api/fingerprint.h"
#include "base/optional.h"

namespace inforce::rollout {
namespace {

// After its grace period.
constexpr std::chrono::seconds kLongestStop{30};

// Without minReadySeconds, a node whose clock runs ahead must not matter.
std::optional<Time> available_at(const Workload& workload, const Pod& pod) {
  if (!pod.ready_since || pod.is_leaving) return std::nullopt;
  return workload.min_ready.count() == 0 ? Time() : *pod.ready_since + workload.min_ready;
}

}  // namespace

PodSet read_revision(const Value& controller_revision) {
  const Value& owner = controller_of(controller_revision);
  PodSet set{.meta = ObjectMeta::of(controller_revision),
             .owner_name = owner["name"].text,
             .owner_uid = owner["uid"].text,
             .fingerprint = fingerprint_of(template_of(controller_revision)),
             .revision = count_in(controller_revision["revision"]),
             .owner_kind = kind_named(owner["kind"].text).value_or(Kind::kStatefulSet)};
  set.hash = set.owner_kind == Kind::kDaemonSet
                 ? controller_revision["metadata"]["labels"][hash_label_of(Kind::kDaemonSet)].text
                 : set.meta.name;
  return set;
}

std::vector<PodSet> sets_of_revisions(const Workload& workload, std::vector<PodSet> revisions, std::vector<Pod>& pods,
                                      Time now) {
  for (PodSet& set : revisions) {
    // A revision from before an upgrade of the cluster may lack fields that now have a default.
    if (workload.is_observed() && set.meta.name == workload.update_revision) set.fingerprint = workload.fingerprint;
  }
  // Kubernetes compares revisions byte by byte, so after an upgrade one template may have two. They are one version.
  std::ranges::stable_sort(revisions, std::greater(), [&](const PodSet& set) {
    return std::pair(workload.hold && set.meta.name == workload.hold->stable, set.revision);
  });
  std::vector<PodSet> sets;
  std::map<std::string, std::size_t> by_fingerprint;
  std::map<std::string, std::size_t> by_hash;
  for (PodSet& set : revisions) {
    const auto [place, is_new] = by_fingerprint.emplace(set.fingerprint, sets.size());
    by_hash.emplace(set.hash, place->second);
    if (is_new) sets.push_back(std::move(set));
  }
  for (Pod& pod : pods) {
    const auto time = available_at(workload, pod);
    pod.is_available = time && *time <= now;
    pod.is_stuck = pod.stopped_by && *pod.stopped_by + kLongestStop <= now;
    const auto [place, is_new] = by_hash.emplace(pod.hash, sets.size());
    if (is_new) sets.push_back({.meta = {.name = "(deleted)"}, .hash = pod.hash, .owner_kind = workload.kind});
    PodSet& set = sets[place->second];
    pod.hash = set.hash;
    set.replicas += pod.is_leaving ? 0 : 1;
    set.available += pod.is_available ? 1 : 0;
    set.changed = std::max({set.changed, std::optional(pod.meta.created), pod.ready_since});
  }
  return sets;
}

std::optional<Time> next_change(const Workload& workload, std::span<const Pod> pods, Time now) {
  std::optional<Time> next;
  for (const Pod& pod : pods) {
    const auto time = pod.stopped_by ? std::optional(*pod.stopped_by + kLongestStop) : available_at(workload, pod);
    if (time > now) next = lesser(next, time);
  }
  return next;
}

}  // namespace inforce::rollout
