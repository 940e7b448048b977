// Why a workload lacks pods, and what to run about it.
#pragma once

#include <functional>
#include <string>

#include "areas/workload/judge/judging.h"
#include "kube/api/mask.h"

namespace inforce::workload {

// The API server's last refusal of what a controller tried to make.
struct Refusal {
  std::string message;  // empty if there was none
  std::optional<Time> first;
  std::optional<Time> last;
  std::string why_unknown;

  static Mask mask();
  static Refusal of(const Value& event);
};

// By the UID of what should have made it. Called only where something is missing, as it may have to read the Events.
using FindRefusal = std::function<Refusal(const std::string& uid)>;

struct Explanation {
  Cause cause = Cause::kNone;
  std::string text;
  Fix fix;

  // Ends the finding's reason.
  void add_to(Finding& finding) const;
};

Explanation explain_refusal(const std::string& message, const ObjectRef& object, const Judging& judging);
// By the pod that says most. No cause if all are ready.
Explanation explain_pods(const Workload& workload, const Judging& judging);

}  // namespace inforce::workload
