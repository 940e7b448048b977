// One Rollout with its workload, as the commands for people see it.
#pragma once

#include <optional>
#include <string>

#include "areas/rollout/check/judge.h"
#include "areas/rollout/check/step_comparison.h"
#include "kube/client/client.h"

namespace inforce::rollout {

struct Snapshot {
  Rollout rollout;
  bool is_ours = false;
  std::optional<Workload> workload;
  std::vector<PodSet> sets;
  std::optional<StepComparison> comparison;  // in mid-release
  std::vector<Pod> pods;                     // not of a Deployment
  Value object;                              // the Rollout, as it is stored

  // Whether the status speaks of this spec and this template.
  [[nodiscard]] bool is_current() const;
};

ApiResult<Snapshot> take_snapshot(Client& client, const std::string& namespace_name, const std::string& name);

// What `rollout check` says of it, at one look. `flags` lead a command to this cluster.
Judgement judge_snapshot(Client& client, const Snapshot& snapshot, const std::string& flags);

std::string to_text(const Snapshot& snapshot, const Judgement& judgement);
std::string to_json(const Snapshot& snapshot, const Judgement& judgement);
// For a watch's progress.
std::string one_line(const Snapshot& snapshot);

struct Ending {
  bool is_success = false;
  std::string reason;
};

// None while the release of that template goes on. No I/O.
std::optional<Ending> ending_of(const Snapshot& snapshot, const std::string& fingerprint, bool ends_at_a_pause);

}  // namespace inforce::rollout
