// Carries out repairs on the node that we run on.
#pragma once

#include "areas/limits/repair/repair_plan.h"
#include "kube/runtime/events.h"
#include "node/linux/cgroup_writer.h"

namespace inforce::limits {

using Log = std::function<void(std::string_view level, const std::string& message)>;
using FindingFilter = std::function<bool(const Pod&, const Finding&)>;

struct Attempt {
  enum class State { kPlanned, kDone, kFailed, kGone };
  Write write;
  State state = State::kPlanned;
  std::string error;
  bool is_in_a_copy = false;
};
inline constexpr std::array<std::string_view, 4> kAttemptStates{"planned", "done", "failed", "gone"};

struct Repair {
  std::vector<Attempt> attempts;
  std::vector<Finding> left_alone;
  std::optional<Error> error;  // it stopped, as the pod or the tree could not be read
};

// With the usage of the node's own cgroups, unless `paths` has no root.
RepairPlan plan_on_node(const HostPaths& paths, const Pod& pod, const NodeFacts& node, Judgement judgement,
                        const FindingFilter& is_wanted);

class Repairer {
 public:
  Repairer(Client& client, HostPaths paths, Log log)
      : client_(client), paths_(std::move(paths)), log_(std::move(log)), events_(client, "inforce") {}

  // The pod as the API server has it now, and the tree after that. None if the pod has gone or ended.
  Result<std::optional<Observation>> look_at(const Pod& pod, const std::optional<KubeletConfig>& kubelet);

  // Looks and plans anew before each write, and once more after the last.
  Repair repair(const Pod& pod, const std::optional<KubeletConfig>& kubelet, const FindingFilter& is_wanted);

  // Logs it, and records it as an Event on the pod.
  void announce(const Pod& pod, std::string reason, const std::string& message, bool is_warning);
  // Waits for the Events to be stored.
  void flush();

 private:
  Attempt carry_out(const Pod& pod, const NodeCgroups& kernel, Write write);
  void record(const Pod& pod, std::string reason, std::string message, bool is_warning);

  Client& client_;
  HostPaths paths_;
  Log log_;
  EventRecorder events_;
};

// The file's value as the kernel spells it on v2.
std::string spell(const std::optional<std::int64_t>& value);

}  // namespace inforce::limits
