// A pod of a workload in mid-release, cut down to what decisions need.
#pragma once

#include <optional>
#include <string>

#include "areas/rollout/api/int_or_percent.h"
#include "kube/api/mask.h"
#include "kube/api/object_meta.h"
#include "kube/api/resource.h"

namespace inforce::rollout {

// Kruise's: which release a canary is of, and which step made it. On a workload, the first is the user's name for it.
inline constexpr std::string_view kRolloutIdLabel = "rollouts.kruise.io/rollout-id";
inline constexpr std::string_view kBatchLabel = "rollouts.kruise.io/rollout-batch-id";

struct Pod {
  ObjectMeta meta;
  std::string owner_uid;
  std::string hash;  // as its PodSet has it
  std::string rollout_id;
  Count batch = 0;
  bool is_leaving = false;         // it is being deleted, or has ended
  std::optional<Time> stopped_by;  // the end of its grace period
  std::optional<Time> ready_since;
  bool is_available = false;  // see sets_of_revisions
  bool is_stuck = false;      // likewise: it is long past its grace period, as on a node that doesn't answer
  bool lacks_its_image = false;
  std::string failure;           // such as "was OOM-killed"
  std::optional<Time> ended_at;  // if that failure is a container's end, and not a state that lasts

  // Of a StatefulSet's pod.
  [[nodiscard]] Count ordinal() const;

  static constexpr Resource kResource = resources::kPods;
  static Mask mask();
  static Pod read(const Value& object);
};

}  // namespace inforce::rollout
